#![no_main]

use linfa_multilabel::io::Format;
use linfa_multilabel_fuzz::{exercise, options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = match input.len() % 4 {
        0 => options(),
        1 => options().format(Format::FastText).unlabelled(true),
        _ => options().format(Format::FastText),
    };
    exercise(&options, input, "__label__a __label__b text", Format::Arff);
});
