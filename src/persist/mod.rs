//! Saving a fitted model to a file, and loading it.

mod baselines;
mod checks;
mod compose;
mod decoders;
mod encoders;
mod footprint;
mod forests;
mod frame;
#[cfg(feature = "train")]
mod growth;
#[cfg(feature = "train")]
mod joining;
mod links;
mod models;
mod record;
mod schema;
#[cfg(feature = "train")]
mod shares;
mod stages;
mod values;
mod vocabularies;
mod warnings;

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::atomic::{io_error, write_file};
use crate::error::{Error, Result, place};
use crate::model::{AnyModel, MultiLabelModel};
use decoders::StandIns;
use frame::{Fault, Kind};

pub use decoders::Decoders;
#[cfg(feature = "train")]
pub use shares::{Shard, Share};

/// What an I/O error names in place of a file.
const STREAM: &str = "<stream>";

/// Saves a fitted model or pipeline, with its names, column coding, label order and decision rule.
///
/// [`load`], in this release or any later one, gives back a model that predicts the same.
///
/// The file is written beside `path` and then renamed, so a reader sees either the old file or
/// the new one, and a failed save leaves the old one as it was. Otherwise it is as a plain write: a file keeps its
/// owner and permissions, a link is followed, and a read-only file is refused. A file that cannot be replaced
/// so, such as one with hard links, is overwritten once the new content is complete.
///
/// The file holds nothing that fewer than [`min_support`](crate::TrainingSet::with_min_support) training rows
/// share. A model that does is refused.
///
/// A link, step or model of your own can be saved if it gives a
/// [`SavedPart`](crate::SavedPart), and then loads by [`load_with`]. A link that only has
/// [`as_linear`](crate::BinaryModel::as_linear) loads as that linear model.
///
/// ```
/// use linfa_multilabel::*;
///
/// let data = synthetic::ChainData::new(50, 5, 3).generate()?;
/// let model = presets::cc().fit(&data)?;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("tagger.model");
/// save(&model, &path)?;
/// assert_eq!(load(&path)?.decision_function(&data)?, model.decision_function(&data)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// [`Error::PrivateData`] if the model holds what too few rows share. [`Error::Unsupported`] if it, or a link or
/// step in it, is of a type that the file cannot hold. [`Error::Io`] if the file cannot be written.
#[doc(alias = "dump", alias = "serialize")]
pub fn save(model: &dyn MultiLabelModel, path: impl AsRef<Path>) -> Result<()> {
    write_file(path.as_ref(), &encode(model)?)
}

/// Writes the bytes of [`save`] to `writer`, and flushes it. Nothing is written if the model cannot
/// be saved.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let data = MultiLabelData::new(array![[-1.0], [1.0]], &array![[0], [1]])?.with_min_support(1)?;
/// let mut bytes = Vec::new();
/// save_to(&presets::br().fit(&data)?, &mut bytes)?;
/// assert_eq!(load_from(&bytes[..])?.try_predict(&array![[3.0]])?, array![[true]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As [`save`].
pub fn save_to(model: &dyn MultiLabelModel, mut writer: impl Write) -> Result<()> {
    let written = writer.write_all(&encode(model)?);
    (written.and_then(|()| writer.flush())).map_err(|cause| io_error(STREAM.as_ref(), cause))
}

/// Loads a model that [`save`] wrote, whatever its type.
///
/// The file holds no code. All of it is checked, and loading takes memory in proportion to its
/// size. [`AnyModel::downcast_ref`] gives the model's own type back.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tagger.model");
/// # let data = MultiLabelData::new(array![[-1.0], [1.0]], &array![[0, 1], [1, 0]])?.with_min_support(1)?;
/// # save(&presets::cc().fit(&data)?, &path)?;
/// let model = load(&path)?;
/// assert_eq!(model.try_predict(&array![[3.0]])?, array![[true, false]]);
/// let chain: &ClassifierChain = model.downcast_ref().expect("a chain was saved");
/// assert_eq!(chain.order(), [0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// [`Error::ModelFile`] if the file is not a model, or is cut short, damaged, inconsistent or in a
/// newer format, or holds a part that needs [`load_with`]. Also if its encoder is no longer in the folder that it was fitted from. [`Error::Io`] if it cannot be read.
#[doc(alias = "deserialize")]
pub fn load(path: impl AsRef<Path>) -> Result<AnyModel> {
    load_with(path, &Decoders::new())
}

/// As [`load`], for a file that may hold links, steps or models of your own. See [`Decoders`].
///
/// # Errors
/// As [`load`]. A tag without a decoder, or a decoder's error, is an [`Error::ModelFile`] too.
pub fn load_with(path: impl AsRef<Path>, decoders: &Decoders) -> Result<AnyModel> {
    let path = path.as_ref();
    let file = frame::read_file(path, Kind::Model);
    let model = file.and_then(|(version, body)| decode(version, body, decoders));
    model.map_err(|fault| load_error(Some(path), fault))
}

/// Loads a model from `reader`, such as the bytes of `include_bytes!`. It reads no further than
/// the model's end, so other data may follow.
///
/// # Errors
/// As [`load`].
pub fn load_from(reader: impl Read) -> Result<AnyModel> {
    load_from_with(reader, &Decoders::new())
}

/// As [`load_from`], with the decoders of [`load_with`].
///
/// # Errors
/// As [`load_with`].
pub fn load_from_with(reader: impl Read, decoders: &Decoders) -> Result<AnyModel> {
    let model = frame::read(reader, Kind::Model)
        .and_then(|(version, body)| decode(version, body, decoders));
    model.map_err(|fault| load_error(None, fault))
}

fn encode(model: &dyn MultiLabelModel) -> Result<Vec<u8>> {
    let (record, exposure) = models::capture(model)?;
    if let Some(exposure) = exposure {
        return Err(exposure.refusal());
    }
    let mut bytes = postcard::to_extend(&record, frame::blank_header()).map_err(Error::custom)?;
    let least = footprint::least_body_length(&record).ok_or_else(|| {
        let what = "cannot save a model that needs more memory than this target can address";
        Error::unsupported(what, "lower the inference's `samples` or beam width")
    })?;
    // Parts from outside the crate can be joined in ways that a load would refuse. Say so now.
    models::restore(record, &StandIns, None).map_err(|cause| {
        let what = format!("cannot save a model that would not load ({cause})");
        Error::unsupported(what, "check the estimators that it is composed of")
    })?;
    frame::seal(&mut bytes, Kind::Model, least);
    Ok(bytes)
}

fn decode(version: u32, body: Vec<u8>, decoders: &Decoders) -> Result<AnyModel, Fault> {
    let (mut record, padding) = parse::<record::File>(&body)?;
    let used = body.len() - padding.len();
    let least = require_footprint(&record, &body)?;
    // Earlier formats reckoned a larger footprint, and were padded for it.
    let is_overlong = version == frame::VERSION && body.len() > least.max(used);
    if is_overlong || padding.iter().any(|&byte| byte != 0) {
        return Err(inconsistent("there is data after its records"));
    }
    drop(body);
    if version < 3 {
        let legacy = (0..record.codings.len()).map(|coding| record::Wrapper::Legacy { coding });
        record.wrappers.splice(..0, legacy);
    }
    models::restore(record, decoders, None).map_err(|cause| match cause {
        Error::ModelFile { cause } => Fault::Invalid(cause),
        _ => inconsistent(cause),
    })
}

/// The record at the start of `body`, and the bytes after it.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<(T, &[u8]), Fault> {
    postcard::take_from_bytes(body).map_err(|_| inconsistent("its records are malformed"))
}

/// The least length that `body` may have, unless it is shorter.
fn require_footprint(record: &record::File, body: &[u8]) -> Result<usize, Fault> {
    footprint::least_body_length(record)
        .filter(|&least| least <= body.len())
        .ok_or_else(|| inconsistent("it claims a model too large for its length"))
}

fn inconsistent(cause: impl Display) -> Fault {
    Fault::Invalid(format!("the file is inconsistent: {cause}"))
}

fn load_error(path: Option<&Path>, fault: Fault) -> Error {
    match fault {
        Fault::Io(cause) => io_error(path.unwrap_or(STREAM.as_ref()), cause),
        Fault::Invalid(cause) => Error::ModelFile {
            cause: place(path, None, None, None) + &cause,
        },
    }
}
