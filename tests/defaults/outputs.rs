use linfa_multilabel::ndarray::Array2;

use crate::*;

#[test]
fn predictions_are_written_a_block_of_rows_at_a_time() -> Result<()> {
    let tags = (0..600).map(|row| (0..5).map(move |at| (5 * row + at).to_string()));
    let data = MultiLabelData::from_tags(Array2::<f64>::ones((600, 1)), tags)?.with_ids(0..600)?;
    let (mut csv, mut blocks) = (Vec::new(), Vec::new());
    io::stream_predictions(&mut csv, &data, &data.schema(), |rows| {
        blocks.push(rows.nrows());
        Ok(Array2::from_elem((rows.nrows(), 3000), true))
    })?;
    assert_eq!(blocks, [350, 250]);
    assert!(csv.ends_with(format!("\n599{}\n", ",1".repeat(3000)).as_bytes()));
    Ok(())
}

#[test]
fn a_tag_may_have_the_name_of_a_column() -> Result<()> {
    let file = "id,text,tags\nA,one two,id\nB,three four,tags\nC,five six,text\nD,three four,tags\nE,three,tags";
    let model = presets::cc().fit(&read(&tagged().id("id").text(["text"]), file))?;
    for options in [ReadOptions::new(), tagged()] {
        let (data, mut csv) = (read(&options.like(model.schema()), file), Vec::new());
        io::write_predictions(&mut csv, &data, model.schema(), &model.try_predict(&data)?)?;
        let csv = String::from_utf8(csv).unwrap();
        assert!(
            csv.starts_with("id_,id,tags,text\nA,") && csv.ends_with("E,0,1,0\n"),
            "{csv}"
        );
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_file_is_written_as_a_plain_write_would() -> std::result::Result<(), Box<dyn std::error::Error>>
{
    use std::fs;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let model = presets::cc().fit(&synthetic::ChainData::new(50, 3, 2).generate()?)?;
    let folder = tempfile::tempdir()?;
    let [link, target, twin, log] =
        ["link", "target", "twin", "log"].map(|name| folder.path().join(name));
    symlink("target", &link)?;
    require_writable(&link)?;
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    save(&model, &link)?;
    assert!(link.is_symlink() && load(&target).is_ok());

    // Only the superuser can give a file away.
    let _ = chown(&target, Some(1234), Some(1234));
    let owner = fs::metadata(&target)?.uid();
    save(&model, &target)?;
    assert_eq!(fs::metadata(&target)?.uid(), owner);

    fs::hard_link(&target, &twin)?;
    fs::write(&twin, vec![b'x'; 100_000])?;
    save(&model, &target)?;
    load(&twin)?;

    fs::set_permissions(&target, fs::Permissions::from_mode(0o444))?;
    assert_refused(save(&model, &target), "read-only");
    assert!(
        require_writable(&target).is_err()
            && require_writable(folder.path().join("absent/model")).is_err()
    );

    fs::write(&log, "earlier\n")?;
    let open = fs::OpenOptions::new().append(true).open(&log)?;
    save(&model, format!("/dev/fd/{}", open.as_raw_fd()))?;
    load_from(fs::read(&log)?.strip_prefix(b"earlier\n").unwrap())?;
    Ok(())
}

#[cfg(all(unix, feature = "plot"))]
#[test]
fn a_report_takes_the_place_of_the_old_one_in_one_step() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("report.html");
    std::fs::write(&path, "old")?;
    let old = std::fs::File::open(&path)?;
    plot::HtmlReport::new("New").save(&path).unwrap();
    assert_eq!(std::io::read_to_string(old)?, "old");
    assert!(std::fs::read_to_string(&path)?.contains("New"));
    Ok(())
}
