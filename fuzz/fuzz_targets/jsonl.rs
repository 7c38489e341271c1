#![no_main]

use linfa_multilabel::io::{BlankLabels, Format};
use linfa_multilabel_fuzz::{exercise, options};

const TRAINING: &str = "a,b,x\n1,0,1\n0,1,2";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = options().format(Format::JsonLines);
    let options = match input.len() % 5 {
        0 => options.tags("labels"),
        1 => options.tags("l*,tags").blank_labels(BlankLabels::Absent),
        2 => options.labels(["y*"]).unknown_label("-1").ignore(["x"]),
        3 => options.label_count(-1).categorical(["x"]),
        _ => options.unlabelled(true),
    };
    exercise(&options, input, TRAINING, Format::Arff);
});
