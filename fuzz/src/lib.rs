//! What the fuzz targets of the readers share.

use linfa_multilabel::MultiLabelData;
use linfa_multilabel::io::{BlankLabels, Format, Limit, ReadOptions, write_to};

/// Options with low limits, so that no input is slow merely by being within them.
pub fn options() -> ReadOptions {
    ReadOptions::new()
        .limit(Limit::Features, 300)
        .limit(Limit::Labels, 300)
        .limit(Limit::LabelCells, 1 << 16)
        .limit(Limit::Expansion, 1 << 20)
        .limit(Limit::UnpackedBytes, 1 << 16)
}

/// Reads `input` alone and as a test file for `training`. Whatever is read must survive being
/// written as `lossless` and read back.
pub fn exercise(options: &ReadOptions, input: &[u8], training: &str, lossless: Format) {
    let trained = self::options().labels(["a", "b"]);
    let trained = (trained.read_from(training.as_bytes()))
        .or_else(|_| self::options().read_from(training.as_bytes()))
        .expect("the training text is valid");
    if let Ok(test) = options.clone().like(&trained.schema()).read_from(input) {
        assert_eq!(test.nfeatures(), trained.nfeatures());
        assert!(test.nlabels() >= trained.nlabels());
    }
    match options.read_from(input) {
        Ok(data) => round_trip(&data, lossless),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
}

fn round_trip(data: &MultiLabelData, format: Format) {
    assert_eq!(data.summary().rows, data.nrows());
    let mut text = Vec::new();
    // Ids are written as a column of strings, which only an option can read.
    if data.ids().is_some() || write_to(&mut text, data, format).is_err() {
        return;
    }
    let mut again = ReadOptions::new()
        .unlabelled(data.nlabels() == 0)
        .merge_rows(false);
    if format == Format::Arff {
        again = again.as_features(["*"]).blank_labels(BlankLabels::Unknown);
    }
    let again = again.read_from(&text[..]).expect("written text is valid");
    let bits = |data: &MultiLabelData| {
        let values = data.records().to_dense();
        values.mapv(|value| (!value.is_nan()).then_some(value.to_bits()))
    };
    // ARFF keeps no units.
    if format != Format::Arff {
        assert_eq!(again.schema(), data.schema());
    }
    assert_eq!(
        (again.feature_names(), again.label_names()),
        (data.feature_names(), data.label_names())
    );
    assert_eq!(again.partial_targets(), data.partial_targets());
    assert_eq!(bits(&again), bits(data));
}
