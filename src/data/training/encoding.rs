//! A training set's texts as an encoder's vectors: making them once, and learning their centre.

use std::sync::Arc;

use super::TrainingSet;
use crate::data::{Embedding, EncodedTexts, Encoder};
use crate::error::Result;
use crate::observe::Stage;

impl TrainingSet<'_> {
    /// Has every fit of this data use `encoder` on its text: see [`MultiLabelData::with_encoder`](crate::MultiLabelData::with_encoder).
    ///
    /// # Errors
    /// If there is no column of raw text.
    pub fn with_encoder(mut self, encoder: impl Encoder) -> Result<Self> {
        Arc::make_mut(&mut self.features).set_encoder(Arc::new(encoder))?;
        Ok(self)
    }

    /// The encoder that a fit of this data may use, or that it has been vectorised with.
    pub(crate) fn encoder(&self) -> Option<&Arc<EncodedTexts>> {
        let is_usable = self.features.has_text() || !self.schema.embeddings().is_empty();
        self.features.encoded_texts().filter(|_| is_usable)
    }

    /// Encodes the texts that have no vector yet. Call it before folds are cut, which would each encode their own.
    pub(crate) fn encode_texts(&self) -> Result<()> {
        let Some(encoded) = self.encoder() else {
            return Ok(());
        };
        let new = encoded.new_among(&mut self.features.all_texts());
        if !new.is_empty() {
            self.observer().begin(Stage::Encoding, new.len())?;
        }
        encoded.add(&new, &|count| self.observer().advance(count))
    }

    /// The same data, encoded by the encoder of a fitted `model`.
    #[cfg(feature = "persist")]
    pub(crate) fn encoded_as(&self, model: &crate::data::Schema) -> Result<Self> {
        let (mut data, columns) = (self.clone(), model.columns.as_deref());
        let wanted = columns.and_then(|it| self.features.encoded_for(it));
        if let Some(given) = self.encoder()
            && wanted.as_ref().map(|it| it.encoder.id()) != Some(given.encoder.id())
        {
            let cause = "the model was not fitted with it, and added labels use the model's own";
            return Err(crate::error::Error::Encoder {
                cause: cause.into(),
            });
        }
        if let Some(wanted) = wanted {
            Arc::make_mut(&mut data.features).set_encoded_texts(wanted);
            data.encode_texts()?;
        }
        Ok(data)
    }

    /// The coding of a column's `texts`, which have been encoded. `None` without an encoder, or if too few
    /// texts are there for their mean to be stored.
    pub(super) fn learn_embedding(&self, texts: &[Arc<str>], length: f64) -> Option<Embedding> {
        let encoded = self.encoder()?;
        let is_filled = |row: &usize| !texts[*row].trim().is_empty();
        let (rows, support) = (self.counted_rows().filter(is_filled), self.support());
        if !self.is_toy() && !support.is_met_by(rows.clone()) {
            return None;
        }
        // Each source counts alike, so that no text with many copies or a great weight shows in the mean.
        let shares = support.shares(rows.clone());
        let (mut sums, total) = (Vec::new(), shares.iter().sum::<f64>());
        for row in rows {
            let vector = encoded.vector(&texts[row])?;
            sums.resize(vector.len(), 0.0);
            for (sum, &value) in sums.iter_mut().zip(&*vector) {
                *sum += shares[row] * f64::from(value);
            }
        }
        (!sums.is_empty()).then(|| Embedding {
            encoder: encoded.encoder.clone(),
            id: encoded.encoder.id(),
            centre: sums.iter().map(|sum| (sum / total) as f32).collect(),
            length,
        })
    }
}
