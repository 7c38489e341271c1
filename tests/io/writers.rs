//! One made-up table, `writers/visits.csv`, as other programs wrote it in each format and codec.

use std::path::PathBuf;

use linfa_multilabel::Error;
use linfa_multilabel::io::{Limit, ReadOptions};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::assert_same;

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/io/writers")
}

/// The binary files, each with its name.
fn copies() -> Vec<(String, Vec<u8>)> {
    let files = std::fs::read_dir(folder()).unwrap();
    let mut names = Vec::from_iter(files.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.retain(|name| {
        !name.starts_with('.') && !name.ends_with(".csv") && !name.ends_with(".json")
    });
    assert_eq!(names.len(), 15);
    let with_bytes = |name: String| (name.clone(), std::fs::read(folder().join(name)).unwrap());
    names.into_iter().map(with_bytes).collect()
}

#[test]
fn each_copy_gives_what_the_csv_file_gives() {
    let options = ReadOptions::new().tags("tags");
    let expected = options.read(folder().join("visits.csv")).unwrap();
    assert_eq!(expected.nfeatures(), 7);
    let like = options.clone().like(&expected.schema());
    assert_same(
        &options.read(folder().join("pandas.json")).unwrap(),
        &expected,
        "JSON",
    );
    for (name, bytes) in copies() {
        let packed = flate2::read::GzEncoder::new(&bytes[..], flate2::Compression::fast());
        for data in [
            options.read(folder().join(&name)),
            like.read_from(&bytes[..]),
            options.read_from(packed),
        ] {
            let data = data.unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_same(&data, &expected, &name);
            assert_eq!(data.ids(), expected.ids(), "{name}");
            let [found, wanted] = [&data, &expected].map(|it| it.records().text(59, "note"));
            assert_eq!(found, wanted, "{name}");
        }
    }
}

#[test]
fn a_copy_that_is_cut_short_is_refused() {
    for (name, bytes) in copies() {
        for length in [20, bytes.len() / 3 + 1, bytes.len() - 3] {
            let read = ReadOptions::new().tags("tags").read_from(&bytes[..length]);
            assert!(
                matches!(read, Err(Error::Parse { .. })),
                "{name}, {length}: {read:?}"
            );
        }
    }
}

#[test]
fn a_damaged_copy_gives_data_or_a_typed_error() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for (name, bytes) in copies() {
        let mut refusals = 0;
        for _ in 0..60 {
            let mut damaged = bytes.clone();
            for _ in 0..3 {
                damaged[random.gen_range(0..bytes.len())] = random.r#gen();
            }
            match ReadOptions::new().tags("tags").read_from(&damaged[..]) {
                Ok(_) => {}
                Err(Error::Parse { .. } | Error::LimitExceeded { .. }) => refusals += 1,
                Err(error) => panic!("{name}: {error:?}"),
            }
        }
        assert!(refusals > 0, "{name}");
    }
}

#[test]
fn the_limits_hold_for_each_copy() {
    for (name, bytes) in copies() {
        for (limit, most) in [
            (Limit::UnpackedBytes, 4000),
            (Limit::Rows, 59),
            (Limit::Labels, 2),
        ] {
            let options = ReadOptions::new().tags("tags").limit(limit, most);
            let error = options.read_from(&bytes[..]).unwrap_err().to_string();
            assert!(
                error.contains(&format!("`Limit::{limit:?}`")),
                "{name}: {error}"
            );
        }
    }
}
