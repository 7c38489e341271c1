//! Unselected features that would have served about as well as a selected one.

use std::fmt::{self, Display};

use super::report::{plain_list, plain_name};
use super::study::Study;
use crate::data::AsTrainingSet;
use crate::error::{Named, Result};
use crate::model::{Innermost, MultiLabelModel};
use crate::numeric::{sort_by, sort_by_value};
use crate::study::selection::short_list::{Design, Links};

/// The least correlation of a stand-in with its feature.
const CLOSE: f64 = 0.5;
/// The Bayes factor from which the data tells a feature from its rival.
const DECISIVE: f64 = 20.0;
/// A longer list is no table to read, and its regressions are slow and fragile.
pub(super) const MOST_INPUTS: usize = 200;

/// A selected feature, and the features that the data cannot tell from it. It prints as `bmi (or weight, waist)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StandIns {
    /// The selected feature.
    pub feature: Named,
    /// Each with its correlation with the feature, the closest first. There may be none.
    pub others: Vec<(Named, f64)>,
}

/// Each feature that `model` selects, with its stand-ins: the unselected features whose correlation with it is at
/// least 0.5, and to which the labels together prefer it by a Bayes factor of under 20.
///
/// `data` is what the model was trained on. Only the short list, the elastic net and a feature budget have stand-ins, and only if
/// they select at most 200 features. A kept feature has none.
///
/// ```
/// use linfa_multilabel::ndarray::{Axis, concatenate, s};
/// use linfa_multilabel::{analysis::stand_ins, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let x = data.records().to_dense();
/// let data = MultiLabelData::new(concatenate![Axis(1), x, x.slice(s![.., ..1])], data.targets()?)?;
/// let list = stand_ins(&presets::short_list().fit(&data)?, &data)?;
/// assert_eq!(list[0].to_string(), "feature 0 (or feature 50)");
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the data lacks the model's features or labels.
pub fn stand_ins(model: &dyn MultiLabelModel, data: &dyn AsTrainingSet) -> Result<Vec<StandIns>> {
    let mut found = Vec::new();
    if Innermost::of(model).model.schema().selection.is_some() {
        let study = Study::new(model, data)?;
        let control = study.control();
        found = find(&study, &Design::new(&study.data, &control), &study.selected)?;
    }
    let entry = |feature: usize| {
        let known = found.iter().find(|it| it.feature.index == feature).cloned();
        known.unwrap_or_else(|| StandIns {
            feature: model.schema().feature(feature),
            others: Vec::new(),
        })
    };
    Ok(model.selected_features().into_iter().map(entry).collect())
}

/// For those of `list` that have any.
pub(super) fn find(
    study: &Study<'_>,
    design: &Design<'_>,
    list: &[usize],
) -> Result<Vec<StandIns>> {
    let list = Vec::from_iter(list.iter().copied().filter(|&it| design.varies(it)));
    if list.len() > MOST_INPUTS {
        return Ok(Vec::new());
    }
    let is_unlisted = |feature: &usize| list.binary_search(feature).is_err();
    let unlisted = Vec::from_iter(design.usable_features().filter(is_unlisted));
    let (links, mut found) = (Links::new(design, &list)?, Vec::new());
    for &feature in list.iter().filter(|&&it| !design.control.is_kept(it)) {
        let mut close =
            Vec::from_iter(unlisted.iter().zip(design.correlations(feature, &unlisted)));
        close.retain(|it| it.1.abs() >= CLOSE && !study.are_siblings(*it.0, feature));
        if close.is_empty() {
            continue;
        }
        let rest = Vec::from_iter(list.iter().copied().filter(|&it| it != feature));
        let rivals = [&feature].into_iter().chain(close.iter().map(|it| it.0));
        let rivals = Vec::from_iter(rivals.map(std::slice::from_ref));
        // Each feature starts from the whole list's fit, so their order changes nothing.
        let evidence = links.clone().weigh(&rest, &[], &rivals)?;
        let mut others = Vec::new();
        for (&(other, correlation), own) in close.iter().zip(&evidence[1..]) {
            if evidence[0] - own < DECISIVE.ln() {
                others.push((study.name(*other), correlation));
            }
        }
        sort_by(&mut others, |a, b| a.0.name.cmp(&b.0.name));
        sort_by_value(&mut others, |it| -(it.1.abs() * 1e9).round());
        let feature = study.name(feature);
        found.extend((!others.is_empty()).then_some(StandIns { feature, others }));
    }
    Ok(found)
}

impl StandIns {
    /// The closest few, by name.
    pub(crate) fn names(&self) -> String {
        const MOST_NAMED: usize = 4;
        let names = self.others.iter().map(|it| plain_name(&it.0, "feature"));
        plain_list(&Vec::from_iter(names), MOST_NAMED)
    }
}

impl Display for StandIns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&plain_name(&self.feature, "feature"))?;
        match self.others.is_empty() {
            true => Ok(()),
            false => write!(f, " (or {})", self.names()),
        }
    }
}
