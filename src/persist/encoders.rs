//! A text column's embedding, to and from its record, and finding the encoder that the record names.

use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;

use super::checks::require;
use super::record;
use crate::data::{Embedding, Encoder};
use crate::error::{Error, Result, listed, quoted};

/// Far beyond what a fit gives, and small enough that no score overflows.
const LONGEST: f64 = 1e6;

pub(super) fn capture(embedding: &Embedding) -> record::Embedding {
    let folder = embedding.encoder.folder().and_then(Path::to_str);
    record::Embedding {
        encoder: embedding.id.clone(),
        folder: folder.map(String::from),
        centre: embedding.centre.clone(),
        length: embedding.length,
    }
}

/// Finds the encoder of a record.
pub(super) type Find<'a> = dyn FnMut(&record::Embedding) -> Result<Arc<dyn Encoder>> + 'a;

pub(super) fn restore(record: record::Embedding, find: &mut Find<'_>) -> Result<Embedding> {
    let is_in_range = !record.centre.is_empty()
        && record.centre.iter().all(|it| it.abs() <= 1.0)
        && (0.0..=LONGEST).contains(&record.length);
    require(is_in_range, "a number of an embedding is out of range")?;
    Ok(Embedding {
        encoder: find(&record)?,
        id: record.encoder,
        centre: record.centre,
        length: record.length,
    })
}

/// The record's encoder among those `given`. If none is given, it is the one in the record's folder.
pub(super) fn find(
    record: &record::Embedding,
    given: &[Arc<dyn Encoder>],
) -> Result<Arc<dyn Encoder>> {
    let refusal = |fault: String| {
        let origin = record.folder.as_ref();
        let origin = origin.map_or(String::new(), |folder| format!(" from {folder:?}"));
        let cause = format!(
            "it needs the encoder {}{origin}, {fault}",
            quoted(&record.encoder)
        );
        Error::ModelFile { cause }
    };
    if !given.is_empty() {
        let found = given.iter().find(|it| it.id() == record.encoder).cloned();
        let ids = || listed(given.iter().map(|it| it.id()), 3);
        return found.ok_or_else(|| refusal(format!("but was given a different one, {}", ids())));
    }
    let fault = match record.folder.as_deref().map(open) {
        Some(Ok(encoder)) if encoder.id() == record.encoder => return Ok(encoder),
        Some(Ok(other)) => format!(
            "but that folder now has a different one, {}",
            quoted(&other.id())
        ),
        Some(Err(fault)) => fault,
        None => "which is no part of the file".into(),
    };
    Err(refusal(format!(
        "{fault}: give it to `Decoders::encoder`, and call `load_with`"
    )))
}

#[cfg(feature = "encoder")]
fn open(folder: &str) -> Result<Arc<dyn Encoder>, String> {
    // Windows would send the user's credentials to any server that a file names so.
    let is_separator = |it: &u8| matches!(it, b'/' | b'\\');
    if cfg!(windows) && folder.as_bytes().iter().take(2).all(is_separator) {
        return Err("but a load opens no folder on a server".into());
    }
    if !Path::new(folder).is_dir() {
        return Err("but that folder is missing".into());
    }
    match crate::transformer::SentenceTransformer::open(folder) {
        Ok(encoder) => Ok(Arc::new(encoder)),
        Err(cause) => Err(format!("but that cannot be opened ({cause})")),
    }
}

#[cfg(not(feature = "encoder"))]
fn open(_: &str) -> Result<Arc<dyn Encoder>, String> {
    Err("which only a build with the cargo feature `encoder` can open".into())
}

/// Stands for an encoder while a save checks the rest of the file.
pub(super) struct StandIn;

impl Encoder for StandIn {
    fn id(&self) -> String {
        String::new()
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        Ok(Array2::zeros((texts.len(), 0)))
    }
}
