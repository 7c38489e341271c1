//! Reading the files of a model's folder, with errors that name them.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{Error, Result};

pub(super) struct Folder(PathBuf);

impl Folder {
    /// The path is made absolute, so that a saved model finds it from any directory.
    pub(super) fn open(path: &Path) -> Result<Self> {
        match std::path::absolute(path) {
            Ok(absolute) if absolute.is_dir() => Ok(Self(absolute)),
            _ => Err(Error::Encoder {
                cause: format!(
                    "{} is no folder: download the model, as with `hf download NAME --local-dir FOLDER`, and give its folder",
                    path.display()
                ),
            }),
        }
    }

    pub(super) fn join(&self, inner: &str) -> Self {
        Self(self.0.join(inner))
    }

    pub(super) fn into_path(self) -> PathBuf {
        self.0
    }

    pub(super) fn has(&self, file: &str) -> bool {
        self.0.join(file).is_file()
    }

    pub(super) fn fault(&self, file: &str, cause: impl Display) -> Error {
        let cause = format!("{}: {cause}", self.0.join(file).display());
        Error::Encoder { cause }
    }

    pub(super) fn bytes(&self, file: &str) -> Result<Vec<u8>> {
        if !self.has(file) {
            let cause =
                "the file is missing: give the whole folder of a sentence-transformers model";
            return Err(self.fault(file, cause));
        }
        let bytes = fs::read(self.0.join(file)).map_err(|cause| self.fault(file, cause))?;
        match bytes.starts_with(b"version https://git-lfs") {
            true => Err(self.fault(file, "it only points to the file: run `git lfs pull`")),
            false => Ok(bytes),
        }
    }

    pub(super) fn text(&self, file: &str) -> Result<String> {
        let bytes = self.bytes(file)?;
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            _ => Err(self.fault(file, "it is not UTF-8")),
        }
    }

    pub(super) fn json(&self, file: &str) -> Result<Value> {
        serde_json::from_str(&self.text(file)?).map_err(|cause| self.fault(file, cause))
    }

    /// Null if the file is missing.
    pub(super) fn optional_json(&self, file: &str) -> Result<Value> {
        match self.has(file) {
            true => self.json(file),
            false => Ok(Value::Null),
        }
    }
}
