//! An owned data set, as a file gives it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use ndarray::Array2;

use super::coding::spelling::{Spellings, usual_spellings};
use super::sealed::Sealed;
use super::{
    AsFeatures, AsLabels, Encoder, FeatureMatrix, Features, LabelColumn, LabelStore, RowInfo,
    RowNames, Schema, Taxonomy, checked_label_names,
};
use crate::error::{Error, Result, require_at_least, require_count, require_index};
use crate::numeric::greatest;
use crate::warning::Warning;

pub(super) const DEFAULT_MIN_SUPPORT: usize = 5;

/// What the labels mean, by their names.
pub(crate) type Descriptions = Arc<HashMap<String, String>>;

/// An owned multi-label data set, with names, row weights, ids and groups. It needs no linfa.
///
/// A missing feature is NaN. An unknown label is `None` in an array of `Option`s: chains and binary
/// relevance train on the known cells, and metrics count only those.
///
/// ```
/// use linfa_multilabel::{MultiLabelData, MultiLabelModel, ndarray::array, presets};
///
/// let x = array![[-2.0], [-1.0], [1.0], [2.0]];
/// let y = array![[1, 0], [1, 0], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(x, &y)?
///     .with_feature_names(["pressure"])?
///     .with_label_names(["rain", "sun"])?;
/// let model = presets::cc().fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, data.targets()?);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultiLabelData {
    pub(crate) features: FeatureMatrix,
    pub(crate) labels: Arc<LabelStore>,
    pub(crate) label_names: Option<Arc<[String]>>,
    /// Whether the labels are whichever tags the rows list, so that any other tag is absent from every row.
    pub(crate) are_tags: bool,
    pub(crate) descriptions: Descriptions,
    pub(crate) taxonomy: Option<Arc<Taxonomy>>,
    pub(crate) rows: RowInfo,
    pub(crate) min_support: usize,
    pub(crate) warnings: Vec<Warning>,
}

impl MultiLabelData {
    /// Pairs dense or sparse features, or texts, with labels, a row of each per example.
    ///
    /// # Errors
    /// If the row counts differ, or a label is not 0 or 1.
    pub fn new(x: impl Into<FeatureMatrix>, y: &dyn AsLabels) -> Result<Self> {
        Self::of(x.into(), LabelStore::of(y, None)?)
    }

    pub(crate) fn of(features: FeatureMatrix, labels: Arc<LabelStore>) -> Result<Self> {
        require_count("label rows", features.nrows(), labels.nrows())?;
        Ok(Self {
            features,
            labels,
            label_names: None,
            are_tags: false,
            descriptions: Descriptions::default(),
            taxonomy: None,
            rows: RowInfo::default(),
            min_support: DEFAULT_MIN_SUPPORT,
            warnings: Vec::new(),
        })
    }

    /// Pairs features or texts with each row's list of tags. The labels are the tags, sorted.
    ///
    /// Tags that differ only in case or Unicode form are one label, under their commonest spelling. To keep
    /// such tags apart, use [`Self::new`] and [`Self::with_label_names`].
    ///
    /// ```
    /// use linfa_multilabel::{MultiLabelData, ndarray::array};
    ///
    /// let data = MultiLabelData::from_tags(["Sleet", "Fine"], [vec!["wet", "cold"], vec![]])?;
    /// assert_eq!(data.label_names().unwrap(), ["cold", "wet"]);
    /// assert_eq!(data.targets()?, array![[true, true], [false, false]]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the row counts differ.
    pub fn from_tags(
        x: impl Into<FeatureMatrix>,
        tags: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
    ) -> Result<Self> {
        let (mut rows_of, mut nrows) = (BTreeMap::<String, Vec<usize>>::new(), 0);
        for list in tags {
            for tag in list {
                let rows = rows_of.entry(tag.as_ref().into()).or_default();
                rows.extend((rows.last() != Some(&nrows)).then_some(nrows));
            }
            nrows += 1;
        }
        let counts = Vec::from_iter(rows_of.iter().map(|(tag, rows)| (&**tag, rows.len())));
        let mut merged = BTreeMap::<&str, Vec<usize>>::new();
        for (usual, rows) in usual_spellings(&counts).into_iter().zip(rows_of.values()) {
            merged.entry(counts[usual].0).or_default().extend(rows);
        }
        let column = |rows| LabelColumn::of_rows(rows, None);
        let names = Vec::from_iter(merged.keys().copied());
        let columns = merged.into_values().map(column).collect();
        let mut data = Self::of(x.into(), LabelStore::new(nrows, columns))?;
        data.are_tags = true;
        data.with_label_names(names)
    }

    /// Names the features.
    ///
    /// # Errors
    /// If there is not one name per feature, or a name is repeated.
    pub fn with_feature_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        self.features = self.features.with_names(names)?;
        Ok(self)
    }

    /// Names the labels.
    ///
    /// # Errors
    /// If there is not one name per label, or a name is repeated.
    pub fn with_label_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let names = names.into_iter().map(Into::into).collect();
        self.label_names = Some(checked_label_names(names, self.nlabels())?);
        Ok(self)
    }

    /// Takes tags, each with a description that may be empty. A tag that is no label yet becomes one, after the
    /// others, and no row has it. Tags match in any case, and a label that is not listed stays.
    ///
    /// On text, `auto` and `many_labels` take a label's name and description as evidence, so they can predict a tag
    /// that has no row. Commas and semicolons part the synonyms in a description. The saved model may hold the descriptions.
    ///
    /// ```
    /// use linfa_multilabel::MultiLabelData;
    ///
    /// let data = MultiLabelData::from_tags(["Late parcel"], [["delivery"]])?
    ///     .with_tag_list([("Delivery", "parcel, courier"), ("refund", "")])?;
    /// assert_eq!(data.label_names().unwrap(), ["delivery", "refund"]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the labels have no names, or a tag is empty.
    #[doc(alias = "tag_list", alias = "zero-shot")]
    pub fn with_tag_list(
        self,
        tags: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self> {
        let tags = Vec::from_iter(tags);
        let tags = Vec::from_iter(tags.iter().map(|it| (it.0.as_ref(), it.1.as_ref())));
        self.with_listed_tags(&tags, false)
    }

    pub(crate) fn with_listed_tags(
        mut self,
        tags: &[(&str, &str)],
        is_exact: bool,
    ) -> Result<Self> {
        let Some(old) = self.label_names.clone() else {
            let instead = "name them with `with_label_names`, or use `from_tags`";
            return Err(Error::unsupported(
                "the labels have no names for a tag list to match",
                instead,
            ));
        };
        let spellings = Spellings::new(&old);
        let usual = usual_spellings(&Vec::from_iter(tags.iter().map(|it| (it.0.trim(), 1))));
        let mut seen: HashSet<&str> = old.iter().map(String::as_str).collect();
        let (mut names, descriptions) = (old.to_vec(), Arc::make_mut(&mut self.descriptions));
        for (at, &(tag, description)) in tags.iter().enumerate() {
            let (mut tag, description) = (tag.trim(), description.trim());
            if tag.is_empty() {
                let value = format!("empty at place {at} (from 0) of the list");
                return Err(Error::invalid_parameter("a tag", value, "a name"));
            }
            if !is_exact && !seen.contains(tag) {
                tag = spellings
                    .find(tag)
                    .map_or(tags[usual[at]].0.trim(), |label| &old[label]);
            }
            if seen.insert(tag) {
                names.push(tag.into());
            }
            if !description.is_empty() {
                let entry = descriptions.entry(tag.into());
                (entry.and_modify(|known| known.extend(["; ", description])))
                    .or_insert_with(|| description.into());
            }
        }
        self.labels = self.labels.with_absent_labels(names.len() - old.len());
        self.taxonomy = self.taxonomy.and_then(|it| it.widened(names.len()));
        self.label_names = Some(names.into());
        Ok(self)
    }

    /// Has every fit of this data use `encoder` on its text, beside the terms. `auto` chooses the encoder's share on
    /// held-out rows, and it and `many_labels` compare the tags' names with the texts by it. See [`Encoder`] for an example.
    ///
    /// Each different text is encoded once, when it is first needed, for all the fits and folds of this data and its
    /// copies. The model keeps the encoder, and predicts from raw text.
    ///
    /// # Errors
    /// If there is no column of text.
    #[doc(alias = "encoder")]
    pub fn with_encoder(mut self, encoder: impl Encoder) -> Result<Self> {
        self.features.set_encoder(Arc::new(encoder))?;
        Ok(self)
    }

    /// Weights the rows: a row of weight 2 counts as two copies of it.
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight per row.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        (self.rows).set_weights(weights.into_iter().collect(), self.nrows())?;
        Ok(self)
    }

    /// Names the rows. The names come out beside predictions. Unless the data has [groups](Self::with_groups),
    /// the rows that share a name are a group.
    ///
    /// # Errors
    /// Unless there is one per row.
    pub fn with_ids(mut self, ids: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        self.rows.ids = Some(RowNames::new("ids, one per row", ids, self.nrows())?);
        Ok(self)
    }

    /// Takes a key per row. Rows that share one belong together, as a patient's visits do.
    ///
    /// Every fold and resample then keeps a group whole, also inside a method's own tuning. BIC, the
    /// short list and intervals count a group's rows as less evidence, the more alike their labels are.
    ///
    /// ```
    /// use linfa_multilabel::{MultiLabelData, ndarray::array, validation::Folds};
    ///
    /// let y = array![[Some(true)], [None], [Some(false)], [Some(true)]];
    /// let data = MultiLabelData::new(array![[5.1], [5.3], [7.0], [6.8]], &y)?
    ///     .with_groups(["Ada", "Bo", "Bo", "Ada"])?;
    /// assert_eq!(Folds::modulo(2).split_data(&data)?[0].test, [0, 3]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one key per row.
    pub fn with_groups(mut self, keys: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        self.rows.group_names = Some(RowNames::new("groups, one per row", keys, self.nrows())?);
        Ok(self)
    }

    /// Sets how many distinct rows, or groups, must share whatever a model of this data stores. The default
    /// is 5, and 1 suits public data: see [`TrainingSet::with_min_support`](crate::TrainingSet::with_min_support).
    ///
    /// # Errors
    /// If `min_support` is 0.
    #[doc(alias = "min_support")]
    pub fn with_min_support(mut self, min_support: usize) -> Result<Self> {
        require_at_least("min_support", min_support, 1)?;
        self.min_support = min_support;
        Ok(self)
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.features.nrows()
    }

    /// The number of features. Text columns have none yet.
    pub fn nfeatures(&self) -> usize {
        self.features.ncols()
    }

    /// The number of labels.
    pub fn nlabels(&self) -> usize {
        self.labels.nlabels()
    }

    /// The features.
    pub fn records(&self) -> &FeatureMatrix {
        &self.features
    }

    /// The labels, with a row per example. They are stored sparse: the first call builds this table.
    ///
    /// # Errors
    /// If a label is unknown in some row.
    pub fn targets(&self) -> Result<&Array2<bool>> {
        Ok(self.known_labels()?.row_major())
    }

    /// The labels, unless one is unknown in some row.
    pub(crate) fn known_labels(&self) -> Result<&Arc<LabelStore>> {
        (self.labels).require_known(&self.features, self.label_names())?;
        Ok(&self.labels)
    }

    /// A copy of the labels, with `None` where one is unknown.
    pub fn partial_targets(&self) -> Array2<Option<bool>> {
        self.labels.to_partial()
    }

    /// One name per feature, if they are named.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.features.names()
    }

    /// One name per label, if they are named.
    pub fn label_names(&self) -> Option<&[String]> {
        self.label_names.as_deref()
    }

    /// The row weights, if there are any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.rows.weights.as_deref()
    }

    /// Each row's name, if they have any.
    pub fn ids(&self) -> Option<&[String]> {
        self.rows.ids.as_ref().map(|ids| &*ids.values)
    }

    /// Each row's group, if they have any.
    pub fn groups(&self) -> Option<&[String]> {
        self.rows.group_names.as_ref().map(|names| &*names.values)
    }

    /// The sizes, names and column coding, by which a test file can be read like this data.
    pub fn schema(&self) -> Schema {
        let labels = (self.nlabels(), self.label_names.clone());
        let mut schema = Schema::new((self.nfeatures(), self.features.coding().cloned()), labels);
        schema.id_column = self.rows.ids.as_ref().and_then(|ids| ids.column.clone());
        schema.taxonomy.clone_from(&self.taxonomy);
        schema
    }

    /// What the reader noticed in the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Copies the given rows, which may repeat, with their weights, groups and names.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self {
            features: self.features.select_rows(rows)?,
            labels: self.labels.select_rows(rows),
            label_names: self.label_names.clone(),
            are_tags: self.are_tags,
            descriptions: self.descriptions.clone(),
            taxonomy: self.taxonomy.clone(),
            rows: self.rows.select(rows),
            min_support: self.min_support,
            warnings: self.warnings.clone(),
        })
    }

    /// Copies the data with only the given labels, in the given order.
    ///
    /// # Errors
    /// If a label is out of range, or a named one is repeated.
    pub fn select_labels(&self, labels: &[usize]) -> Result<Self> {
        for &label in labels {
            require_index("label", label, self.nlabels())?;
        }
        let selected = Self {
            labels: self.labels.select_labels(labels),
            label_names: None,
            are_tags: false,
            taxonomy: (self.taxonomy.as_ref()).and_then(|it| it.select(labels, labels.len())),
            ..self.clone()
        };
        match self.label_names() {
            Some(names) => selected.with_label_names(labels.iter().map(|&label| &names[label])),
            None => Ok(selected),
        }
    }

    /// Keeps the `count` labels with the most positive rows, in their present order.
    ///
    /// Ties go to the earlier label, and a `count` above the number of labels keeps all. The CCnet
    /// tables use `top_labels(10)`. Liu and Tsang's `_10` data sets follow it with
    /// [`Self::drop_unlabelled`].
    ///
    /// ```
    /// use linfa_multilabel::{MultiLabelData, ndarray::array};
    ///
    /// let y = array![[0, 1, 1], [1, 0, 0], [0, 1, 1]];
    /// let data = MultiLabelData::new(array![[1.0], [2.0], [3.0]], &y)?;
    /// let top = data.top_labels(2)?.drop_unlabelled()?;
    /// assert_eq!(top.records().to_dense(), array![[1.0], [3.0]]);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `count` is 0.
    pub fn top_labels(&self, count: usize) -> Result<Self> {
        require_at_least("top_labels", count, 1)?;
        let positives = |label| self.labels.positives(label).len() as f64;
        let positives = Vec::from_iter((0..self.nlabels()).map(positives));
        self.select_labels(&greatest(&positives, count))
    }

    /// Drops the rows in which no label is known to be positive.
    ///
    /// # Errors
    /// If no row is left.
    pub fn drop_unlabelled(&self) -> Result<Self> {
        let sets = self.labels.label_sets();
        let labelled = |&row: &usize| !sets[row].is_empty();
        let rows: Vec<usize> = (0..self.nrows()).filter(labelled).collect();
        if rows.is_empty() {
            let what = "rows with a positive label";
            return Err(Error::Empty { what });
        }
        self.select_rows(&rows)
    }
}

impl Sealed for MultiLabelData {}

impl AsFeatures for MultiLabelData {
    fn as_features(&self) -> Result<Features<'_>> {
        Ok(self.features.view())
    }
}
