use linfa_multilabel::io::{self, Format, ReadOptions};
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::{FeatureMatrix, MultiLabelData};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;

use crate::{assert_same, labels, read, values};

fn written(data: &MultiLabelData, format: Format) -> String {
    let mut text = Vec::new();
    io::write_to(&mut text, data, format).unwrap();
    String::from_utf8(text).unwrap()
}

/// A name of awkward characters, made distinct by `number`.
fn name(rng: &mut Generator, number: usize) -> String {
    let symbols: Vec<char> = "aZ é€'\"\\,;|\t\n{}%?=+-@#<&".chars().collect();
    let start: String = (0..rng.gen_range(0..4))
        .map(|_| symbols.choose(rng).unwrap())
        .collect();
    format!("{}n{number}", start.trim_start())
}

fn number(rng: &mut Generator) -> f64 {
    match rng.gen_range(0..8) {
        0 => f64::from_bits(rng.gen_range(0..f64::MAX.to_bits())),
        1 => rng.gen_range(-9999..9999) as f64 / 1000.0,
        2 => -rng.r#gen::<f64>(),
        3 => f64::NAN,
        _ => 0.0,
    }
}

fn random_numbers(rng: &mut Generator) -> MultiLabelData {
    let [nrows, nfeatures, nlabels] = [0; 3].map(|_| rng.gen_range(1..6));
    let x = FeatureMatrix::from(Array2::from_shape_simple_fn((nrows, nfeatures), || {
        number(rng)
    }));
    let x = if rng.r#gen() { x.to_sparse().into() } else { x };
    let y = Array2::from_shape_simple_fn((nrows, nlabels), || rng.gen_bool(0.3));
    let data = MultiLabelData::new(x, &y).unwrap();
    let data = data
        .with_feature_names((0..nfeatures).map(|at| name(rng, at)))
        .unwrap();
    data.with_label_names((0..nlabels).map(|at| name(rng, 10 + at)))
        .unwrap()
}

/// Categories and unknown labels come only from a file.
fn random_categories(rng: &mut Generator) -> MultiLabelData {
    let quote = |text: String| format!("{text:?}");
    let categories: Vec<_> = (0..rng.gen_range(1..5))
        .map(|at| quote(name(rng, at)))
        .collect();
    let mut text = format!(
        "@relation '-C 1'\n@attribute y {{0,1}}\n@attribute c {{{}}}\n@data\n",
        categories.join(",")
    );
    for _ in 0..rng.gen_range(1..6) {
        let label = ["0", "1", "?"].choose(rng).unwrap();
        let category = categories
            .get(rng.gen_range(0..5))
            .map_or("?", String::as_str);
        text += &match rng.gen_bool(0.8) {
            true => format!("{label},{category}\n"),
            false => format!("{{0 {label},1 {category}}}\n"),
        };
    }
    read(
        &ReadOptions::new().blank_labels(io::BlankLabels::Unknown),
        text,
    )
}

#[test]
fn writing_and_reading_back_loses_nothing() {
    let plain = || {
        ReadOptions::new()
            .blank_labels(io::BlankLabels::Unknown)
            .merge_rows(false)
    };
    for seed in 0..400 {
        let rng = &mut Generator::seed_from_u64(seed);
        let (numbers, categories) = (random_numbers(rng), random_categories(rng));
        let by_labels = plain().labels(numbers.label_names().unwrap());
        let by_schema = plain().like(&categories.schema());
        for format in [Format::Csv, Format::Tsv] {
            for (data, options) in [(&numbers, &by_labels), (&categories, &by_schema)] {
                let text = written(data, format);
                assert_same(&read(options, &text), data, &text);
            }
        }

        let text = written(&numbers, Format::Libsvm);
        let again = read(&ReadOptions::new(), &text);
        assert_eq!(
            (values(&again), labels(&again)),
            (values(&numbers), labels(&numbers))
        );
        let by_schema = plain().like(&numbers.schema());
        assert_same(&read(&by_schema, &text), &numbers, &text);

        let weights = (0..numbers.nrows()).map(|row| [0.25, 1.0, 0.0][row % 3]);
        for data in [categories, numbers.clone().with_weights(weights).unwrap()] {
            let text = written(&data, Format::Arff);
            let again = read(&plain(), &text);
            assert_same(&again, &data, &text);
        }
    }
}

#[test]
fn the_extension_sets_the_format_and_the_packing() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..10 {
        let data = random_numbers(&mut Generator::seed_from_u64(seed));
        for (name, start) in [
            ("a.arff", &b"@rel"[..]),
            ("b.arff.gz", b"\x1F\x8B"),
            ("a.SVM.bz2", b"BZh"),
        ] {
            // Each seed finds the label file of the one before.
            let path = folder.path().join(name);
            io::write(&path, &data).unwrap();
            assert!(std::fs::read(&path).unwrap().starts_with(start));
            let again = io::read(&path).unwrap();
            assert_eq!(
                (values(&again), labels(&again)),
                (values(&data), labels(&data))
            );
        }
    }
    assert!(folder.path().join("a.xml").exists());
}

#[test]
fn a_label_file_that_fits_keeps_its_hierarchy() {
    let folder = tempfile::tempdir().unwrap();
    let (xml, nested) = (
        folder.path().join("a.xml"),
        "<labels><label name='y1'><label name='y0'/></label></labels>",
    );
    std::fs::write(&xml, nested).unwrap();
    let data = MultiLabelData::new(array![[1.0]], &array![[1, 1]]).unwrap();
    io::write(folder.path().join("a.arff"), &data).unwrap();
    assert_eq!(std::fs::read_to_string(xml).unwrap(), nested);
}

#[test]
fn a_write_never_changes_the_labels_of_another_file() {
    let both = MultiLabelData::new(array![[1.0]], &array![[1, 0]]).unwrap();
    let first = MultiLabelData::new(array![[1.0]], &array![[1]]).unwrap();
    let shared = "<labels><label name='y0'/><label name='y1'/></labels>";
    for (neighbour, xml, is_at_stake) in [
        ("a-train.arff", Some("a.xml"), true),
        ("a-train.arff", None, true),
        ("a.arff.gz", Some("a.xml"), true),
        ("a-train.arff", Some("a-train.xml"), false),
        ("a-large.arff", None, false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path(neighbour), written(&both, Format::Arff)).unwrap();
        if let Some(xml) = xml {
            std::fs::write(path(xml), shared).unwrap();
        }

        let outcome = io::write(path("a.arff"), &first);
        assert_eq!(labels(&io::read(path(neighbour)).unwrap()), ["10"]);
        assert_eq!(outcome.is_err(), is_at_stake, "{neighbour}, {xml:?}");
        if let Err(error) = outcome {
            assert!(error.to_string().contains(neighbour), "{error}");
            assert!(!path("a.arff").exists());
        }
        io::write(path("a.arff"), &both).unwrap();
    }
}

#[test]
fn a_malformed_label_file_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (xml, unfinished) = (folder.path().join("a.xml"), "<labels><label name='y0'>");
    std::fs::write(&xml, unfinished).unwrap();
    let data = MultiLabelData::new(array![[1.0]], &array![[1]]).unwrap();
    let error = io::write(folder.path().join("a.arff"), &data).unwrap_err();
    assert!(error.to_string().contains("a.xml"), "{error}");
    assert_eq!(std::fs::read_to_string(xml).unwrap(), unfinished);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn what_a_format_cannot_hold_is_refused_before_the_file_is_touched() {
    let folder = tempfile::tempdir().unwrap();
    let data = |x| MultiLabelData::new(array![[x]], &array![[1]]).unwrap();
    let weighted = data(1.0).with_weights([2.0]).unwrap();
    let unknown = read(&ReadOptions::new().labels(["y"]), "x,y\n1,");
    for (name, data, words) in [
        ("a.csv", weighted.clone(), "row weights"),
        ("a.svm", weighted, "row weights"),
        ("a.svm", unknown, "unknown"),
        ("a.arff", data(f64::INFINITY), "inf"),
        (
            "a.arff",
            data(1.0).with_label_names(["x0"]).unwrap(),
            "`x0`",
        ),
        ("a.xlsx", data(1.0), "format"),
    ] {
        let error = io::write(folder.path().join(name), &data).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_name_like_a_formula_stays_text() {
    let names = ["=1+1", "+a", "-b", "@c", "'=d", "e=f"];
    let data = MultiLabelData::new(Array2::<f64>::zeros((1, 0)), &array![[1, 0, 0, 0, 0, 1]]);
    let text = written(&data.unwrap().with_label_names(names).unwrap(), Format::Csv);
    assert_eq!(text, "'=1+1,'+a,'-b,'@c,''=d,e=f\n1,0,0,0,0,1\n");
    assert_eq!(
        labels(&read(&ReadOptions::new().labels(names), text)),
        ["100001"]
    );
}

#[test]
fn libsvm_data_converts_to_the_other_formats() {
    let data = read(&ReadOptions::new(), "0,1 0:1 2:3\n1 1:2\n0 2:1");
    let options = ReadOptions::new().labels(["0", "1"]);
    for format in [Format::Arff, Format::Csv] {
        assert_same(&read(&options, written(&data, format)), &data, "");
    }
    assert_same(
        &read(&ReadOptions::new(), written(&data, Format::Libsvm)),
        &data,
        "",
    );
}

#[test]
fn a_zero_based_libsvm_file_has_an_index_zero() {
    for (rows, expected) in [
        ("0 1:5\n0 2:1\n", "0 0:0 1:5 2:0\n0 2:1\n"),
        ("0 0:5 1:1\n", "0 0:5 1:1\n"),
        ("0 0:0\n0 0:0\n", "0 0:0\n0 0:0\n"),
    ] {
        let data = read(&ReadOptions::new().index_base(0), rows);
        let text = written(&data, Format::Libsvm);
        assert!(text.ends_with(&format!("labels: 1\n{expected}")), "{text}");
        assert_same(&read(&ReadOptions::new(), expected), &data, &text);
    }
}

#[cfg(unix)]
#[test]
fn a_write_replaces_its_files_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let old = MultiLabelData::new(array![[1.0]], &array![[1, 0]]).unwrap();
    let new = MultiLabelData::new(array![[2.0]], &array![[1]]).unwrap();
    io::write(path("a.arff"), &old).unwrap();
    // A reader that has the file open would see any write into it.
    let open = std::fs::File::open(path("a.arff")).unwrap();
    io::write(path("a.arff"), &new).unwrap();
    assert_eq!(labels(&io::read(path("a.arff")).unwrap()), ["1"]);
    assert_eq!(labels(&ReadOptions::new().read_from(open).unwrap()), ["10"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    // This name is a byte too long, though its label file's is not.
    let long = folder.path().join("c".repeat(251) + ".arff");
    assert!(io::write(long, &new).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

/// The test runs itself again under a limit on file size, which stands in for a full disk.
#[cfg(unix)]
#[test]
fn a_write_that_fails_half_way_leaves_the_old_files() {
    const FOLDER: &str = "MULTILABEL_FULL_FOLDER";
    let names = ["a.arff", "a.svm", "b.svm.gz"];
    if let Some(folder) = std::env::var_os(FOLDER) {
        let x = Array2::from_shape_fn((5000, 1), |(row, _)| (row as f64).sqrt());
        let large = MultiLabelData::new(x, &Array2::from_elem((5000, 1), true)).unwrap();
        for name in names {
            let error = io::write(std::path::Path::new(&folder).join(name), &large).unwrap_err();
            assert!(
                matches!(error, linfa_multilabel::Error::Io { .. }),
                "{error}"
            );
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let old = MultiLabelData::new(array![[1.0]], &array![[1, 0]]).unwrap();
    names
        .iter()
        .for_each(|name| io::write(folder.path().join(name), &old).unwrap());
    let limited = std::process::Command::new("sh")
        .args([
            "-c",
            "trap '' XFSZ; ulimit -f 4; exec \"$0\" fails_half_way",
        ])
        .arg(std::env::current_exe().unwrap())
        .env(FOLDER, folder.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&limited.stdout);
    assert!(report.contains("1 passed"), "{report}");
    for name in names {
        assert_eq!(labels(&io::read(folder.path().join(name)).unwrap()), ["10"]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}
