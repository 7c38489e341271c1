//! Turning a training set's raw text into features.

use std::sync::Arc;

use super::{Column, Columns, TrainingSet};
use crate::error::{Error, Result, quoted};
use crate::text::Vectoriser;

impl TrainingSet<'_> {
    /// Learns each text column's terms from these rows, and gives the data with those as features.
    /// Data without raw text comes back as it is.
    ///
    /// The built-in estimators do this themselves, and pipelines, folds and
    /// [`Estimator::boxed`](crate::Estimator::boxed) do it for yours. Call it to vectorise once for
    /// several fits, or before you call your own `train`.
    ///
    /// # Errors
    /// If a parameter is out of range, no feature is left, or the observer cancels.
    pub fn vectorise(&self, vectoriser: &Vectoriser) -> Result<Self> {
        let Some(raw) = (self.features.coding()).filter(|_| self.features.has_text()) else {
            return Ok(self.clone());
        };
        let mut columns = raw.list().to_vec();
        let text_columns = columns.iter_mut().filter(|column| column.is_text());
        for (column, texts) in text_columns.zip(self.features.texts()) {
            let vocabulary = vectoriser.learn(texts, self.weights(), self.observer())?;
            *column = Column::text(column.name(), Some(Arc::new(vocabulary)));
        }
        let columns = Arc::new(Columns::new(columns)?);
        if columns.width() == 0 {
            return Err(Error::unsupported(
                format!(
                    "no term of column {} is in enough training rows",
                    quoted(raw.list()[0].name())
                ),
                "give more text, or lower the vectoriser's `min_rows`",
            ));
        }
        let mut data = self.with_records(self.features.coded(&columns)?)?;
        data.source_columns = Some(columns);
        Ok(data)
    }

    /// [`Self::vectorise`] by the defaults.
    pub(crate) fn vectorised(&self) -> Result<Self> {
        self.vectorise(&Vectoriser::new())
    }
}
