//! What a model remembers of its training data's shape and names.

use std::sync::Arc;

use super::texts::LONE_TEXT;
use super::{
    AsFeatures, Column, Columns, Features, GroupNames, Occurring, Profile, Selection, align::align,
};
use crate::error::{Error, Named, Result, require_count};

/// The sizes, names and column coding of training data, which a model keeps.
#[derive(Clone, Debug, Eq)]
pub struct Schema {
    pub(crate) nfeatures: usize,
    pub(crate) nlabels: usize,
    pub(crate) columns: Option<Arc<Columns>>,
    pub(crate) label_names: Option<Arc<[String]>>,
    /// Schemas are equal whatever it is.
    pub(crate) id_column: Option<Arc<str>>,
    /// Set by a model whose links all take missing features. Schemas are equal whatever it is.
    pub(crate) admits_missing: bool,
    /// What the model, or any model of this data, holds against `min_support`. Schemas are equal whatever it is.
    pub(crate) exposure: Option<Exposure>,
    /// Schemas are equal whatever it is.
    pub(crate) profile: Option<Arc<Profile>>,
    /// Set by a model that selects features. Schemas are equal whatever it is.
    pub(crate) selection: Option<Arc<Selection>>,
    /// Those of the training rows. Schemas are equal whatever they are.
    pub(crate) groups: Option<GroupNames>,
    /// For narrowed data, the caller's columns and which of them these features are.
    pub(super) narrowed_from: Option<(Option<Arc<Columns>>, Arc<Occurring>)>,
}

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
            id_column: None,
            admits_missing: false,
            exposure: None,
            profile: None,
            selection: None,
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

    /// Whether a column is text that has been vectorised.
    pub(crate) fn has_terms(&self) -> bool {
        self.columns
            .as_ref()
            .is_some_and(|columns| columns.has_terms())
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
        let Some((columns, occurring)) = &self.narrowed_from else {
            return Columns::feature(self.columns.as_deref(), index);
        };
        Columns::feature(columns.as_deref(), occurring.widen(index).unwrap_or(index))
    }

    /// A label's index with its name, which prints as whichever is known.
    pub fn label(&self, index: usize) -> Named {
        Named::among(self.label_names(), index)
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

    /// Checks new data and puts it in the training data's form. Every model starts with this.
    ///
    /// If both sides have names, columns are matched by name, categories by text in any case, number or
    /// truth, and extra columns are dropped. A new category counts as a rare one if those were pooled, and
    /// else as missing. Text is vectorised. Without names, features are matched by position.
    ///
    /// # Errors
    /// If a column is missing or has another unit, the width is wrong, or a value is NaN or infinite. NaN passes if this
    /// is the schema of a model whose links all [take missing features](crate::BinaryModel::takes_missing_features).
    pub fn admit<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        let features = self.conform(x)?;
        features.require_usable(self.admits_missing)?;
        Ok(features)
    }

    /// [`Self::admit`] for a pipeline, whose steps may fill in missing values.
    pub(crate) fn conform<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        Ok(self.fenced(self.coded(x.as_features()?)?))
    }

    /// Deals with the outliers as the fit did, if it did.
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
