//! Making one model of a fit's shares.

use std::collections::HashMap;
use std::mem::replace;

use super::record::{Classifier, File, NonLinear, Wrapper};
use super::shares::Share;
use super::{Decoders, models};
use crate::error::{Error, Result};
use crate::model::AnyModel;

/// The most missing shares that an error lists.
const MOST_NAMED: usize = 20;

impl Share {
    /// Makes the model from all the shares of a fit, in any order. It predicts as the whole fit does.
    /// See [`Shard`](crate::Shard).
    ///
    /// # Errors
    /// [`Error::Shares`], which names the share, if one is missing, repeated, or from another fit: of other
    /// data, by another method, with other settings, or adding to another model. The settings of a learner of your own cannot be compared.
    pub fn join(shares: impl IntoIterator<Item = Self>) -> Result<AnyModel> {
        Self::join_with(shares, &Decoders::new())
    }

    /// As [`Self::join`], for shares that may hold links or steps of your own. See [`Decoders`].
    ///
    /// # Errors
    /// As [`Self::join`], and as [`load_with`](crate::load_with).
    pub fn join_with(
        shares: impl IntoIterator<Item = Self>,
        decoders: &Decoders,
    ) -> Result<AnyModel> {
        let mut parts = shares
            .into_iter()
            .map(Part::new)
            .collect::<Result<Vec<_>>>()?;
        require_one_fit(&parts)?;
        require_each_once(&parts)?;
        let exposure = parts.iter().find_map(|part| part.share.exposure.clone());
        // Only the first share has fitted a second stage.
        let is_first =
            |part: &Part| [0, part.share.record.count].contains(&part.share.record.number);
        let mut model = parts.swap_remove(parts.iter().position(is_first).unwrap_or_default());
        for part in parts {
            let fitted = (model.classifiers.iter_mut().zip(part.classifiers))
                .filter(|(own, other)| is_stand_in(own) && !is_stand_in(other));
            fitted.for_each(|(own, other)| *own = other);
        }
        drop_repeated_maps(&mut model.classifiers);
        let mut file = model.share.record.model;
        file.wrappers.extend(model.stage);
        (classifiers(&mut file).zip(model.classifiers)).for_each(|(place, fitted)| *place = fitted);
        models::restore(file, decoders, exposure.as_ref())
    }
}

/// A share, parted into what all the shares have alike, the classifiers and any second stage.
struct Part {
    share: Share,
    outline: Vec<u8>,
    classifiers: Vec<Classifier>,
    stage: Vec<Wrapper>,
}

impl Part {
    fn new(mut share: Share) -> Result<Self> {
        let take = |place| replace(place, Classifier::Constant(false));
        let is_of_stage =
            |it: &&Wrapper| matches!(it, Wrapper::SecondStage(_) | Wrapper::NameVectors { .. });
        let wrappers = &mut share.record.model.wrappers;
        let count = wrappers.iter().rev().take_while(is_of_stage).count();
        let stage = wrappers.split_off(wrappers.len() - count);
        // Each machine may keep the encoder in another place.
        let folders = Vec::from_iter(encoder_folders(wrappers).map(Option::take));
        let classifiers = classifiers(&mut share.record.model).map(take).collect();
        let outline = postcard::to_stdvec(&share.record.model).map_err(Error::custom)?;
        (encoder_folders(&mut share.record.model.wrappers).zip(folders))
            .for_each(|(place, folder)| *place = folder);
        Ok(Self {
            stage,
            classifiers,
            outline,
            share,
        })
    }

    /// What tells one fit from another, most telling first.
    fn marks(&self) -> (usize, u64, u64, &[u8]) {
        let record = &self.share.record;
        (record.count, record.data, record.learner, &self.outline)
    }
}

fn encoder_folders(wrappers: &mut [Wrapper]) -> impl Iterator<Item = &mut Option<String>> {
    wrappers.iter_mut().filter_map(|wrapper| match wrapper {
        Wrapper::Embedding(embedding) => Some(&mut embedding.folder),
        _ => None,
    })
}

fn classifiers(file: &mut File) -> impl Iterator<Item = &mut Classifier> {
    let links = file.model.chains_mut().iter_mut().flatten();
    links.map(|link| &mut link.classifier)
}

/// A link that another share fits stands as the constant `false`.
fn is_stand_in(classifier: &Classifier) -> bool {
    matches!(classifier, Classifier::Constant(false))
}

/// Takes the fit that most shares belong to for the one that is meant.
fn require_one_fit(parts: &[Part]) -> Result<()> {
    let mut sizes = HashMap::new();
    (parts.iter()).for_each(|part| *sizes.entry(part.marks()).or_insert(0) += 1);
    let Some(meant) = parts.iter().rev().max_by_key(|part| sizes[&part.marks()]) else {
        return refuse("none is given".into());
    };
    let Some(foreign) = parts.iter().find(|part| part.marks() != meant.marks()) else {
        return Ok(());
    };
    let (found, wanted) = (foreign.marks(), meant.marks());
    let difference = match () {
        () if found.0 != wanted.0 => "another number of shares",
        () if found.1 != wanted.1 => "other data",
        () => "another method, other settings, or another model that it adds to",
    };
    let (foreign, meant) = (&foreign.share, &meant.share);
    refuse(format!(
        "{foreign} is not of the same fit as {meant}: it has {difference}"
    ))
}

fn require_each_once(parts: &[Part]) -> Result<()> {
    let (count, mut given) = (parts[0].share.record.count, HashMap::new());
    for Part { share, .. } in parts {
        if let Some(first) = given.insert(share.record.number % count, share) {
            return refuse(format!("{share} repeats {first}"));
        }
    }
    let name = |index| match index {
        0 => format!("0/{count} (or {count}/{count})"),
        _ => format!("{index}/{count}"),
    };
    let missing = (0..count).filter(|index| !given.contains_key(index));
    let names = Vec::from_iter(missing.take(MOST_NAMED).map(name)).join(", ");
    match count - given.len() {
        0 => Ok(()),
        1 => refuse(format!("share {names} is missing; fit it again")),
        all @ ..=MOST_NAMED => refuse(format!("{all} shares are missing: {names}")),
        all => refuse(format!("{all} shares are missing, first {names}")),
    }
}

/// Each share has its own copy of the kernel links' one map.
fn drop_repeated_maps(classifiers: &mut [Classifier]) {
    let mut latest = None;
    for classifier in classifiers {
        if let Classifier::NonLinear(NonLinear::Kernel(map @ Some(_), _), _) = classifier {
            let bytes = postcard::to_stdvec(map).ok();
            if replace(&mut latest, bytes) == latest {
                *map = None;
            }
        }
    }
}

fn refuse(cause: String) -> Result<()> {
    Err(Error::Shares { cause })
}
