//! Coding a training set's columns for a fit: learning the terms of text, and pooling rare categories.

use std::sync::Arc;

use super::pool::pooled;
use super::text::{Corpus, Vectoriser, Vocabulary};
use super::{Column, Columns, TrainingSet};
use crate::error::{Error, Result, quoted};

impl TrainingSet<'_> {
    /// Learns each text column's terms from these rows, pools the rare categories, and gives the data
    /// with those as features. Data that has been through this comes back as it is.
    ///
    /// The built-in estimators do this themselves, and pipelines, folds and
    /// [`Estimator::boxed`](crate::Estimator::boxed) do it for yours. Call it to vectorise once for
    /// several fits, or before you call your own `train`.
    ///
    /// # Errors
    /// If a parameter is out of range, no feature is left, or the observer cancels.
    pub fn vectorise(&self, vectoriser: &Vectoriser) -> Result<Self> {
        if self.is_coded {
            return Ok(self.clone());
        }
        let mut data = self.with_pools()?.with_fixed_sources();
        if let Some(raw) = (data.features.coding()).filter(|_| data.features.has_text()) {
            let columns = data.learn_terms(raw, vectoriser)?;
            data = data.with_records(data.features.coded(&columns)?)?;
        }
        data.learn_profile(Vec::new());
        Ok(data.taken_as_coded())
    }

    /// [`Self::vectorise`] by the defaults.
    pub(crate) fn vectorised(&self) -> Result<Self> {
        self.vectorise(&Vectoriser::new())
    }

    /// Keeps the columns as they are from here on, and notes what a model of them would expose.
    pub(crate) fn taken_as_coded(mut self) -> Self {
        let rare = (self.schema.columns.iter())
            .flat_map(|all| all.text_columns())
            .find(|it| it.vocabulary().is_some_and(|it| it.has_rare_terms));
        let holds = match rare {
            Some(column) => Some(format!("rare terms of column {}", quoted(column.name()))),
            None => (!self.has_support()).then(|| "figures of only a few rows".into()),
        };
        let exposure = holds.and_then(|holds| self.support().exposure_of_data(&holds));
        self.schema.exposure = self.schema.exposure.or(exposure);
        self.source_columns.clone_from(&self.schema.columns);
        self.is_coded = true;
        self
    }

    /// A toy table keeps its rare categories, as an exposure.
    fn with_pools(&self) -> Result<Self> {
        let Some(given) = (self.features.coding()).filter(|it| it.first_number().is_none()) else {
            return Ok(self.clone());
        };
        let pools = Vec::from_iter(given.with_starts().map(|(it, at)| pooled(self, it, at)));
        let Some(first) = pools.iter().flatten().next() else {
            return Ok(self.clone());
        };
        if self.is_toy() {
            let mut data = self.clone();
            let holds = format!("rare categories of column {}", quoted(first.name()));
            data.schema.exposure = self.support().exposure_of_data(&holds);
            return Ok(data);
        }
        let columns = pools.into_iter().zip(given.list());
        let columns = columns.map(|(pooled, column)| pooled.unwrap_or_else(|| column.clone()));
        let columns = Arc::new(Columns::new(columns.collect())?);
        self.with_records(self.features.recoded(given, &columns)?)
    }

    /// A model's `columns`, with the terms added that these rows have and its vocabularies lack. `None` if there are none.
    #[cfg(feature = "persist")]
    pub(crate) fn grown_columns(&self, columns: &Columns) -> Result<Option<Arc<Columns>>> {
        let mut grown = columns.list().to_vec();
        for column in &mut grown {
            let texts = self
                .features
                .texts_named(column.name(), columns.list().len() == 1);
            if let Some((old, texts)) = column.vocabulary().zip(texts) {
                let learnt = self.learn_vocabulary(texts, &Vectoriser::like(old))?;
                *column = Column::text(column.name(), Some(Arc::new(old.grown(&learnt)?)));
            }
        }
        let grown = Columns::new(grown)?;
        Ok((grown.width() > columns.width()).then(|| Arc::new(grown)))
    }

    fn learn_vocabulary(&self, texts: &[Arc<str>], vectoriser: &Vectoriser) -> Result<Vocabulary> {
        let support = self.support();
        let corpus = Corpus {
            texts,
            weights: self.weights(),
            sources: &support.sources.of_row,
            min_support: support.least,
            is_toy: self.is_toy(),
        };
        vectoriser.learn(&corpus, self.observer())
    }

    fn learn_terms(&self, raw: &Columns, vectoriser: &Vectoriser) -> Result<Arc<Columns>> {
        let mut columns = raw.list().to_vec();
        let text_columns = columns.iter_mut().filter(|column| column.is_text());
        for (column, texts) in text_columns.zip(self.features.texts()) {
            *column = Column::text(
                column.name(),
                Some(Arc::new(self.learn_vocabulary(texts, vectoriser)?)),
            );
        }
        let columns = Columns::new(columns)?;
        if columns.width() == 0 {
            return Err(Error::unsupported(
                format!(
                    "no term of column {} is in enough training rows",
                    quoted(raw.list()[0].name())
                ),
                "give more text, or lower the vectoriser's `min_rows`",
            ));
        }
        Ok(Arc::new(columns))
    }
}
