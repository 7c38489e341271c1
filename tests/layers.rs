//! Modules depend one way only: on the groups above theirs in `lib.rs`, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The source at `path` and below it, without comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .map(|entry| code(&entry.unwrap().path()))
            .collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines()
        .flat_map(|line| [line.split("//").next().unwrap(), "\n"])
        .collect()
}

#[test]
fn modules_depend_one_way() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs"))
        .unwrap()
        .replace('\r', "");
    let mut groups = BTreeMap::new();
    for (group, text) in root.split("\n\n").enumerate() {
        let declared = text.lines().filter_map(|line| {
            line.trim_start_matches("pub ")
                .strip_prefix("mod ")?
                .strip_suffix(';')
        });
        groups.extend(declared.map(|module| (module, group)));
    }

    let mut uses = BTreeMap::new();
    for (&module, group) in &groups {
        let folder = source.join(module);
        let code = code(&if folder.is_dir() {
            folder
        } else {
            folder.with_extension("rs")
        });
        assert!(
            module == "compat" || !code.contains("linfa::"),
            "{module} names linfa"
        );
        let is_used =
            |other: &&str| *other != module && code.contains(&format!("crate::{other}::"));
        let used: BTreeSet<&str> = groups.keys().copied().filter(is_used).collect();
        used.iter()
            .for_each(|other| assert!(groups[other] <= *group, "{module} uses {other}"));
        uses.insert(module, used);
    }
    assert!(uses["fit"].contains("link"));

    while let Some(&leaf) = uses
        .iter()
        .find(|(_, used)| used.is_empty())
        .map(|(module, _)| module)
    {
        uses.remove(leaf);
        uses.values_mut().for_each(|used| _ = used.remove(leaf));
    }
    assert!(uses.is_empty(), "a circle among {uses:?}");
}
