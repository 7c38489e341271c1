//! What a model remembers of its training data: the shape and names, how its features were selected, and
//! their means and outlier fences.

use std::ops::Range;
use std::sync::Arc;

use super::align::align;
use super::matrix::{LONE_TEXT, map_cells};
use super::{
    AsFeatures, Column, Columns, Features, GroupNames, ModelColumns, Occurring, Recipe, Recorded,
    Taxonomy, split_number,
};
use crate::error::{Error, Named, Result, require_count};

/// The sizes, names and column coding of training data, which a model keeps.
#[derive(Clone, Debug, Eq)]
pub struct Schema {
    pub(crate) nfeatures: usize,
    pub(crate) nlabels: usize,
    pub(crate) columns: Option<Arc<Columns>>,
    pub(crate) label_names: Option<Arc<[String]>>,
    pub(crate) taxonomy: Option<Arc<Taxonomy>>,
    pub(crate) id_column: Option<Arc<str>>,
    /// Set by a model whose links all take missing features.
    pub(crate) admits_missing: bool,
    /// What the model, or any model of this data, holds against `min_support`.
    pub(crate) exposure: Option<Exposure>,
    pub(crate) profile: Option<Arc<Profile>>,
    /// Set by a model that selects features.
    pub(crate) selection: Option<Arc<Selection>>,
    /// How the model was fitted. It is empty in a model of format 1 or 2.
    pub(crate) recipe: Arc<Recipe>,
    /// The groups of the training rows.
    pub(crate) groups: Option<GroupNames>,
    /// For narrowed data, the caller's columns and which of them these features are.
    pub(super) narrowed_from: Option<(Option<Arc<Columns>>, Arc<Occurring>)>,
}

/// Schemas are equal if their sizes, columns and label names are.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        (self.nfeatures, self.nlabels) == (other.nfeatures, other.nlabels)
            && self.columns == other.columns
            && self.label_names == other.label_names
    }
}

impl Schema {
    pub(crate) fn new(
        (nfeatures, columns): (usize, Option<Arc<Columns>>),
        (nlabels, label_names): (usize, Option<Arc<[String]>>),
    ) -> Self {
        Self {
            nfeatures,
            nlabels,
            columns,
            label_names,
            taxonomy: None,
            id_column: None,
            admits_missing: false,
            exposure: None,
            profile: None,
            selection: None,
            recipe: Arc::default(),
            groups: None,
            narrowed_from: None,
        }
    }

    /// A copy for a model that may have this `exposure` besides the data's.
    pub(crate) fn exposing(&self, exposure: Option<Exposure>) -> Self {
        Self {
            exposure: self.exposure.clone().or(exposure),
            ..self.clone()
        }
    }

    pub(crate) fn record(&mut self, path: &str, value: &impl Recorded) {
        Arc::make_mut(&mut self.recipe).set(path, value);
    }

    /// Whether a column is text that has been vectorised.
    pub(crate) fn has_terms(&self) -> bool {
        self.columns.as_deref().is_some_and(Columns::has_terms)
    }

    /// The features of each text column's embedding.
    pub(crate) fn embeddings(&self) -> Vec<Range<usize>> {
        let embeddings = self.columns.iter().flat_map(|all| all.embeddings());
        embeddings.map(|it| it.1).collect()
    }

    /// The features of each vector that the user made.
    pub(crate) fn vectors(&self) -> &[Range<usize>] {
        self.profile.as_ref().map_or(&[], |it| &it.vectors)
    }

    /// What the names of a vector's features share.
    pub(crate) fn vector_name(&self, features: &Range<usize>) -> String {
        let name = |at: usize| self.feature(at).name.unwrap_or_else(|| at.to_string());
        let first = name(features.start);
        match split_number(&first).and_then(|it| it.0.strip_suffix('.')) {
            Some(stem) => stem.into(),
            None => format!("{first} to {}", name(features.end - 1)),
        }
    }

    /// Filling in a whole vector would give an answer that looks sound, from a part of the evidence.
    fn require_vectors(&self, x: &Features<'_>) -> Result<()> {
        if self.vectors().is_empty() || x.are_for_training() {
            return Ok(());
        }
        for row in 0..x.nrows() {
            for (feature, _) in x.row(row).filter(|cell| cell.1.is_nan()) {
                if let Some(vector) = self.vectors().iter().find(|it| it.contains(&feature)) {
                    let (row, name) = (x.origin(row), self.vector_name(vector));
                    return Err(Error::MissingVector { row, name });
                }
            }
        }
        Ok(())
    }

    /// The number of features. In a model, each term of a text column is one.
    pub fn nfeatures(&self) -> usize {
        self.nfeatures
    }

    /// The number of labels.
    pub fn nlabels(&self) -> usize {
        self.nlabels
    }

    /// One name per feature, if they are named.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.columns.as_deref().map(Columns::feature_names)
    }

    /// The source columns that the features code, if they are named.
    pub fn columns(&self) -> Option<&[Column]> {
        self.columns.as_deref().map(Columns::list)
    }

    /// One name per label, if they are named.
    pub fn label_names(&self) -> Option<&[String]> {
        self.label_names.as_deref()
    }

    /// A feature's index with its name, which prints as whichever is known.
    pub fn feature(&self, index: usize) -> Named {
        let declared = self.declared_feature(index).unwrap_or(index);
        Columns::feature(self.declared_columns(), declared)
    }

    /// A label's index with its name, which prints as whichever is known.
    pub fn label(&self, index: usize) -> Named {
        Named::among(self.label_names(), index)
    }

    /// The labels that `label` implies directly, by the [hierarchy](crate::MultiLabelData::with_hierarchy). There are none if it is out of range.
    pub fn parents_of(&self, label: usize) -> &[usize] {
        let taxonomy = self.taxonomy.as_ref().filter(|_| label < self.nlabels);
        taxonomy.map_or(&[], |it| it.parents(label))
    }

    /// The [groups](crate::MultiLabelData::with_exclusive) of labels of which a row has at most one.
    pub fn exclusive_groups(&self) -> &[Vec<usize>] {
        self.taxonomy.as_ref().map_or(&[], |it| it.groups())
    }

    /// The index of the label that has this name, which is its column in a model's outputs.
    ///
    /// # Errors
    /// If no label has it.
    pub fn label_index(&self, name: &str) -> Result<usize> {
        let mut names = self.label_names().unwrap_or_default().iter();
        (names.position(|known| known == name))
            .ok_or_else(|| Error::MissingColumn { name: name.into() })
    }

    /// The caller's number of features, even if the data has been narrowed.
    pub(crate) fn declared_features(&self) -> usize {
        (self.narrowed_from.as_ref()).map_or(self.nfeatures, |(_, occurring)| occurring.width())
    }

    /// The caller's columns, even if the data has been narrowed.
    pub(crate) fn declared_columns(&self) -> Option<&Columns> {
        let narrowed = self.narrowed_from.as_ref();
        narrowed.map_or(&self.columns, |it| &it.0).as_deref()
    }

    /// The caller's number for one of these features. `None` for narrowed data's column of zeros.
    pub(crate) fn declared_feature(&self, index: usize) -> Option<usize> {
        (self.narrowed_from.as_ref()).map_or(Some(index), |(_, occurring)| occurring.widen(index))
    }

    /// The index here of one of the caller's features. `None` if narrowing left it out.
    pub(crate) fn narrowed_feature(&self, declared: usize) -> Option<usize> {
        (self.narrowed_from.as_ref()).map_or(Some(declared), |it| it.1.place(declared))
    }

    /// Checks new data and puts it in the training data's form. Every model starts with this.
    ///
    /// If both sides have names, columns are matched by name, categories by text in any case, number or
    /// truth, and extra columns are dropped. A new category counts as a rare one if those were pooled, and
    /// else as missing. Text is vectorised. Without names, features are matched by position.
    ///
    /// # Errors
    /// If a column or a row's vector is missing, a column has another unit, the width is wrong, or a value is NaN or infinite. NaN passes if this
    /// is the schema of a model whose links all [take missing features](crate::BinaryModel::takes_missing_features).
    pub fn admit<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        self.admit_features(self.features_of(x)?)
    }

    pub(crate) fn admit_features<'a>(&self, x: Features<'a>) -> Result<Features<'a>> {
        let features = self.conform_features(x)?;
        features.require_usable(self.admits_missing)?;
        Ok(features)
    }

    /// [`Self::admit`] for a pipeline, whose steps may fill in missing values.
    pub(crate) fn conform<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        self.conform_features(self.features_of(x)?)
    }

    fn conform_features<'a>(&self, x: Features<'a>) -> Result<Features<'a>> {
        let features = self.coded(x)?;
        self.require_vectors(&features)?;
        Ok(self.fenced(features))
    }

    /// The features as they are given, except that a table is coded by these columns.
    pub(crate) fn features_of<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        x.features_like(ModelColumns(self.columns.as_ref()))
    }

    /// Replaces the outliers as the fit did, if it fenced them.
    pub(crate) fn fenced<'a>(&self, features: Features<'a>) -> Features<'a> {
        match &self.profile {
            Some(profile) => profile.fenced(features),
            None => features,
        }
    }

    fn coded<'a>(&self, features: Features<'a>) -> Result<Features<'a>> {
        if let (Some(wanted), Some(given)) = (&self.columns, features.coding())
            && wanted != given
        {
            if !(wanted.has_terms() && features.has_text()) {
                return align(&features, given, wanted);
            }
            let is_lone = wanted.list().len() == 1 && *given == *LONE_TEXT;
            return match is_lone || given == wanted.raw() {
                true => features.coded(wanted),
                false => align(&features, given, wanted.raw())?.coded(wanted),
            };
        }
        require_count("features", self.nfeatures, features.ncols())?;
        Ok(features)
    }
}

/// What a fitted part holds although too few rows share it. Such a model predicts, but is not written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exposure {
    pub(super) holds: Arc<str>,
    pub(super) min_support: usize,
    /// Whether it lies in the training set, as a rare category does. A report then shows it too.
    pub(crate) is_of_data: bool,
}

#[cfg(any(feature = "persist", feature = "plot"))]
impl Exposure {
    pub(crate) fn refusal(&self) -> Error {
        Error::PrivateData {
            holds: self.holds.to_string(),
            min_support: self.min_support,
        }
    }
}

/// How a model's features were selected, so that odds ratios can allow for that.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Selection {
    /// The features that the user put in, ascending. They were not selected.
    pub(crate) kept: Vec<usize>,
    /// Those that the user left out, ascending.
    pub(crate) barred: Vec<usize>,
    pub(crate) selector: Selector,
}

impl Selection {
    /// What is assumed of a model that has no record of its selection.
    pub(crate) fn unknown() -> Self {
        Self {
            kept: Vec::new(),
            barred: Vec::new(),
            selector: Selector::Ranked,
        }
    }
}

/// No number in it is NaN.
impl Eq for Selection {}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Selector {
    /// Each link took the features that passed its penalty.
    Lasso,
    /// The short list, on the evidence of all the labels. The sets share no feature.
    Pooled(Vec<Listing>),
    /// Features competed for a place, as under a budget. Any unknown method counts as this.
    Ranked,
}

/// Features that entered the short list as one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listing {
    /// Ascending.
    pub(crate) features: Vec<usize>,
    /// The log Bayes factor that they needed.
    pub(crate) threshold: f64,
}

/// The features' usual values: their means, where their outliers begin, and which of them are vectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Profile {
    /// The training means that are not 0, ascending by feature. Explanations measure from them.
    pub(crate) means: Vec<(usize, f64)>,
    /// Ascending by feature.
    pub(crate) fences: Vec<Fence>,
    /// The features of each vector that the user made, ascending. A row to predict must have them.
    pub(crate) vectors: Vec<Range<usize>>,
}

/// No number in it is NaN.
impl Eq for Profile {}

/// The limits of a feature that had outliers in training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fence {
    pub(crate) feature: usize,
    /// The lower and the upper limit.
    pub(crate) limits: [f64; 2],
    /// What a value beyond each becomes. Both are within the limits, so fencing twice changes nothing.
    pub(crate) stand_ins: [f64; 2],
}

impl Fence {
    /// An infinity is left for the model to refuse.
    fn stand_in(&self, value: f64) -> Option<f64> {
        let is_beyond = value.is_finite() && (value < self.limits[0] || value > self.limits[1]);
        is_beyond.then(|| self.stand_ins[usize::from(value > self.limits[1])])
    }
}

impl Profile {
    /// `x`, with a stand-in for each cell that is beyond its feature's fence.
    pub(super) fn fenced<'a>(&self, x: Features<'a>) -> Features<'a> {
        if self.fences.is_empty() {
            return x;
        }
        let stand_in = |feature: usize, value: f64| {
            let at = self.fences.binary_search_by_key(&feature, |it| it.feature);
            self.fences[at.ok()?].stand_in(value)
        };
        let without_zero = self.fences.iter().filter(|it| it.stand_in(0.0).is_some());
        let filled = Vec::from_iter(without_zero.map(|fence| fence.feature));
        let has_outlier = |row| x.row(row).any(|(at, value)| stand_in(at, value).is_some());
        if filled.is_empty() && !(0..x.nrows()).any(has_outlier) {
            return x;
        }
        let fence = |at, value| stand_in(at, value).unwrap_or(value);
        map_cells(&x, &filled, fence).described_as(&x)
    }

    /// For a model whose parts have their own fences.
    pub(crate) fn without_fences(&self) -> Arc<Self> {
        Arc::new(Self {
            fences: Vec::new(),
            ..self.clone()
        })
    }
}
