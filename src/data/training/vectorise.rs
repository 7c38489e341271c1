//! Coding a training set's columns for a fit: learning the terms of text, and pooling rare categories.

use std::ops::Range;
use std::sync::Arc;

use super::personal::has_address;
use super::{Support, TrainingSet, Vectoriser};
use crate::data::align::CellValue;
use crate::data::coding::categories::Categories;
use crate::data::{Column, Columns, Schema};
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
        let mut data = self.recording_privacy().with_pools()?.with_fixed_sources();
        if let Some(raw) = (data.features.coding()).filter(|_| data.features.has_text()) {
            if vectoriser.encoder_share > 0.0 {
                data.encode_texts()?;
            }
            let columns = data.learn_terms(raw, vectoriser)?;
            data = data.with_records(data.features.coded(&columns)?)?;
            data.schema.record("terms", vectoriser);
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
            None if self.is_toy() && !self.vectors_of_text().is_empty() => {
                Some("the vectors of single texts".into())
            }
            None => (!self.has_support()).then(|| "figures of only a few rows".into()),
        };
        let exposure = holds.and_then(|holds| self.support().exposure_of_data(&holds));
        self.schema.exposure = self.schema.exposure.or(exposure);
        self.source_columns.clone_from(&self.schema.columns);
        self.is_coded = true;
        self
    }

    /// Pools the rare categories. A tiny table keeps them, and its models then cannot be saved.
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
            let texts = (self.features).texts_named(column.name(), columns.list().len() == 1);
            if let Some((old, texts)) = column.vocabulary().zip(texts) {
                let learnt = Vectoriser::like(old).learn(texts, self)?;
                *column = Column::text(column.name(), Some(Arc::new(old.grown(&learnt)?)));
            }
        }
        let grown = Columns::new(grown)?;
        Ok((grown.width() > columns.width()).then(|| Arc::new(grown)))
    }

    fn learn_terms(&self, raw: &Columns, vectoriser: &Vectoriser) -> Result<Arc<Columns>> {
        let mut columns = raw.list().to_vec();
        let text_columns = columns.iter_mut().filter(|column| column.is_text());
        for (column, texts) in text_columns.zip(self.features.texts()) {
            let mut vocabulary = vectoriser.learn(texts, self)?;
            if vectoriser.encoder_share > 0.0 {
                vocabulary.embedding = self.learn_embedding(texts, vectoriser.embedding_length());
            }
            *column = Column::text(column.name(), Some(Arc::new(vocabulary)));
        }
        let columns = Columns::new(columns)?;
        if columns.width() == 0 {
            let column = quoted(raw.list()[0].name());
            return Err(Error::unsupported(
                format!("no term of column {column} is in enough training rows"),
                "give more text, or lower the vectoriser's `min_rows`",
            ));
        }
        Ok(Arc::new(columns))
    }
}

/// The name of the category that the rare ones become.
const POOL: &str = "(rare)";
/// Where most rows have a rare value, the column names people or things, and one of those may well
/// have a few rows. A value then needs this many times the usual support.
const IDENTIFIER_FACTOR: usize = 4;

/// The column from feature `start` on, with its rare categories pooled. `None` if it has none.
///
/// A pool that is itself rare joins the commonest category.
fn pooled(data: &TrainingSet<'_>, column: &Column, start: usize) -> Option<Column> {
    let (names, support) = (column.undeclared_categories()?, data.support());
    if support.is_waived() {
        return None;
    }
    let (known, mut rows) = (Categories::new(names), vec![Vec::new(); names.len()]);
    for row in data.counted_rows() {
        if let CellValue::Category(name) = column.decode(data.records().stored_row(row), start) {
            rows[known.find_text(name)?].push(row);
        }
    }
    let is_met = |support: &Support, rows: &[usize]| support.is_met_by(rows.iter().copied());
    let (common, rare): (Vec<_>, Vec<_>) = rows.iter().partition(|rows| is_met(&support, rows));
    let count = |lists: Vec<&Vec<usize>>| lists.into_iter().map(Vec::len).sum::<usize>();
    let are_identifiers = count(rare) > count(common);
    let factor = if are_identifiers {
        IDENTIFIER_FACTOR
    } else {
        1
    };
    let needed = Support {
        least: support.least.saturating_mul(factor),
        sources: support.sources.clone(),
    };
    let is_free_text = column.is_free_text(data.nrows());
    let stays =
        |&at: &usize| !is_free_text && !has_address(&names[at]) && is_met(&needed, &rows[at]);
    let (mut kept, mut gone): (Vec<usize>, Vec<usize>) = (0..names.len()).partition(stays);
    if gone.is_empty() {
        return None;
    }
    gone.extend(kept.extract_if(.., |at| names[*at] == POOL));
    let mut list = Vec::from_iter(kept.iter().map(|&at| names[at].clone()));
    let commonest = (0..kept.len()).max_by_key(|&place| rows[kept[place]].len());
    let is_shared = support.is_met_by(gone.iter().flat_map(|&at| &rows[at]).copied());
    let pool = commonest.filter(|_| !is_shared).unwrap_or_else(|| {
        list.push(POOL.into());
        kept.len()
    });
    Some(Column::categorical(column.name(), list).with_pool(pool))
}

/// Which of a schema's features are those of a text column: its terms, and any embedding.
pub(crate) struct Terms<'a> {
    schema: &'a Schema,
    /// Runs of the caller's features, with whether they have been scaled.
    columns: Vec<(Range<usize>, bool)>,
}

impl<'a> Terms<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Self {
        let mut columns = Vec::new();
        if let Some(all) = schema.declared_columns().filter(|all| all.has_terms()) {
            for (column, start) in all.with_starts() {
                let Some(vocabulary) = column.vocabulary() else {
                    continue;
                };
                let first_term = start + vocabulary.dimensions();
                columns.push((start..first_term, true));
                columns.push((first_term..start + column.width(), vocabulary.idf.is_some()));
            }
        }
        Self { schema, columns }
    }

    pub(crate) fn contains(&self, feature: usize) -> bool {
        self.column_of(feature).is_some()
    }

    /// Whether it is a term that TF-IDF has scaled, or of an embedding.
    pub(crate) fn is_weighted(&self, feature: usize) -> bool {
        self.column_of(feature).is_some_and(|column| column.1)
    }

    fn column_of(&self, feature: usize) -> Option<&(Range<usize>, bool)> {
        let feature = self.schema.declared_feature(feature)?;
        self.columns.iter().find(|it| it.0.contains(&feature))
    }
}
