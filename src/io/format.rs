//! The file formats, and the names that files of each have.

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
    /// A JSON object on each line, or one array of objects: `.jsonl`, `.ndjson` or `.json`. It is only read.
    #[doc(alias = "ndjson", alias = "json")]
    JsonLines,
    /// Lines of text with `__label__` words: `.fasttext` or `.ft`. It is only read.
    FastText,
    /// A workbook of Excel or LibreOffice: `.xlsx`, `.xlsm`, `.xls` or `.ods`. It is only read, with the feature `workbooks`.
    #[doc(alias = "xlsx", alias = "xls", alias = "ods", alias = "Excel")]
    Workbook,
    /// Apache Parquet: `.parquet` or `.pq`. It is only read, with the feature `parquet`.
    Parquet,
    /// A file or a stream of Arrow IPC: `.arrow`, `.arrows`, `.ipc` or `.feather`. It is only read, with the feature `parquet`.
    #[doc(alias = "Feather", alias = "IPC")]
    Arrow,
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
            "xlsx" | "xlsm" | "xls" | "ods" => Ok(Self::Workbook),
            "parquet" | "pq" => Ok(Self::Parquet),
            "arrow" | "arrows" | "ipc" | "feather" => Ok(Self::Arrow),
            _ => Err(Error::invalid_parameter(
                "format",
                format!("`{extension}`"),
                "arff, libsvm, svm, csv, tsv, json, jsonl, fasttext, xlsx, xls, ods, parquet or arrow",
            )),
        }
    }
}

impl Format {
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        extension(&unpacked_name(path)).parse()
    }

    /// The binary format whose files start with these bytes. Any zip archive is tried as a workbook.
    pub(super) fn of_signature(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => Some(Self::Workbook),
            // `PAR1` is also a gene, which may head a CSV file. Thrift's field headers are control characters.
            [b'P', b'A', b'R', b'1', 0x0E..0x20, ..] => Some(Self::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xFF, 0xFF, 0xFF, 0xFF, ..] => {
                Some(Self::Arrow)
            }
            _ => None,
        }
    }

    /// A file of this format, as a message names it.
    pub(super) fn file(self) -> &'static str {
        match self {
            Self::Arff => "an ARFF file",
            Self::Libsvm => "a LIBSVM file",
            Self::Csv | Self::Tsv => "a CSV file",
            Self::JsonLines => "a JSON file",
            Self::FastText => "a fastText file",
            Self::Workbook => "a workbook",
            Self::Parquet => "a Parquet file",
            Self::Arrow => "an Arrow file",
        }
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
