//! What saving and loading do to files and streams.

use std::fs;
use std::path::Path;

use linfa_multilabel::*;

use crate::{assert_same, assert_says, bytes_of, zoo};

fn model() -> ClassifierChain {
    presets::cc().fit(&zoo::table()).unwrap()
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_save_replaces_the_file_and_leaves_nothing_beside_it() {
    let (folder, model) = (tempfile::tempdir().unwrap(), model());
    let path = folder.path().join("my modèle");
    fs::write(&path, vec![7; 100_000]).unwrap();
    save(&model, &path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), bytes_of(&model));
    assert_same("file", &model, &load(&path).unwrap(), &zoo::table());
    assert_eq!(entries(folder.path()), 1);
}

#[test]
fn errors_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("absent/model"), folder.path().into()] {
        for error in [save(&model(), &path).unwrap_err(), load(&path).unwrap_err()] {
            assert!(matches!(&error, Error::Io { path: named, .. } if *named == path));
        }
    }
    assert!(matches!(save(&model(), ""), Err(Error::Io { .. })));
    assert_eq!(entries(folder.path()), 0);

    let path = folder.path().join("longer.model");
    fs::write(&path, [bytes_of(&model()), vec![0]].concat()).unwrap();
    let message = load(&path).unwrap_err().to_string();
    assert_says(&message, "longer.model: the file is damaged");
}

#[test]
fn models_can_follow_each_other_in_a_stream() {
    let stream = [bytes_of(&model()), bytes_of(&model()), b"rest".into()].concat();
    let mut reader = &stream[..];
    load_from(&mut reader).unwrap();
    load_from(&mut reader).unwrap();
    assert_eq!(reader, b"rest");
}

#[test]
fn a_full_writer_is_an_error_even_behind_a_buffer() {
    let mut room = [0; 50];
    let writer = std::io::BufWriter::new(&mut room[..]);
    assert!(matches!(save_to(&model(), writer), Err(Error::Io { .. })));
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_reader_never_sees_half_a_file() {
        let (folder, model) = (tempfile::tempdir().unwrap(), model());
        let path = folder.path().join("model");
        save(&model, &path).unwrap();
        std::thread::scope(|scope| {
            let keep_saving = || (0..10).for_each(|_| save(&model, &path).unwrap());
            let writers = [scope.spawn(keep_saving), scope.spawn(keep_saving)];
            while !writers.iter().all(|writer| writer.is_finished()) {
                load(&path).unwrap();
            }
        });
        assert_eq!(entries(folder.path()), 1);
    }

    #[test]
    fn permissions_are_the_usual_ones_or_the_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let (plain, path) = (folder.path().join("plain"), folder.path().join("model"));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        save(&model(), &path).unwrap();
        assert_eq!(mode(&path), mode(&plain));

        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        save(&model(), &path).unwrap();
        assert_eq!(mode(&path), 0o640);
    }

    #[test]
    fn a_symbolic_link_stays_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("latest"));
        fs::write(&real, "old").unwrap();
        symlink("real", &link).unwrap();
        save(&model(), &link).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(real).unwrap(), bytes_of(&model()));
    }
}
