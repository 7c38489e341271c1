//! The options `hierarchy` and `exclusive`, and the nesting in Mulan's XML.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::{MultiLabelData, Result};

use crate::common::assert_refused;

const FILE: &str = "size,tags\n1,01\n2,\"cat, wild\"\n3,animal\n4,über\n";
const XML: &str = r#"<labels><label name="animal"><label name="01"><label name="über"/></label></label></labels>"#;

fn with_hierarchy(file: impl AsRef<[u8]>) -> Result<MultiLabelData> {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, file).unwrap();
    let options = ReadOptions::new().tags("tags").tag_separator("|");
    options.hierarchy(&path).read_from(FILE.as_bytes())
}

fn links(data: &MultiLabelData) -> Vec<String> {
    let (schema, names) = (data.schema(), data.label_names().unwrap());
    let of = |child: usize| {
        Vec::from_iter(
            schema
                .parents_of(child)
                .iter()
                .map(|&it| format!("{}<{}", names[child], names[it])),
        )
    };
    (0..names.len()).flat_map(of).collect()
}

#[test]
fn a_hierarchy_is_read_however_it_was_saved() -> Result<()> {
    let utf16 = "\u{FEFF}child\tparent\r\n01\tanimal\r\nüber\t01\r\n".encode_utf16();
    for file in [
        "child,parent\n01,animal\nüber,01".into(),
        "\u{FEFF}Parent;Note;Child\r\n;a root;animal\r\n ANIMAL ;;01\r\n\r\n01;;\"Über\"\r\n01;again;über\r\n".into(),
        XML.into(),
        Vec::from_iter(utf16.flat_map(u16::to_le_bytes)),
    ] {
        let data = with_hierarchy(file)?;
        assert_eq!(links(&data), ["01<animal", "über<01"]);
        assert_eq!(data.targets()?.row(3).to_vec(), [true, true, false, true]);
    }
    assert_eq!(
        links(&with_hierarchy("child,parent\n\"cat, wild\",animal\n")?),
        ["cat, wild<animal"]
    );
    Ok(())
}

#[test]
fn a_faulty_hierarchy_is_refused_with_its_line() {
    assert_refused(
        with_hierarchy("child,parent\n01,animal\n1,animal\n"),
        "line 3",
    );
    assert_refused(
        with_hierarchy("child,parent\n01,animals\n"),
        "`animals` is none of",
    );
    assert_refused(with_hierarchy("child,parent\n,animal\n"), "no child");
    assert_refused(
        with_hierarchy("child,parent\n01,animal\nanimal,01\n"),
        "cycle",
    );
    assert_refused(with_hierarchy("01,animal\nüber,01\n"), "`child`");
    assert_refused(with_hierarchy(""), "no label a parent");
    assert_refused(with_hierarchy("<html></html>"), "Mulan");
}

#[test]
fn the_xml_beside_an_arff_file_nests_its_labels() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let arff = "@relation r\n@attribute x numeric\n@attribute über {0,1}\n@attribute 01 {0,1}\n@attribute animal {0,1}\n@data\n1,1,1,1\n2,0,0,0\n";
    std::fs::write(folder.path().join("a.arff"), arff).unwrap();
    std::fs::write(folder.path().join("a.xml"), XML).unwrap();
    let read = |options: ReadOptions| options.read(folder.path().join("a.arff"));
    assert_eq!(links(&read(ReadOptions::new())?), ["über<01", "01<animal"]);
    assert_eq!(
        links(&read(ReadOptions::new().ignore(["01"]))?),
        ["über<animal"]
    );
    assert_refused(
        read(ReadOptions::new().exclusive([["01", "animal"]])),
        "no row could have",
    );
    Ok(())
}
