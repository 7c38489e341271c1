//! Writing the Mulan label file beside an ARFF file, which other files in the folder may share.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use quick_xml::escape::escape;

use super::header::Header;
use super::mulan;
use crate::error::{Error, Result};
use crate::io::format::unpacked_name;
use crate::io::limits::Limits;
use crate::io::lines::Lines;
use crate::io::{Format, ReadOptions};

/// A label file that is known to harm no other file.
pub(in crate::io) struct LabelFile<'a> {
    pub(in crate::io) path: PathBuf,
    labels: &'a [String],
}

impl<'a> LabelFile<'a> {
    /// `None` if there are no labels, or the XML file there is right already or of another kind.
    pub(in crate::io) fn beside(data: &Path, labels: &'a [String]) -> Result<Option<Self>> {
        if labels.is_empty() {
            return Ok(None);
        }
        let path = unpacked_name(data).with_extension("xml");
        let file = Self { path, labels };
        if file.path.exists() {
            let present = mulan::read(&file.path, &ReadOptions::new()).map_err(|fault| {
                let what = format!("the label file cannot be checked ({})", Error::from(fault));
                Error::unsupported(what, "remove it, or choose another name")
            })?;
            if present.is_none_or(|present| file.names(&present)) {
                return Ok(None);
            }
        }
        match neighbours(data).find(|other| file.would_relabel(other)) {
            None => Ok(Some(file)),
            Some(other) => Err(Error::unsupported(
                format!(
                    "writing the label file {} would change the labels of {}",
                    file.path.display(),
                    other.display()
                ),
                "choose another name or folder",
            )),
        }
    }

    pub(in crate::io) fn text(&self) -> String {
        let mut text = String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
        text += "<labels xmlns=\"http://mulan.sourceforge.net/labels\">\n";
        for label in self.labels {
            // A parser turns these into spaces, unless they are references.
            let name = (escape(label).replace('\t', "&#9;"))
                .replace('\n', "&#10;")
                .replace('\r', "&#13;");
            text += &format!("<label name=\"{name}\"/>\n");
        }
        text + "</labels>\n"
    }

    fn names(&self, labels: &[String]) -> bool {
        labels.iter().collect::<HashSet<_>>() == self.labels.iter().collect()
    }

    /// A file whose labels cannot be found now has none to lose.
    fn would_relabel(&self, other: &Path) -> bool {
        let sources = mulan::candidates(other);
        let Some(rank) = sources.iter().position(|source| *source == self.path) else {
            return false;
        };
        let present = match mulan::find(&ReadOptions::new(), Some(other)) {
            Ok(Some((source, labels))) => (!sources[..rank].contains(&source)).then_some(labels),
            Ok(None) => meka_labels(other),
            Err(_) => None,
        };
        present.is_some_and(|present| !self.names(&present))
    }
}

/// The other ARFF files in the folder of `data`.
fn neighbours(data: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(data.with_file_name(".")).into_iter().flatten();
    (entries.flatten())
        .map(|entry| data.with_file_name(entry.file_name()))
        .filter(move |other| other != data && matches!(Format::of_name(other), Ok(Format::Arff)))
}

fn meka_labels(path: &Path) -> Option<Vec<String>> {
    let mut lines = Lines::new(File::open(path).ok()?, &ReadOptions::new()).ok()?;
    let header = Header::read(&mut lines, &Limits::default()).ok()?;
    let labels = &header.attributes[header.relation.labels(header.attributes.len()).ok()??];
    Some(labels.iter().map(|label| label.name.clone()).collect())
}
