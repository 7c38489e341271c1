//! Recording how a fit prepares its data, and preparing new data as a model's was.

use std::collections::HashMap;
use std::sync::Arc;

use super::TrainingSet;
use crate::data::coding::spelling::Spellings;
use crate::data::{Recipe, Recorded, Schema};
use crate::error::{Error, Result};

impl TrainingSet<'_> {
    /// The same data, whose schema, and so its model's, records this setting.
    pub(crate) fn recording(&self, path: &str, value: &impl Recorded) -> Self {
        let mut data = self.clone();
        data.schema.record(path, value);
        data
    }

    /// The same data with the labels of a model's `schema` first, in its order, and the others after them.
    ///
    /// Labels are matched by name in any case, or else by position. One that the data lacks is absent from every row.
    ///
    /// # Errors
    /// If only the model's labels have names and their number differs, since it is then unclear which are new.
    pub fn with_labels_of(&self, schema: &Schema) -> Result<Self> {
        let mut data = self.clone();
        let (Some(wanted), Some(given)) = (schema.label_names(), self.schema.label_names()) else {
            let names = schema.label_names.as_ref();
            if self.nlabels() < schema.nlabels()
                || (names.is_some() && self.nlabels() > schema.nlabels())
            {
                return Err(Error::unsupported(
                    format!(
                        "the model has {} labels, and the data {}",
                        schema.nlabels(),
                        self.nlabels()
                    ),
                    "name the labels of both",
                ));
            }
            data.schema.label_names = data.schema.label_names.or(names.cloned());
            return Ok(data);
        };
        let mut unmatched: HashMap<&String, usize> = given.iter().zip(0..).collect();
        let exact = Vec::from_iter(wanted.iter().map(|name| unmatched.remove(name)));
        let (spellings, mut names, mut order) = (Spellings::new(given), given.to_vec(), Vec::new());
        for (name, exact) in wanted.iter().zip(exact) {
            let found = exact.or_else(|| unmatched.remove(&given[spellings.find(name)?]));
            order.push(found.unwrap_or(names.len()));
            match found {
                Some(at) => names[at].clone_from(name),
                None => names.push(name.clone()),
            }
        }
        order.extend(given.iter().filter_map(|name| unmatched.get(name)));
        data = data.with_labels(self.labels.with_absent_labels(names.len() - given.len()));
        data.schema.taxonomy = (data.schema.taxonomy).and_then(|it| it.widened(names.len()));
        data.schema.label_names = Some(names.into());
        Ok(data.with_label_order(&order))
    }

    /// The same data with the taxonomy of a `model` whose labels come first, unless it has its own.
    pub(crate) fn with_taxonomy_of(&self, model: &Schema) -> Result<Self> {
        let inherited = model
            .taxonomy
            .as_ref()
            .filter(|_| self.schema.taxonomy.is_none());
        let Some(taxonomy) = inherited.and_then(|it| it.widened(self.nlabels())) else {
            return Ok(self.clone());
        };
        let mut data =
            self.with_labels(taxonomy.complete(&self.labels, self.schema.label_names())?);
        data.schema.taxonomy = Some(taxonomy);
        Ok(data)
    }

    /// The same data with the encoder of a model's `schema`, unless it has its own.
    pub(crate) fn with_encoder_of(mut self, schema: &Schema) -> Self {
        let wanted = (schema.columns.as_deref()).and_then(|it| self.features.encoded_for(it));
        if let Some(wanted) =
            wanted.filter(|_| self.encoder().is_none() && self.features.has_text())
        {
            Arc::make_mut(&mut self.features).set_encoded_texts(wanted);
        }
        self
    }

    /// Whether the user has said which rows belong together. A repeated id needs no saying.
    fn has_given_groups(&self) -> bool {
        (self.schema.groups.as_ref()).map_or(self.rows.groups.is_some(), |it| !it.are_ids)
    }

    pub(crate) fn recording_privacy(&self) -> Self {
        let data = self.recording("min_support", &self.min_support());
        data.recording("grouped", &self.has_given_groups().then_some(true))
    }

    /// The same data, whose model will reveal no more than that of the `recipe` did.
    pub(crate) fn as_private_as(&self, recipe: &Recipe) -> Result<Self> {
        if recipe.text("grouped").is_some() && !self.has_given_groups() {
            return Err(Error::unsupported(
                "the model was fitted on groups of rows, and the data has none",
                "name them again, with the option `groups` or `with_groups`",
            ));
        }
        let min_support = self.min_support().max(recipe.get("min_support")?);
        self.clone().with_min_support(min_support)
    }

    /// The rows and weights that a self-tuning preset took, if the `recipe` is of one.
    pub(crate) fn weighted_as(&self, recipe: &Recipe) -> Result<Self> {
        if recipe.text("unit_weights").is_none()
            || self.schema.recipe.text("unit_weights").is_some()
        {
            return Ok(self.clone());
        }
        match self.informative_rows()? {
            rows if rows.len() < self.nrows() => self.select_rows(&rows)?.with_mean_weight_of_one(),
            _ => self.with_mean_weight_of_one(),
        }
    }

    /// The same data, weighted, vectorised and fenced as the `recipe` says.
    pub(crate) fn prepared_as(&self, recipe: &Recipe) -> Result<Self> {
        let vectoriser = recipe.find("terms").unwrap_or_default();
        let data = self.weighted_as(recipe)?.vectorise(&vectoriser)?;
        match recipe.text("fenced") {
            Some(_) => data.fenced(),
            None => Ok(data),
        }
    }
}
