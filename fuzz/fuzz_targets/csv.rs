#![no_main]

use linfa_multilabel::io::{BlankLabels, Format};
use linfa_multilabel_fuzz::{exercise, options};

const TRAINING: &str = "a,b,temp,sky\n1,0,1,clear\n0,1,2,grey\n1,1,3,black";

// The format is left open, so that its detection is fuzzed too.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = match input.len() % 10 {
        0 => options().labels(["a", "b"]),
        1 => options().tags("tags"),
        2 => options().unlabelled(true),
        3 => options().no_header(true).tags("2"),
        4 => options().no_header(true).label_count(-1),
        5 => options().label_count(2).unknown_label("-1"),
        6 => options()
            .labels(["a*"])
            .ignore(["?d"])
            .blank_labels(BlankLabels::Absent),
        7 => options()
            .tags("tag1,tag2")
            .blank_labels(BlankLabels::Unknown),
        8 => options().tags("1"),
        _ => (options().tags("tags").tag_separator(' '))
            .categorical(["temp"])
            .delimiter(' ')
            .decimal(','),
    };
    exercise(&options, input, TRAINING, Format::Arff);
});
