//! The file formats, and telling them apart.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::fault::Parsed;
use super::lines::Lines;
use crate::error::{Error, Result};

/// How many lines are looked at for a sign of the format.
const LOOKAHEAD: usize = 1000;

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
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(extension: &str) -> Result<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "arff" => Ok(Self::Arff),
            "svm" | "libsvm" | "svmlight" => Ok(Self::Libsvm),
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            _ => Err(Error::invalid_parameter(
                "format",
                format!("`{extension}`"),
                "arff, libsvm, svm, csv or tsv",
            )),
        }
    }
}

impl Format {
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        extension(&unpacked_name(path)).parse()
    }

    /// Content that can be only one format wins over the name.
    pub(super) fn detect(lines: &mut Lines<'_>, path: Option<&Path>) -> Parsed<Self> {
        for skipped in 0..LOOKAHEAD {
            let Some(line) = lines.peek(skipped)?.map(str::trim_start) else {
                break;
            };
            let first = line.split([' ', '\t']).next().unwrap_or_default();
            if (["@relation", "@attribute"].iter()).any(|word| first.eq_ignore_ascii_case(word)) {
                return Ok(Self::Arff);
            }
            let uncommented = line.split(['#', '%']).next().unwrap_or_default();
            let is_label_list = |word: &&str| word.bytes().all(|b| b"0123456789,.+-".contains(&b));
            match uncommented
                .split_whitespace()
                .find(|word| !is_label_list(word))
            {
                Some(word) if is_pair(word) => return Ok(Self::Libsvm),
                Some(_) => break,
                None => {}
            }
        }
        Ok((path.and_then(|path| Self::of_name(path).ok())).unwrap_or(Self::Csv))
    }
}

fn is_pair(word: &str) -> bool {
    word.split_once(':').is_some_and(|(index, value)| {
        let is_index = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
        (is_index || index == "qid") && value.parse::<f64>().is_ok()
    })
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
