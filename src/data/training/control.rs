//! A user's constraints on feature selection, and finding the features that they name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::TrainingSet;
use crate::data::{Column, Columns, Schema, Selection, Selector};
use crate::error::{Error, Result, quoted, require_within};
use crate::numeric::{sort_by, sorted_set};

/// The work on a block grows as the cube of its size.
const LARGEST_BLOCK: usize = 500;

/// Steers the selection of a [`ShortList`](crate::ShortList), or of an
/// [`ElasticNet`](crate::ElasticNet) as in CCnet.
///
/// A name is a feature's, or a categorical column's for all its levels. Features without names go
/// by their index, as `"0"`. A name that the data lacks is an error when the model is fitted. If a
/// feature is given two factors, the later holds.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`keep`](Self::keep) | no feature | |
/// | [`penalty_factor`](Self::penalty_factor) | 1 | from 0 to infinity |
/// | [`levels_together`](Self::levels_together) | off | |
/// | [`together`](Self::together) | each feature alone | up to 500 in a set |
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).signal(2.0).generate()?;
/// let control = FeatureControl::new().keep(["x50"]).penalty_factor("x2", f64::INFINITY);
///
/// let short = presets::short_list().control(control.clone()).fit(&data)?;
/// assert_eq!(short.selected_features(), [0, 2, 49]);
/// let ccnet = presets::ccnet().learner(ElasticNet::new().control(control)).fit(&data)?;
/// assert!(ccnet.selected_features().contains(&49));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct FeatureControl {
    factors: Vec<(String, f64)>,
    blocks: Vec<Vec<String>>,
    levels_together: bool,
}

recorded!(FeatureControl {
    factors,
    blocks,
    levels_together
});

impl FeatureControl {
    /// Treats all features alike.
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts these features in every link, unpenalised, as one adjusts for age and sex.
    pub fn keep(self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        (names.into_iter()).fold(self, |control, name| control.penalty_factor(name, 0.0))
    }

    /// Makes a feature harder to select, above 1, or easier. 0 keeps it, and infinity bars it.
    ///
    /// The elastic net multiplies its penalty by `factor`, as glmnet does, but does not rescale the
    /// factors. The short list asks for about `factor` times the evidence.
    #[doc(alias = "penalty.factor")]
    pub fn penalty_factor(mut self, name: impl ToString, factor: f64) -> Self {
        self.factors.push((name.to_string(), factor));
        self
    }

    /// Sets whether each categorical column's levels are selected [`together`](Self::together).
    /// Off by default.
    pub fn levels_together(mut self, together: bool) -> Self {
        self.levels_together = together;
        self
    }

    /// Selects all of these features or none, under the mean of their penalty factors. There may be
    /// up to 500. One that is kept or barred leaves the set.
    #[doc(alias = "group_lasso")]
    pub fn together(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        (self.blocks).push(names.into_iter().map(|name| name.to_string()).collect());
        self
    }

    pub(crate) fn is_neutral(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        for (name, factor) in &self.factors {
            if factor.is_nan() || *factor < 0.0 {
                let (value, expected) = (format!("{factor} for {}", quoted(name)), "0 or above");
                return Err(Error::invalid_parameter("penalty_factor", value, expected));
            }
        }
        Ok(())
    }

    /// Finds the named features in `data`.
    pub(crate) fn resolve(&self, data: &TrainingSet<'_>) -> Result<Control> {
        let mut control = Control::default();
        if self.is_neutral() {
            return Ok(control);
        }
        let finder = Finder::new(data);
        for (name, factor) in &self.factors {
            (control.factors).extend(finder.find(name)?.into_iter().map(|it| (it, *factor)));
        }
        let mut taken = HashSet::new();
        for names in self.blocks.iter().filter(|names| !names.is_empty()) {
            let mut members = Vec::new();
            for name in names {
                members.extend(finder.find(name)?);
            }
            if let Some(&twice) = members.iter().find(|&&member| !taken.insert(member)) {
                let feature = data.schema().feature(twice);
                let (name, expected) = ("a feature in `together`", "named only once");
                return Err(Error::invalid_parameter(name, feature, expected));
            }
            let is_column = finder.categorical().any(|(_, levels)| levels == members);
            control.add_block(&names[0], members, is_column)?;
        }
        for (name, mut levels) in finder.categorical().filter(|_| self.levels_together) {
            let count = levels.len();
            levels.retain(|level| !taken.contains(level));
            let is_whole = levels.len() == count;
            control.add_block(name, levels, is_whole)?;
        }
        Ok(control)
    }
}

/// A [`FeatureControl`] on the features of one data set.
#[derive(Default)]
pub(crate) struct Control {
    factors: HashMap<usize, f64>,
    /// They share no feature.
    pub(crate) blocks: Vec<Block>,
}

/// Two or more features that are selected together. None is kept or barred.
pub(crate) struct Block {
    /// Ascending.
    pub(crate) members: Vec<usize>,
    pub(crate) factor: f64,
    /// Whether they are all of a column's levels, so that one says nothing that the rest do not.
    pub(crate) sums_to_one: bool,
}

impl Control {
    pub(crate) fn new(kept: &[usize], barred: &[usize]) -> Self {
        let kept = kept.iter().map(|&feature| (feature, 0.0));
        let barred = barred.iter().map(|&feature| (feature, f64::INFINITY));
        Self {
            factors: kept.chain(barred).collect(),
            blocks: Vec::new(),
        }
    }

    /// The record of a selection under this control.
    pub(crate) fn selection(&self, selector: Selector) -> Arc<Selection> {
        let with_factor = |wanted: f64| {
            let features = self.factors.iter().filter(|it| *it.1 == wanted);
            sorted_set(features.map(|it| *it.0).collect())
        };
        Arc::new(Selection {
            kept: with_factor(0.0),
            barred: with_factor(f64::INFINITY),
            selector,
        })
    }

    pub(crate) fn factor(&self, feature: usize) -> f64 {
        self.factors.get(&feature).copied().unwrap_or(1.0)
    }

    pub(crate) fn is_kept(&self, feature: usize) -> bool {
        self.factor(feature) == 0.0
    }

    pub(crate) fn is_barred(&self, feature: usize) -> bool {
        self.factor(feature).is_infinite()
    }

    fn add_block(&mut self, name: &str, mut members: Vec<usize>, is_column: bool) -> Result<()> {
        let count = members.len();
        members.retain(|&member| !self.is_kept(member) && !self.is_barred(member));
        sort_by(&mut members, usize::cmp);
        let what = &format!("the number of features selected with {}", quoted(name));
        let instead = "merge some of them, or select them one by one";
        require_within(what, members.len() as u64, LARGEST_BLOCK as u64, instead)?;
        if members.len() > 1 {
            let share = |&member: &usize| self.factor(member) / members.len() as f64;
            self.blocks.push(Block {
                factor: members.iter().map(share).sum(),
                sums_to_one: is_column && members.len() == count,
                members,
            });
        }
        Ok(())
    }
}

/// Looks up a feature or a categorical column in training data, which may have been narrowed, or
/// have passed a pipeline's steps.
pub(crate) struct Finder<'a> {
    schema: &'a Schema,
    by_name: HashMap<&'a str, usize>,
    /// The caller's one-hot columns.
    categorical: Vec<&'a Column>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(data: &'a TrainingSet<'_>) -> Self {
        let schema = data.schema();
        let is_listed = |columns: &&Columns| columns.first_number().is_none();
        let names = (schema.declared_columns().filter(is_listed)).map(Columns::feature_names);
        let sources = (data.source_columns.as_deref().filter(is_listed)).map(Columns::list);
        Self {
            schema,
            by_name: (names.into_iter().flatten().map(String::as_str).zip(0..)).collect(),
            categorical: (sources.into_iter().flatten())
                .filter(|column| column.one_hot().is_some())
                .collect(),
        }
    }

    /// The features of that name, less those that narrowing left out.
    pub(crate) fn find(&self, name: &str) -> Result<Vec<usize>> {
        let number = |digits: &str| digits.parse::<usize>().ok();
        let alone = match self.schema.declared_columns().map(Columns::first_number) {
            None => number(name),
            Some(None) => self.by_name.get(name).copied(),
            Some(Some(first)) => (name.strip_prefix('#').and_then(number))
                .and_then(|number| number.checked_sub(first)),
        };
        if let Some(feature) = alone.filter(|&feature| feature < self.schema.declared_features()) {
            return Ok(self.schema.narrowed_feature(feature).into_iter().collect());
        }
        let column = self.categorical.iter().find(|it| it.name() == name);
        let levels = column.map(|column| self.levels(column));
        levels.ok_or_else(|| Error::MissingColumn { name: name.into() })
    }

    /// Each one-hot column's name and features.
    pub(crate) fn categorical(&self) -> impl Iterator<Item = (&'a str, Vec<usize>)> {
        (self.categorical.iter()).map(|column| (column.name(), self.levels(column)))
    }

    fn levels(&self, column: &Column) -> Vec<usize> {
        let feature = |level| self.by_name.get(&*format!("{}={level}", column.name()));
        let features = column.one_hot().into_iter().flatten().filter_map(feature);
        features
            .filter_map(|&it| self.schema.narrowed_feature(it))
            .collect()
    }
}
