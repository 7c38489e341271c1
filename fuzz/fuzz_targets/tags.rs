#![no_main]

use linfa_multilabel::io::Format;
use linfa_multilabel_fuzz::{exercise, options};

const TRAINING: &str = "a,b,0,1\n1,0,1,2\n0,1,2,3";

// Each line is a cell, so that no input is lost on the table around it. A CR is a cell's line end.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let row = |cell: &str| format!("1,2,\"{}\",\n", cell.replace('"', "\"\""));
    let table = format!(
        "0,1,tags,more\n{}",
        String::from_iter(input.split('\n').map(row))
    );
    let options = match input.len() % 8 {
        0 => options().tags("tags,more"),
        1 => options().tags("tags").tag_separator('、'),
        2 => options().tags("tags").unknown_label("-1"),
        _ => options().tags("tags"),
    };
    exercise(&options, table.as_bytes(), TRAINING, Format::Arff);
});
