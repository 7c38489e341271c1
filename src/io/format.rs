//! The file formats, and their extensions.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};

/// The format of a data file. It parses from an extension, such as `"arff"`, `"libsvm"` or `"csv"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// ARFF, dense or sparse, as Mulan and MEKA use it: `.arff`.
    Arff,
    /// Multi-label LIBSVM, with or without the first line of the Extreme Classification
    /// Repository: `.svm`, `.libsvm` or `.svmlight`.
    #[doc(alias = "svmlight", alias = "XC")]
    Libsvm,
    /// A table with a header, read with any delimiter and written with commas: `.csv`.
    Csv,
    /// The same, but written with tabs: `.tsv` or `.tab`.
    Tsv,
    /// A JSON object on each line: `.jsonl` or `.ndjson`. It is only read.
    #[doc(alias = "ndjson")]
    JsonLines,
    /// Lines of text with `__label__` words: `.fasttext` or `.ft`. It is only read.
    FastText,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(extension: &str) -> Result<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "arff" => Ok(Self::Arff),
            "svm" | "libsvm" | "svmlight" => Ok(Self::Libsvm),
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "jsonl" | "ndjson" | "json" => Ok(Self::JsonLines),
            "fasttext" | "ft" => Ok(Self::FastText),
            _ => Err(Error::invalid_parameter(
                "format",
                format!("`{extension}`"),
                "arff, libsvm, svm, csv, tsv, jsonl or fasttext",
            )),
        }
    }
}

impl Format {
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        extension(&unpacked_name(path)).parse()
    }
}

/// The path without a final `.gz` or `.bz2`.
pub(super) fn unpacked_name(path: &Path) -> PathBuf {
    match extension(path).as_str() {
        "gz" | "bz2" => path.with_extension(""),
        _ => path.into(),
    }
}

pub(super) fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}
