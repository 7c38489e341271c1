//! Reading a test file like its training file.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::{MultiLabelData, MultiLabelModel, presets, validation};

use crate::{labels, read, refused, warnings};

fn like(training: &MultiLabelData) -> ReadOptions {
    ReadOptions::new().like(&training.schema())
}

fn weather() -> MultiLabelData {
    let text = "temp,sky,wet,rain,wind\n1,clear,dry,0,1\n2,grey,damp,1,0\n3,7,dry,1,1";
    read(&ReadOptions::new().labels(["rain", "wind"]), text)
}

#[test]
fn columns_are_matched_by_name_and_coded_as_in_training() {
    let arff = "@relation r\n@attribute id string\n@attribute wet {dry,damp}\n\
                @attribute wind {1,0}\n@attribute sky {grey,7}\n@attribute temp numeric\n@data\n\
                {0 a,4 5}\nb,damp,0,7,6";
    let csv = "id;wet;wind;sky;temp\n1 kg;dry;1;grey;5\nx;damp;0;7,0;6,0";
    for text in [arff, csv] {
        let test = read(&like(&weather()), text);
        assert_eq!(test.schema(), weather().schema());
        let expected = array![[5.0, 0.0, 0.0, 1.0, 1.0], [6.0, 1.0, 0.0, 0.0, 0.0]];
        assert_eq!(test.records().to_dense(), expected, "{text}");
        assert_eq!(labels(&test), ["?1", "?0"]);
        assert_eq!(warnings(&test), "");
    }
}

#[test]
fn what_training_cannot_express_is_reported() {
    let options = like(&weather());
    refused(
        &options,
        "temp,wet\n1,dry",
        (1, "sky"),
        "the training data had",
    );
    refused(
        &options,
        "temp,sky,wet\nwarm,grey,dry",
        (2, "temp"),
        "not a number",
    );
    let test = read(&options, "temp,sky,wet\n1,pink,soaked");
    assert_eq!(
        crate::values(&test),
        array![[Some(1.0), None, None, None, None]]
    );
    assert!(warnings(&test).contains("`pink`"));
}

#[test]
fn a_tag_that_training_lacked_is_a_miss() {
    let options = ReadOptions::new().tags("tags").ignore(["id"]);
    let training = read(
        &options,
        "id,sun,tags\na,-2,rain\nb,-1,rain\nc,1,sun\nd,2,sun",
    );
    let model = presets::br().fit(&training).unwrap();
    let options = options.like(model.schema());
    let test = read(&options, "tags,sun\nsun|hail,3");
    assert_eq!(test.label_names().unwrap(), ["rain", "sun", "hail"]);
    assert!(warnings(&test).contains("`hail`"));
    let evaluation = validation::evaluate(&model, &test).unwrap();
    assert_eq!(evaluation.score(&Metric::micro_recall()).unwrap(), 0.5);

    let bare = read(&options, "sun\n-3");
    assert_eq!(labels(&bare), ["??"]);
    assert_eq!(model.try_predict(&bare).unwrap(), array![[true, false]]);
}

#[test]
fn libsvm_columns_never_shift() {
    let from_zero = like(&read(&ReadOptions::new(), "0 0:1 2:1"));
    let from_one = like(&read(&ReadOptions::new(), "0 1:1 3:1"));
    let row = |options: &ReadOptions, text| read(options, text).records().to_dense();
    assert_eq!(row(&from_zero, "0 1:5"), array![[0.0, 5.0, 0.0]]);
    assert_eq!(row(&from_one, "0 1:5 4:6"), array![[5.0, 0.0, 0.0]]);
    assert!(warnings(&read(&from_one, "0 1:5 4:6")).contains("left out"));

    let with_zero = "0 1:5\n0 0:4";
    refused(&from_one, with_zero, (2, ""), "`index_base`");
    let (same, shifted) = (from_one.clone().index_base(1), from_one.index_base(0));
    assert_eq!(
        row(&same, with_zero),
        array![[5.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
    );
    assert_eq!(
        row(&shifted, with_zero),
        array![[0.0, 5.0, 0.0], [4.0, 0.0, 0.0]]
    );
}

#[test]
fn after_training_on_arrays_a_file_must_show_its_base_and_width() {
    let options = like(&MultiLabelData::new(array![[1.0, 2.0]], &array![[1]]).unwrap());
    for text in ["0 0:5 1:6", "0 1:5 2:6", "a,b\n5,6"] {
        assert_eq!(
            read(&options, text).records().to_dense(),
            array![[5.0, 6.0]]
        );
    }
    refused(&options, "0 1:5", (0, ""), "`index_base`");
    refused(&options, "a,b,c\n5,6,7", (1, ""), "3 features");
}

#[test]
fn libsvm_labels_keep_their_numbers_when_some_were_dropped() {
    let training = read(&ReadOptions::new(), "1,3 1:1\n0,1,3 1:2")
        .top_labels(2)
        .unwrap();
    let test = read(&like(&training), "3 1:1\n0,1 1:1");
    assert_eq!(test.label_names().unwrap(), ["1", "3", "0"]);
    assert_eq!(labels(&test), ["010", "101"]);
    assert_eq!(labels(&read(&like(&training), "1:1")), ["??"]);
}
