//! Sizes, names, column coding, the training profile and the feature selection, to and from their records.

use std::ops::Range;
use std::sync::Arc;

use super::checks::{require, require_ascending, require_entries, require_finite, require_indices};
use super::decoders::PartReader;
use super::encoders;
use super::record::{self, Wrapper};
use super::vocabularies::{self, column_at, is_plain};
use crate::data::coding::units::Unit;
use crate::data::{
    Column, Columns, Encoder, Fence, Listing, Profile, Recipe, Schema, Selection, Selector,
    Taxonomy, require_distinct,
};
use crate::error::{Result, require_count, require_index};
use crate::numeric::sorted_set;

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

    /// Gives each text column the vocabulary that its namesake in `grown` has.
    pub(super) fn take_vocabularies(&mut self, grown: &Columns) -> Result<()> {
        let replaced = |column: &Column| {
            let namesake = grown
                .text_columns()
                .find(|it| column.is_text() && it.name() == column.name());
            namesake.unwrap_or(column).clone()
        };
        for columns in &mut self.0 {
            *columns = Arc::new(Columns::new(columns.list().iter().map(replaced).collect())?);
        }
        Ok(())
    }

    /// The vocabularies, and then whatever else codes the columns.
    pub(super) fn capture_wrappers(&self) -> Vec<Wrapper> {
        let mut wrappers = vocabularies::capture(&self.0);
        for (coding, columns) in self.0.iter().enumerate() {
            for (column, it) in columns.list().iter().enumerate() {
                let place = (coding, column);
                wrappers.extend(it.pool().map(|category| Wrapper::Pool(place, category)));
                let unit = it.unit().and_then(capture_unit);
                wrappers.extend(unit.map(|unit| Wrapper::Unit(place, unit)));
            }
            let is_legacy = columns.list().iter().any(|it| it.is_legacy);
            wrappers.extend(is_legacy.then_some(Wrapper::Legacy { coding }));
        }
        wrappers
    }

    /// Takes what [`Self::capture_wrappers`] gave from the start of `wrappers`.
    pub(super) fn restore(
        codings: Vec<Vec<record::Column>>,
        wrappers: &mut Vec<Wrapper>,
        parts: &dyn PartReader,
    ) -> Result<Self> {
        // A model has one encoder, which is opened once.
        let mut first: Option<((String, usize), Arc<dyn Encoder>)> = None;
        let mut find = |record: &record::Embedding| {
            let kind = (record.encoder.clone(), record.centre.len());
            let known = match &first {
                Some(known) => known,
                None => first.insert((kind.clone(), parts.encoder(record)?)),
            };
            require(known.0 == kind, "there is more than one encoder")?;
            Ok(known.1.clone())
        };
        let list = |columns: Vec<record::Column>| columns.into_iter().map(restore_column).collect();
        let mut lists: Vec<Vec<Column>> = codings.into_iter().map(list).collect::<Result<_>>()?;
        let mut are_legacy = vec![false; lists.len()];
        let count = wrappers.iter().take_while(|it| it.codes_columns()).count();
        let mut coders = wrappers.drain(..count).peekable();
        while let Some(wrapper) = coders.next() {
            match wrapper {
                Wrapper::OldVocabulary(record) => {
                    vocabularies::restore(record, false, Vec::new(), (None, None), &mut lists)?
                }
                Wrapper::Vocabulary(record, folds_fully, additions) => {
                    let most = match coders.next_if(|it| matches!(it, Wrapper::TermsPerText(_))) {
                        Some(Wrapper::TermsPerText(most)) => Some(most),
                        _ => None,
                    };
                    let embedding = match coders.next_if(|it| matches!(it, Wrapper::Embedding(_))) {
                        Some(Wrapper::Embedding(it)) => Some(encoders::restore(it, &mut find)?),
                        _ => None,
                    };
                    vocabularies::restore(
                        record,
                        folds_fully,
                        additions,
                        (most, embedding),
                        &mut lists,
                    )?
                }
                Wrapper::TermsPerText(_) => {
                    require(false, "a limit on a text's terms follows no vocabulary")?
                }
                Wrapper::Embedding(_) => require(false, "an embedding follows no vocabulary")?,
                Wrapper::Pool(place, category) => {
                    let suits = |it: &Column| {
                        it.pool().is_none() && category < it.categories().map_or(0, <[_]>::len)
                    };
                    let fault = "a pool is repeated, or is no category of a column";
                    let column = column_at(&mut lists, place, &suits, fault)?;
                    *column = column.clone().with_pool(category);
                }
                Wrapper::Unit(place, unit) => {
                    let fault = "a unit is repeated, or is of no numeric column";
                    let column = column_at(&mut lists, place, &is_plain, fault)?;
                    *column = Column::measured(column.name(), restore_unit(unit));
                }
                Wrapper::Legacy { coding } => {
                    require_index("the number of a column list", coding, lists.len())?;
                    are_legacy[coding] = true;
                }
                _ => {}
            }
        }
        let mut codings = Vec::new();
        for (mut list, is_legacy) in lists.into_iter().zip(are_legacy) {
            list.iter_mut().for_each(|it| it.is_legacy = is_legacy);
            codings.push(Arc::new(Columns::new(list)?));
        }
        Ok(Self(codings))
    }
}

fn capture_unit(unit: &Unit) -> Option<record::Unit> {
    match unit {
        Unit::Plain => None,
        Unit::Named(name) => Some(record::Unit::Named(name.to_string())),
        Unit::Date { day_first } => Some(record::Unit::Date(*day_first)),
        Unit::Time => Some(record::Unit::Time),
    }
}

fn restore_unit(unit: record::Unit) -> Unit {
    match unit {
        record::Unit::Named(name) => Unit::Named(name.into()),
        record::Unit::Date(day_first) => Unit::Date { day_first },
        record::Unit::Time => Unit::Time,
    }
}

pub(super) fn capture_profile(schema: &Schema) -> Vec<Wrapper> {
    let Some(profile) = &schema.profile else {
        return Vec::new();
    };
    let fence = |it: &Fence| (it.feature, it.limits, it.stand_ins);
    let mut wrappers = vec![Wrapper::Profile(record::Profile {
        means: profile.means.clone(),
        fences: profile.fences.iter().map(fence).collect(),
    })];
    let vectors = Vec::from_iter(profile.vectors.iter().map(|it| (it.start, it.len())));
    wrappers.extend((!vectors.is_empty()).then_some(Wrapper::Vectors(vectors)));
    wrappers
}

/// Takes the profile that is last among `wrappers`, if one is.
pub(super) fn restore_profile(
    wrappers: &mut Vec<Wrapper>,
    nfeatures: usize,
) -> Result<Option<Arc<Profile>>> {
    let mut vectors: Vec<Range<usize>> = Vec::new();
    if let [.., Wrapper::Profile(_), Wrapper::Vectors(spans)] = &wrappers[..] {
        for &(start, length) in spans {
            let is_next = vectors.last().is_none_or(|last| last.end <= start);
            let fits = length > 0 && length <= nfeatures.saturating_sub(start);
            require(is_next && fits, "a vector's features are out of range")?;
            vectors.push(start..start + length);
        }
        require(!vectors.is_empty(), "a list of vectors is empty")?;
        wrappers.pop();
    }
    let Some(Wrapper::Profile(record::Profile { means, fences })) =
        wrappers.pop_if(|it| matches!(it, Wrapper::Profile(_)))
    else {
        return Ok(None);
    };
    require_entries("training means", nfeatures, &means)?;
    require_ascending("fenced features", nfeatures, fences.iter().map(|it| it.0))?;
    let fence = |(feature, limits, stand_ins): (usize, [f64; 2], [f64; 2])| {
        require_finite("limits of a fence", &limits)?;
        let are_within = stand_ins
            .iter()
            .all(|it| (limits[0]..=limits[1]).contains(it));
        require(are_within, "an outlier's stand-in is beyond its fence")?;
        Ok(Fence {
            feature,
            limits,
            stand_ins,
        })
    };
    let fences = fences.into_iter().map(fence).collect::<Result<_>>()?;
    Ok(Some(Arc::new(Profile {
        means,
        fences,
        vectors,
    })))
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

pub(super) fn capture_selection(schema: &Schema) -> Option<Wrapper> {
    let selection = schema.selection.as_ref()?;
    let listing = |it: &Listing| (it.features.clone(), it.threshold);
    Some(Wrapper::Selection(record::Selection {
        kept: selection.kept.clone(),
        barred: selection.barred.clone(),
        selector: match &selection.selector {
            Selector::Lasso => record::Selector::Lasso,
            Selector::Pooled(all) => record::Selector::Pooled(all.iter().map(listing).collect()),
            Selector::Ranked => record::Selector::Ranked,
        },
    }))
}

/// Takes the selection that is last among `wrappers`, if one is.
pub(super) fn restore_selection(
    wrappers: &mut Vec<Wrapper>,
    nfeatures: usize,
) -> Result<Option<Arc<Selection>>> {
    let Some(Wrapper::Selection(record)) =
        wrappers.pop_if(|it| matches!(it, Wrapper::Selection(_)))
    else {
        return Ok(None);
    };
    let mut lists = vec![record.kept.clone(), record.barred.clone()];
    let selector = match record.selector {
        record::Selector::Lasso => Selector::Lasso,
        record::Selector::Pooled(sets) => {
            require_finite("thresholds of a selection", sets.iter().map(|set| &set.1))?;
            lists.extend(sets.iter().map(|set| set.0.clone()));
            let listing = |(features, threshold)| Listing {
                features,
                threshold,
            };
            Selector::Pooled(sets.into_iter().map(listing).collect())
        }
        record::Selector::Ranked => Selector::Ranked,
    };
    for features in &lists {
        require_indices("features of a selection", nfeatures, features)?;
    }
    let all = lists.concat();
    let are_distinct = all.len() == sorted_set(all).len();
    require(are_distinct, "a selection has a feature twice")?;
    Ok(Some(Arc::new(Selection {
        kept: record.kept,
        barred: record.barred,
        selector,
    })))
}

pub(super) fn capture_taxonomy(schema: &Schema) -> Option<Wrapper> {
    let taxonomy = schema.taxonomy.as_ref()?;
    Some(Wrapper::Taxonomy {
        parents: (0..schema.nlabels)
            .map(|it| taxonomy.parents(it).to_vec())
            .collect(),
        groups: taxonomy.groups().to_vec(),
    })
}

/// Takes the taxonomy that is first among `wrappers`, if one is.
pub(super) fn restore_taxonomy(
    wrappers: &mut Vec<Wrapper>,
    nlabels: usize,
) -> Result<Option<Arc<Taxonomy>>> {
    let Some(Wrapper::Taxonomy { parents, groups }) = wrappers.first_mut() else {
        return Ok(None);
    };
    require_count("labels in the taxonomy", nlabels, parents.len())?;
    for labels in parents.iter().chain(&*groups) {
        require_indices("labels of a taxonomy", nlabels, labels)?;
    }
    require(
        groups.iter().all(|group| group.len() > 1),
        "an exclusive group has under two labels",
    )?;
    let taxonomy = Taxonomy::new(std::mem::take(parents), std::mem::take(groups), None)?;
    require(taxonomy.is_some(), "a taxonomy is empty")?;
    wrappers.remove(0);
    Ok(taxonomy)
}

pub(super) fn capture_recipe(schema: &Schema) -> Option<Wrapper> {
    let settings = Vec::from_iter(schema.recipe.0.clone());
    (!settings.is_empty()).then_some(Wrapper::Recipe(settings))
}

/// Takes the recipe that is last among `wrappers`, if one is. Its values are checked if it is ever used.
pub(super) fn restore_recipe(wrappers: &mut Vec<Wrapper>) -> Result<Arc<Recipe>> {
    let Some(Wrapper::Recipe(settings)) = wrappers.pop_if(|it| matches!(it, Wrapper::Recipe(_)))
    else {
        return Ok(Arc::default());
    };
    let is_in_order = !settings.is_empty() && settings.is_sorted_by(|a, b| a.0 < b.0);
    require(is_in_order, "a recipe is empty or out of order")?;
    Ok(Arc::new(Recipe(settings.into_iter().collect())))
}
