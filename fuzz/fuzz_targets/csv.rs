#![no_main]

use linfa_multilabel::io::Format;
use linfa_multilabel_fuzz::{exercise, options};

const TRAINING: &str = "a,b,temp,sky\n1,0,1,clear\n0,1,2,grey\n1,1,3,black";

// The format is left open, so that its detection is fuzzed too.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = match input.len() % 4 {
        0 => options().labels(["a", "b"]),
        1 => options().tags("tags"),
        2 => options().unlabelled(true),
        _ => (options().tags("tags").tag_separator(' '))
            .categorical(["temp"])
            .delimiter(' ')
            .decimal(','),
    };
    exercise(&options, input, TRAINING, Format::Arff);
});
