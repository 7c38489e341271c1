//! Finding the papers' data sets, and cutting them down as the papers do.

use std::path::{Path, PathBuf};
use std::{fs, io};

use linfa_multilabel::MultiLabelData;
use linfa_multilabel::io::ReadOptions;

use crate::Result;

/// A row of a table. A name that ends in `_10` means the ten most frequent labels, and only the
/// rows that have one of them.
pub(crate) struct DataSet {
    pub(crate) name: &'static str,
    /// Whether any other name means the ten most frequent labels, with all rows.
    pub(crate) top_ten: bool,
}

/// The files in `folder`, sorted.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|e| Ok(e?.path())).collect());
    let mut paths: Vec<PathBuf> =
        paths.map_err(|error: io::Error| format!("{}: {error}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

impl DataSet {
    /// The name of its file, without the ending.
    pub(crate) fn stem(&self) -> &'static str {
        self.name.strip_suffix("_10").unwrap_or(self.name)
    }

    fn drops_rows(&self) -> bool {
        self.stem() != self.name
    }

    /// Its name in the results file, where all tables meet.
    pub(crate) fn key(&self) -> String {
        let suffix = if self.top_ten && !self.drops_rows() {
            "_top10"
        } else {
            ""
        };
        format!("{}{suffix}", self.name)
    }

    /// Collections differ in case and punctuation, so `NUS-WIDE.arff.gz` matches `nuswide`.
    pub(crate) fn find<'a>(&self, files: &'a [PathBuf]) -> Option<&'a PathBuf> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        let wanted = ["arff", "arff.gz", "arff.bz2"].map(|end| plain(self.stem()) + "." + end);
        files.iter().find(|file| {
            wanted.contains(&plain(
                &file.file_name().unwrap_or_default().to_string_lossy(),
            ))
        })
    }

    pub(crate) fn read(&self, file: &Path) -> Result<MultiLabelData> {
        // This column is a row identifier.
        let ignored = (self.stem() == "genbase").then_some("protein");
        let mut data = ReadOptions::new().ignore(ignored).read(file)?;
        if self.top_ten || self.drops_rows() {
            data = data.top_labels(10)?;
        }
        if self.drops_rows() {
            data = data.drop_unlabelled()?;
        }
        Ok(data)
    }
}
