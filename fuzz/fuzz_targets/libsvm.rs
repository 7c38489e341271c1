#![no_main]

use linfa_multilabel::io::Format;
use linfa_multilabel_fuzz::{exercise, options};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let options = options().format(Format::Libsvm);
    let (options, training) = match input.len() % 4 {
        0 => (options, "0,1 1:1 3:1"),
        1 => (options, "0,1 0:1 3:1"),
        2 => (options.index_base(1).nlabels(5), "0,1 1:1 3:1"),
        _ => (options.nfeatures(9), "x,y,a,b\n1,2,0,1"),
    };
    exercise(&options, input, training, Format::Libsvm);
});
