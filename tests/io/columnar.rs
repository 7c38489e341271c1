//! Parquet and Arrow IPC files, written here by Apache's crates.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::{Float32Type, Int8Type, Int32Type};
use arrow_array::*;
use arrow_schema::Field;
use linfa_multilabel::io::{Limit, ReadOptions};
use linfa_multilabel::{Error, MultiLabelData};

use crate::{assert_same, labels, read, refused, warnings};

/// The columns as a Parquet file, an Arrow file and an Arrow stream, each in batches of at most `batch_rows`.
fn files(columns: Vec<(&str, ArrayRef)>, batch_rows: usize) -> [Vec<u8>; 3] {
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    let all = RecordBatch::try_from_iter_with_nullable(nullable).unwrap();
    let mut parquet = parquet::arrow::ArrowWriter::try_new(Vec::new(), all.schema(), None).unwrap();
    let mut file = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &all.schema()).unwrap();
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &all.schema()).unwrap();
    for start in (0..all.num_rows()).step_by(batch_rows) {
        let batch = all.slice(start, batch_rows.min(all.num_rows() - start));
        parquet
            .write(&batch)
            .and_then(|()| parquet.flush())
            .unwrap();
        file.write(&batch).and(stream.write(&batch)).unwrap();
    }
    [
        parquet.into_inner().unwrap(),
        file.into_inner().unwrap(),
        stream.into_inner().unwrap(),
    ]
}

fn array(array: impl Array + 'static) -> ArrayRef {
    Arc::new(array)
}

fn string_lists(rows: &[Option<&[&str]>]) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    lists.extend(rows.iter().map(|row| row.map(|tags| tags.iter().map(Some))));
    array(lists.finish())
}

fn tags() -> (&'static str, ArrayRef) {
    (
        "tags",
        string_lists(&[Some(&["a, b", "c"]), Some(&[]), None]),
    )
}

fn vectors(rows: [Option<Vec<f32>>; 3]) -> ArrayRef {
    let rows = rows.map(|row| row.map(|it| it.into_iter().map(Some)));
    array(ListArray::from_iter_primitive::<Float32Type, _, _>(rows))
}

#[test]
fn each_type_gives_what_its_text_gives() {
    let pulse = Arc::new(Field::new("pulse", arrow_schema::DataType::Int8, false));
    let pulses = vec![array(Int8Array::from(vec![60, 0, 70]))];
    let vitals = StructArray::new(
        vec![pulse].into(),
        pulses,
        Some(vec![true, false, true].into()),
    );
    let prices =
        Decimal128Array::from(vec![Some(1234), None, Some(-1)]).with_precision_and_scale(9, 3);
    let moments = TimestampNanosecondArray::from(vec![43_200_000_000_000, -21_600_000_000_000, 0]);
    let columns = vec![
        (
            "visit",
            array(UInt64Array::from(vec![u64::MAX, u64::MAX - 1, 7])),
        ),
        ("__index_level_0__", array(Int64Array::from(vec![5, 3, 4]))),
        (
            "x",
            array(Float64Array::from(vec![Some(1.234), None, Some(f64::NAN)])),
        ),
        ("price", array(prices.unwrap())),
        (
            "wet",
            array(BooleanArray::from(vec![Some(true), None, Some(false)])),
        ),
        ("day", array(Date32Array::from(vec![0, -1, 18_687]))),
        ("moment", array(moments.with_timezone("+09:00"))),
        ("time", array(Time32SecondArray::from(vec![34_200, 0, 60]))),
        (
            "stay",
            array(DurationMillisecondArray::from(vec![129_600_000, 0, 0])),
        ),
        (
            "ward",
            array(DictionaryArray::<Int8Type>::from_iter(["3", "12", "5"])),
        ),
        (
            "weight",
            array(LargeStringArray::from(vec![" 1,5 kg", "2 kg", "NA"])),
        ),
        ("vitals", array(vitals)),
        ("v", vectors([None, Some(vec![0.5, 0.0]), Some(vec![])])),
        ("nothing", array(NullArray::new(3))),
        tags(),
    ];
    let csv = "visit;x;price;wet;day;moment;time;stay;ward;weight;vitals.pulse;v.0;v.1;nothing;tags\n\
        18446744073709551615;1,234;1,234;1;1970-01-01;1970-01-01T12:00;9:30;36;3;1,5 kg;60;;;;['a, b', 'c']\n\
        18446744073709551614;;;;1969-12-31;1969-12-31T18:00;0:00;0;12;2 kg;;0,5;0;;[]\n\
        7;;-0,001;0;2021-03-01;1970-01-01;0:01;0;5;;70;;;;NA";
    let options = ReadOptions::new().id("visit");
    let expected = read(&options.clone().tags("tags").categorical(["ward"]), csv);
    for file in [files(columns.clone(), 1), files(columns, 3)].concat() {
        for options in [options.clone(), ReadOptions::new().like(&expected.schema())] {
            let data = read(&options, &file);
            assert_same(&data, &expected, "types");
            assert_eq!(data.ids(), expected.ids());
            assert!(warnings(&data).contains("column 2 has no name"));
        }
    }
}

#[test]
fn lists_of_numbers_are_labels_if_the_options_say_so() {
    let rows = [
        Some(vec![Some(0), Some(0), Some(1)]),
        Some(vec![Some(1), None, Some(0)]),
        None,
    ];
    let hot = array(ListArray::from_iter_primitive::<Int32Type, _, _>(rows));
    let scores = vectors([Some(vec![0.7, 0.1]), Some(vec![0.2, 0.9]), None]);
    let joined = array(StringArray::from(vec![Some("a|b"), None, Some("b")]));
    for file in files(
        vec![("hot", hot), ("scores", scores), ("joined", joined)],
        2,
    ) {
        let of = |options: ReadOptions| labels(&read(&options, &file));
        assert_eq!(of(ReadOptions::new().tags("hot")), ["001", "1?0", "???"]);
        assert_eq!(
            of(ReadOptions::new().tags("scores").label_threshold(0.7)),
            ["10", "01", "??"]
        );
        assert_eq!(of(ReadOptions::new().tags("joined")), ["11", "00", "01"]);
        refused(
            &ReadOptions::new(),
            &file,
            (0, ""),
            "does not say which columns are labels",
        );
    }
}

#[track_caller]
fn assert_refused(read: Result<MultiLabelData, Error>, start: &str, words: &str) {
    let error = read.unwrap_err().to_string();
    assert!(error.starts_with(start) && error.contains(words), "{error}");
}

#[test]
fn a_column_that_is_not_wanted_is_not_read() {
    let x = ("x", array(Float64Array::from(vec![1.0, 2.0, 3.0])));
    let training = read(&ReadOptions::new(), &files(vec![x.clone(), tags()], 3)[0]);
    for (column, start, words) in [
        (
            array(BinaryArray::from(vec![&b"a"[..], b"b", b"\xFF"])),
            "row 2 (from 0), column `z`",
            "not UTF-8",
        ),
        (
            vectors([Some(vec![1.0]), None, Some(vec![1.0, 2.0])]),
            "row 2 (from 0), column `z`",
            "no vectors",
        ),
        (
            array(FixedSizeBinaryArray::new_null(3, 3)),
            "column `z`",
            "cannot be read",
        ),
        (
            tags().1,
            "row 0 (from 0), column `z`",
            "cannot be a feature",
        ),
    ] {
        for file in files(vec![("z", column), x.clone(), tags()], 2) {
            let options = ReadOptions::new().tags("tags");
            assert_refused(options.read_from(&file[..]), start, words);
            assert_same(
                &read(&options.clone().ignore(["z*"]), &file),
                &training,
                words,
            );
            assert_same(
                &read(&options.like(&training.schema()), &file),
                &training,
                words,
            );
        }
    }
}

#[test]
fn a_pattern_leaves_unread_only_what_it_would_leave_out_of_csv() {
    let numbers = || array(Float64Array::from(vec![1.0, 2.0, 3.0]));
    for file in files(vec![("a?", numbers()), ("ab", numbers()), tags()], 3) {
        let data = read(&ReadOptions::new().ignore(["a?"]), &file);
        assert_eq!((data.nfeatures(), data.summary().feature_sum), (1, 6.0));
        let like = ReadOptions::new().like(&data.schema()).ignore(["a*"]);
        assert_same(&read(&like, &file), &data, "like");
    }
}

#[test]
fn a_small_file_that_claims_much_is_refused() {
    let options = ReadOptions::new()
        .unlabelled(true)
        .limit(Limit::UnpackedBytes, 1 << 20);
    let long = array(StringArray::from(vec!["word ".repeat(2000)]));
    let shared = array(DictionaryArray::new(Int8Array::from(vec![0; 200]), long));
    let items = [Some(vec![Some(0); 200_000])];
    let list = array(ListArray::from_iter_primitive::<Int8Type, _, _>(items));
    for column in [shared, array(NullArray::new(100_000)), list] {
        for file in files(vec![("x", column)], usize::MAX) {
            assert!(file.len() < 300_000);
            assert_refused(options.read_from(&file[..]), "", "`Limit::UnpackedBytes`");
        }
    }
}

#[test]
fn a_table_may_start_as_a_parquet_file_does() {
    let data = read(&ReadOptions::new().tags("tags"), "PAR1,ARROW1,tags\n1,2,a");
    assert_eq!(data.feature_names().unwrap(), ["PAR1", "ARROW1"]);
}
