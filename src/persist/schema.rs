//! Sizes, names and column coding, to and from their records.

use std::sync::Arc;

use super::checks::require;
use super::record::{self, Wrapper};
use super::vocabularies;
use crate::data::{Column, Columns, Schema, require_distinct};
use crate::error::{Error, Result, require_count, require_index};

/// The distinct column lists of a model. Parts that share one need not compare names to predict.
#[derive(Default)]
pub(super) struct Codings(Vec<Arc<Columns>>);

impl Codings {
    /// The place of `columns` in the list, to which they are added if they are new.
    pub(super) fn index_of(&mut self, columns: Option<&Arc<Columns>>) -> Option<usize> {
        let columns = columns?;
        if let Some(first) = columns.first_number() {
            return Some(record::NUMBERED + first);
        }
        let known = self.0.iter().position(|known| known == columns);
        Some(known.unwrap_or_else(|| {
            self.0.push(columns.clone());
            self.0.len() - 1
        }))
    }

    /// The columns at `index`, which must code `nfeatures` features.
    pub(super) fn get(
        &self,
        index: Option<usize>,
        nfeatures: usize,
    ) -> Result<Option<Arc<Columns>>> {
        let Some(index) = index else {
            return Ok(None);
        };
        if let Some(first @ (0 | 1)) = index.checked_sub(record::NUMBERED) {
            return Ok(Some(Arc::new(Columns::numbered(first, nfeatures))));
        }
        require_index("the number of a column list", index, self.0.len())?;
        let columns = &self.0[index];
        require_count("feature names", nfeatures, columns.width())?;
        Ok(Some(columns.clone()))
    }

    pub(super) fn capture(&self) -> Vec<Vec<record::Column>> {
        let column = |column: &Column| record::Column {
            name: column.name().into(),
            categories: column.categories().map(<[String]>::to_vec),
        };
        let list = |columns: &Arc<Columns>| columns.list().iter().map(column).collect();
        self.0.iter().map(list).collect()
    }

    /// The vocabularies, and then the pools.
    pub(super) fn capture_wrappers(&self) -> Vec<Wrapper> {
        let vocabularies = vocabularies::capture(&self.0).into_iter();
        let mut wrappers = Vec::from_iter(vocabularies.map(Wrapper::Vocabulary));
        for (coding, columns) in self.0.iter().enumerate() {
            for (column, pool) in columns.list().iter().map(Column::pool).enumerate() {
                wrappers.extend(pool.map(|category| Wrapper::Pool {
                    coding,
                    column,
                    category,
                }));
            }
        }
        wrappers
    }

    /// Takes what [`Self::capture_wrappers`] gave from the start of `wrappers`.
    pub(super) fn restore(
        codings: Vec<Vec<record::Column>>,
        wrappers: &mut Vec<Wrapper>,
    ) -> Result<Self> {
        let list = |columns: Vec<record::Column>| columns.into_iter().map(restore_column).collect();
        let mut lists: Vec<Vec<Column>> = codings.into_iter().map(list).collect::<Result<_>>()?;
        let codes = |it: &&Wrapper| matches!(it, Wrapper::Vocabulary(_) | Wrapper::Pool { .. });
        for wrapper in wrappers.drain(..wrappers.iter().take_while(codes).count()) {
            match wrapper {
                Wrapper::Vocabulary(record) => vocabularies::restore(record, &mut lists)?,
                Wrapper::Pool {
                    coding,
                    column,
                    category,
                } => {
                    let column = (lists.get_mut(coding).and_then(|list| list.get_mut(column)))
                        .filter(|it| {
                            it.pool().is_none() && category < it.categories().map_or(0, <[_]>::len)
                        })
                        .ok_or_else(|| {
                            Error::custom("a pool is repeated, or is no category of a column")
                        })?;
                    *column = column.clone().with_pool(category);
                }
                _ => {}
            }
        }
        let lists = lists
            .into_iter()
            .map(|list| Columns::new(list).map(Arc::new));
        lists.collect::<Result<_>>().map(Self)
    }
}

fn restore_column(column: record::Column) -> Result<Column> {
    let Some(categories) = column.categories else {
        return Ok(Column::numeric(column.name));
    };
    let distinct = require_distinct(categories.iter().map(String::as_str));
    require(distinct.is_ok(), "a column has the same category twice")?;
    Ok(Column::categorical(column.name, categories))
}

pub(super) fn capture(schema: &Schema, codings: &mut Codings) -> record::Schema {
    record::Schema {
        nfeatures: schema.nfeatures,
        nlabels: schema.nlabels,
        coding: codings.index_of(schema.columns.as_ref()),
        label_names: schema.label_names().map(<[String]>::to_vec),
    }
}

pub(super) fn restore(schema: record::Schema, codings: &Codings) -> Result<Schema> {
    require(schema.nfeatures > 0, "there are no features")?;
    let is_trainable = i32::try_from(schema.nfeatures).is_ok();
    require(is_trainable, "there are more features than a fit takes")?;
    require(schema.nlabels > 0, "there are no labels")?;
    if let Some(names) = &schema.label_names {
        require_count("label names", schema.nlabels, names.len())?;
        let distinct = require_distinct(names.iter().map(String::as_str));
        require(distinct.is_ok(), "two labels have the same name")?;
    }
    let columns = codings.get(schema.coding, schema.nfeatures)?;
    Ok(Schema::new(
        (schema.nfeatures, columns),
        (schema.nlabels, schema.label_names.map(Arc::from)),
    ))
}
