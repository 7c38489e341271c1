#![no_main]

use linfa_multilabel::io::Format;
use linfa_multilabel_fuzz::{exercise, options};

const TRAINING: &str = "a,b,temp,sky,wet\n1,0,1,clear,YES!\n0,1,2,grey,NO\n1,1,3,black,NO";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = options().format(Format::Arff);
    let options = match input.len() % 4 {
        0 => options.label_count(-1).unknown_label("-1"),
        1 => options.labels(["a*"]).ignore(["x"]),
        _ => options,
    };
    exercise(&options, input, TRAINING, Format::Arff);
});
