#![no_main]

use linfa_multilabel_fuzz::options;

const DATA: &str = "@relation r\n@attribute x numeric\n@attribute rain {0,1}\n\
                    @attribute wind {0,1}\n@data\n2,1,0";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = std::env::temp_dir().join(format!("fuzz-labels-{}.xml", std::process::id()));
    std::fs::write(&path, input).expect("the temporary folder is writable");
    match options().xml(&path).read_from(DATA.as_bytes()) {
        Ok(data) => assert_eq!(data.nfeatures() + data.nlabels(), 3),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
    std::fs::remove_file(&path).expect("the file was just written");
});
