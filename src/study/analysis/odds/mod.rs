//! Odds ratios that allow for the selection of their features, and q-values. This file decides which features get
//! ratios, and what those are corrected for.

mod q_values;
mod ratios;
mod refit;
mod selective;

use q_values::Tests;
use refit::{Correction, Refit};
use selective::PooledEvidence;

use super::stand_ins::{self, MOST_INPUTS};
use super::study::{Study, rare_features};
use crate::data::{AsTrainingSet, Control, Selector};
use crate::error::{Error, Result};
use crate::model::MultiLabelModel;
use crate::numeric::sorted_set;
use crate::parallel;
use crate::study::selection::short_list::{Design, search};

#[cfg(feature = "plot")]
pub(crate) use q_values::FINDING;
pub(crate) use ratios::Source;
#[cfg(feature = "plot")]
pub(crate) use ratios::significant;
pub use ratios::{LabelOdds, OddsRatio, OddsRatios};

/// Among more candidates, a feature is selected by the far tail of its statistic, where that is not normal.
const MOST_CANDIDATES: usize = 5000;
/// Of features and labels. With more, a short list takes too long to be found in passing.
const MOST_PAIRS: usize = 200_000;

impl OddsRatios {
    /// Refits `model`'s labels on `data`, which it was trained on.
    ///
    /// # Errors
    /// If the data lacks the model's features or labels, or the observer cancels.
    pub fn new(model: &dyn MultiLabelModel, data: &dyn AsTrainingSet) -> Result<Self> {
        Self::params().estimate(model, data)
    }

    /// The default options.
    pub fn params() -> OddsParams {
        OddsParams::default()
    }
}

/// The options of [`OddsRatios`].
///
/// | Parameter | Default |
/// |---|---|
/// | [`adjust_for`](Self::adjust_for) | no other label |
/// | [`held_out`](Self::held_out) | false |
///
/// ```
/// use linfa_multilabel::{analysis::OddsRatios, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let model = presets::short_list().fit(&data)?;
/// let odds = OddsRatios::params().adjust_for(["y1"]).estimate(&model, &data)?;
/// assert_eq!((odds.labels[0].parents.len(), odds.labels[1].parents.len()), (0, 1));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct OddsParams {
    adjust_for: Vec<String>,
    held_out: bool,
}

impl OddsParams {
    /// Adjusts every other label's ratios and q-values for these labels, in the rows where they are known. Labels
    /// without names go by their index, as `"0"`.
    pub fn adjust_for(mut self, labels: impl IntoIterator<Item = impl ToString>) -> Self {
        self.adjust_for
            .extend(labels.into_iter().map(|it| it.to_string()));
        self
    }

    /// Declares that the model saw none of the rows that it will be given. Its ratios then need no correction, and can be
    /// given however many features it chose among.
    pub fn held_out(mut self, held_out: bool) -> Self {
        self.held_out = held_out;
        self
    }

    /// Refits `model`'s labels on `data`.
    ///
    /// # Errors
    /// If the data lacks the model's features or labels, the model lacks a label to adjust for, or the observer cancels.
    pub fn estimate(
        &self,
        model: &dyn MultiLabelModel,
        data: &dyn AsTrainingSet,
    ) -> Result<OddsRatios> {
        let mut odds = self.estimate_in(&Study::new(model, data)?)?;
        if !odds.listed.is_empty() && odds.source != Source::ShortList {
            odds.warnings = rare_features(model, data)?;
        }
        Ok(odds)
    }

    pub(crate) fn estimate_in(&self, study: &Study<'_>) -> Result<OddsRatios> {
        let mut parents = Vec::new();
        for name in &self.adjust_for {
            parents.push(match (study.schema.label_names(), name.parse()) {
                (None, Ok(index)) if index < study.schema.nlabels() => index,
                _ => study.schema.label_index(name)?,
            });
        }
        let none = |reason: String| Ok(OddsRatios::none(study, vec![reason]));
        let nfeatures = study.data.nfeatures();
        let are_terms = study.schema.has_terms();
        let mut control = study.control();
        let mut candidates = nfeatures - study.selection.barred.len();
        if are_terms || candidates > MOST_CANDIDATES {
            if !self.held_out || study.selected.len() > MOST_CANDIDATES {
                let what = if are_terms { "terms" } else { "features" };
                return none(format!(
                    "There are no odds ratios, since no valid interval can be given for a choice among {candidates} {what}. \
                     Select a few on some rows, and estimate their ratios on others, with `held_out`."
                ));
            }
            let unselected = (0..nfeatures).filter(|it| study.selected.binary_search(it).is_err());
            control = Control::new(&study.selection.kept, &Vec::from_iter(unselected));
            candidates = study.selected.len();
        }
        if !study.is_short_list() && candidates * study.data.nlabels() > MOST_PAIRS {
            return none(format!(
                "There are no odds ratios, since for over {MOST_PAIRS} pairs of a feature and a label they need a model from the short list."
            ));
        }
        let design = Design::new(&study.data, &control);
        match self.estimate_on(study, &design, &sorted_set(parents)) {
            Err(it @ Error::LimitExceeded { .. }) => {
                none(format!("There are no odds ratios: {it}."))
            }
            outcome => outcome,
        }
    }

    fn estimate_on(
        &self,
        study: &Study<'_>,
        design: &Design<'_>,
        parents: &[usize],
    ) -> Result<OddsRatios> {
        let usable = Vec::from_iter(design.usable_features());
        let is_usable = |feature: &usize| usable.binary_search(feature).is_ok();
        let among_usable = |all: &[usize]| Vec::from_iter(all.iter().copied().filter(is_usable));
        let mut features =
            Vec::from_iter((0..study.data.nlabels()).map(|it| study.features_of(it)));
        let (list, listings) = match &study.selection.selector {
            Selector::Pooled(listings) => (among_usable(&study.selected), listings.clone()),
            _ => search(design, &[])?,
        };
        let is_short_list = study.is_short_list();
        let reads_all = |&label: &usize| among_usable(&features[label]) == usable;
        let source = if !is_short_list && is_overloaded(design, &features) {
            features.fill(list.clone());
            Source::ShortList
        } else if self.held_out || (!is_short_list && design.labels.iter().all(reads_all)) {
            Source::Unselected
        } else {
            Source::Selected
        };
        let is_short = list.len() <= MOST_INPUTS;
        let correction = match (source, &study.selection.selector) {
            (Source::Unselected, _) => Correction::None,
            (Source::ShortList, _) | (_, Selector::Pooled(_)) if is_short => {
                Correction::Pooled(PooledEvidence::new(design, &list, &listings)?)
            }
            (_, Selector::Lasso) => Correction::Lasso,
            _ => Correction::Ranked,
        };
        let listed = sorted_set(features.concat());
        let usable_listed = among_usable(&listed);
        let adjusting = adjusting(study, &list, &usable_listed);
        let tests = is_short
            .then(|| Tests::run(study, design, &adjusting, parents))
            .transpose()?;
        let stand_ins = match source {
            Source::Unselected => Vec::new(),
            _ => stand_ins::find(study, design, &usable_listed)?,
        };
        let refit = Refit {
            stand_ins: &stand_ins,
            tests: tests.as_ref(),
            correction: &correction,
            study,
            design,
            parents,
        };
        let mut odds = OddsRatios::none(study, Vec::new());
        odds.labels = parallel::try_map(features.len(), |at| refit.label(at, &features[at]))?;
        odds.listed = listed.iter().map(|&it| study.name(it)).collect();
        (odds.stand_ins, odds.source) = (stand_ins, source);
        if source == Source::ShortList {
            let note = "The model has too many features for its events, so these are the ratios of a short list.";
            odds.notes.push(note.into());
        }
        match tests {
            Some(tests) => {
                odds.tested = tests.features.iter().map(|&it| study.name(it)).collect();
                odds.q_values = tests.q_values;
            }
            None => odds.notes.push(format!(
                "There are no q-values, since each test would have to adjust for over {MOST_INPUTS} features."
            )),
        }
        Ok(odds)
    }
}

/// Whether most labels have so many `features` that their regressions would have no valid intervals.
fn is_overloaded(design: &Design<'_>, features: &[Vec<usize>]) -> bool {
    /// Firth's regression copes with this many, however few the events.
    const FEW: usize = 20;
    const EVENTS_PER_INPUT: usize = 2;
    let is_overloaded = |&&label: &&usize| {
        let (rows, events) = LabelOdds::counts(design.data, label);
        let bearable = events.min(rows - events) / EVENTS_PER_INPUT;
        features[label].len() > bearable.clamp(FEW, MOST_INPUTS)
    };
    2 * design.labels.iter().filter(is_overloaded).count() > design.labels.len()
}

/// What the tests adjust for: the short `list`, and every column that is `listed` whole, so that a level's test and its
/// ratio have the same reference.
fn adjusting(study: &Study<'_>, list: &[usize], listed: &[usize]) -> Vec<usize> {
    let references = study.references(listed);
    let mut levels = listed.to_vec();
    levels.retain(|&level| references.iter().any(|&it| study.are_siblings(level, it)));
    let mut features = sorted_set([list, &levels].concat());
    if features.len() > MOST_INPUTS {
        features = list.to_vec();
    }
    let references = study.references(&features);
    features.retain(|it| !references.contains(it));
    features
}
