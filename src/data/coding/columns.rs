//! The named columns of a table, and how each is coded as features.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::units::Unit;
use crate::data::{Embedding, Vocabulary, is_unspaced};
use crate::error::{Error, Named, Result};

/// A named column of the source table, and how it is coded as features.
///
/// | Column | Features | Their names |
/// |---|---|---|
/// | numeric | one, the number. A percentage is a fraction, a date is the days since 1970, and a time of day is in hours | `name` |
/// | up to two categories | one, the category's index | `name` |
/// | more categories | one per category, 1 for the row's and 0 for the others | `name=category` |
/// | text, in a data set | none yet | |
/// | text, in a model | one per term of its [`Vectoriser`](crate::Vectoriser) | `name:word`, `name:[characters]` or `name:#bucket` |
/// | text, in a model with an [`Encoder`](crate::Encoder) | those, after one per dimension | `name:<encoder.0>`, ... |
///
/// A missing number or category is NaN in each of its column's features, and a missing text is empty. Among more
/// than 64 categories, a missing one is 0 in each, so that the column stays sparse.
///
/// A numeric column keeps the unit that its file gave it, and a model refuses another.
///
/// In a model, the categories that too few training rows share are [pooled](crate::TrainingSet::with_min_support).
#[derive(Clone, Debug, Eq)]
pub struct Column {
    name: String,
    coding: Coding,
    /// Whether it is of a model from format 1 or 2, which keeps its predictions: it takes any unit, matches categories
    /// exactly, and codes a new one as none of the known ones. Columns are equal whatever it is.
    pub(crate) is_legacy: bool,
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.coding) == (&other.name, &other.coding)
    }
}

impl Hash for Column {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.coding).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Coding {
    Number(Unit),
    Categories(Levels),
    /// Raw, until it has a vocabulary.
    Text(Option<Arc<Vocabulary>>),
}

#[derive(Clone, Debug, Eq)]
struct Levels {
    names: Vec<String>,
    /// The category that every other value counts as.
    pool: Option<usize>,
    /// Whether a header lists them, so that they tell nothing of the rows. It changes no coding.
    is_declared: bool,
}

impl PartialEq for Levels {
    fn eq(&self, other: &Self) -> bool {
        (&self.names, self.pool) == (&other.names, other.pool)
    }
}

impl Hash for Levels {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

impl Column {
    fn new(name: impl Into<String>, coding: Coding) -> Self {
        Self {
            name: name.into(),
            coding,
            is_legacy: false,
        }
    }

    pub(crate) fn numeric(name: impl Into<String>) -> Self {
        Self::measured(name, Unit::Plain)
    }

    pub(crate) fn measured(name: impl Into<String>, unit: Unit) -> Self {
        Self::new(name, Coding::Number(unit))
    }

    pub(crate) fn categorical(name: impl Into<String>, categories: Vec<String>) -> Self {
        let levels = Levels {
            names: categories,
            pool: None,
            is_declared: false,
        };
        Self::new(name, Coding::Categories(levels))
    }

    /// Marks the categories as listed by a header.
    #[cfg(feature = "io")]
    pub(crate) fn declared(mut self) -> Self {
        if let Coding::Categories(levels) = &mut self.coding {
            levels.is_declared = true;
        }
        self
    }

    /// Makes every value that is none of the categories count as the one at `pool`.
    pub(crate) fn with_pool(mut self, pool: usize) -> Self {
        if let Coding::Categories(levels) = &mut self.coding {
            levels.pool = Some(pool);
        }
        self
    }

    pub(crate) fn text(name: impl Into<String>, vocabulary: Option<Arc<Vocabulary>>) -> Self {
        Self::new(name, Coding::Text(vocabulary))
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The categories in coding order, or `None` for a column of numbers or text.
    pub fn categories(&self) -> Option<&[String]> {
        self.levels().map(|levels| &*levels.names)
    }

    fn levels(&self) -> Option<&Levels> {
        match &self.coding {
            Coding::Categories(levels) => Some(levels),
            Coding::Number(_) | Coding::Text(_) => None,
        }
    }

    pub(crate) fn pool(&self) -> Option<usize> {
        self.levels()?.pool
    }

    /// The categories, if they were found in the rows.
    pub(crate) fn undeclared_categories(&self) -> Option<&[String]> {
        self.levels()
            .filter(|it| !it.is_declared)
            .map(|it| &*it.names)
    }

    pub(crate) fn is_free_text(&self, nrows: usize) -> bool {
        (self.one_hot()).is_some_and(|values| are_free_text(values, nrows))
    }

    /// Whether the column holds text.
    pub fn is_text(&self) -> bool {
        matches!(self.coding, Coding::Text(_))
    }

    /// `None` for a column of categories or text.
    pub(crate) fn unit(&self) -> Option<&Unit> {
        match &self.coding {
            Coding::Number(unit) => Some(unit),
            Coding::Categories(_) | Coding::Text(_) => None,
        }
    }

    pub(crate) fn vocabulary(&self) -> Option<&Arc<Vocabulary>> {
        match &self.coding {
            Coding::Text(vocabulary) => vocabulary.as_ref(),
            Coding::Number(_) | Coding::Categories(_) => None,
        }
    }

    /// The number of features that code this column.
    pub fn width(&self) -> usize {
        match &self.coding {
            Coding::Text(vocabulary) => vocabulary.as_ref().map_or(0, |it| it.width()),
            _ => self.one_hot().map_or(1, <[String]>::len),
        }
    }

    /// The name of this column's feature at `offset`.
    pub(crate) fn feature_name(&self, offset: usize) -> String {
        match (self.one_hot(), self.vocabulary()) {
            (Some(categories), _) => format!("{}={}", self.name, categories[offset]),
            (_, Some(vocabulary)) => match vocabulary.term(offset) {
                Some(term) => format!("{}:{term}", self.name),
                None => format!("{}:<encoder.{offset}>", self.name),
            },
            _ => self.name.clone(),
        }
    }

    /// Whether this column's features can stand for those of `other`.
    pub(crate) fn is_coded_like(&self, other: &Self) -> bool {
        let holds_its_number = |it: &Self| {
            let is_flag =
                it.pool().is_none() && it.categories().is_some_and(|all| all == ["0", "1"]);
            is_flag || it.unit() == Some(&Unit::Plain)
        };
        match (self.unit(), other.unit()) {
            (Some(Unit::Named(_)), Some(_)) if other.is_legacy => true,
            (Some(given), Some(wanted)) => wanted.takes(given),
            _ => self.coding == other.coding || (holds_its_number(self) && holds_its_number(other)),
        }
    }

    pub(crate) fn one_hot(&self) -> Option<&[String]> {
        self.categories().filter(|categories| categories.len() > 2)
    }
}

/// Most of these categories are phrases, and there are too many of them to be a list of answers.
pub(crate) fn are_free_text(values: &[impl AsRef<str>], nrows: usize) -> bool {
    const MANY: usize = 20;
    let is_phrase = |value: &&str| {
        let words = (value.split_whitespace()).filter(|it| it.contains(char::is_alphabetic));
        words.take(3).count() == 3 || value.chars().filter(|&it| is_unspaced(it)).nth(5).is_some()
    };
    let are_many = 2 * values.len() > nrows || values.len() >= MANY.max(nrows / 10);
    are_many && 2 * values.iter().map(AsRef::as_ref).filter(is_phrase).count() > values.len()
}

/// All the columns of a feature matrix, with the feature names that they give.
#[derive(Debug, Eq)]
pub(crate) struct Columns {
    width: usize,
    /// Set if the columns are numeric, and named after their numbers from this one on. They are then
    /// listed only on demand.
    first_number: Option<usize>,
    listed: OnceLock<Vec<Column>>,
    feature_names: OnceLock<Vec<String>>,
    /// If a column has a vocabulary, the same columns with their text raw.
    raw: Option<Arc<Self>>,
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width
            && match (self.first_number, other.first_number) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => self.list() == other.list(),
            }
    }
}

/// The name of a feature that has only its number in a file.
pub(crate) fn numbered_name(number: usize) -> String {
    format!("#{number}")
}

/// A name that ends in a number, as what comes before and that number.
pub(crate) fn split_number(name: &str) -> Option<(&str, usize)> {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    Some((stem, name[stem.len()..].parse().ok()?))
}

impl Columns {
    pub(crate) fn new(columns: Vec<Column>) -> Result<Self> {
        require_distinct(columns.iter().map(Column::name))?;
        let raw = |column: &Column| match column.is_text() {
            true => Column::text(&column.name, None),
            false => column.clone(),
        };
        let has_terms = columns.iter().any(|column| column.vocabulary().is_some());
        let raw = has_terms.then(|| Self::new(columns.iter().map(raw).collect()).map(Arc::new));
        Ok(Self {
            width: columns.iter().map(Column::width).sum(),
            first_number: None,
            raw: raw.transpose()?,
            listed: columns.into(),
            feature_names: OnceLock::new(),
        })
    }

    #[cfg(any(feature = "io", feature = "persist"))]
    pub(crate) fn numbered(first: usize, width: usize) -> Self {
        Self {
            width,
            first_number: Some(first),
            listed: OnceLock::new(),
            feature_names: OnceLock::new(),
            raw: None,
        }
    }

    /// The number of features.
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn first_number(&self) -> Option<usize> {
        self.first_number
    }

    /// A feature with its name, if there are `columns`.
    pub(crate) fn feature(columns: Option<&Self>, index: usize) -> Named {
        match columns.and_then(|it| it.first_number.filter(|_| index < it.width)) {
            Some(first) => Named {
                index,
                name: Some(numbered_name(first + index)),
            },
            None => Named::among(columns.map(Self::feature_names), index),
        }
    }

    /// Whether these are a model's columns, and one of them is text.
    pub(crate) fn has_terms(&self) -> bool {
        self.raw.is_some()
    }

    /// The columns as a data set has them.
    pub(crate) fn raw(self: &Arc<Self>) -> &Arc<Self> {
        self.raw.as_ref().unwrap_or(self)
    }

    pub(crate) fn list(&self) -> &[Column] {
        self.listed.get_or_init(|| {
            let numbers = (self.first_number.unwrap_or_default()..).take(self.width);
            numbers.map(numbered_name).map(Column::numeric).collect()
        })
    }

    pub(crate) fn text_columns(&self) -> impl Iterator<Item = &Column> {
        let listed = self.listed.get().filter(|_| self.first_number.is_none());
        listed.into_iter().flatten().filter(|it| it.is_text())
    }

    /// The embedding of each text column that has one, with its features. All have one encoder.
    pub(crate) fn embeddings(&self) -> impl Iterator<Item = (&Embedding, Range<usize>)> {
        let columns = self.has_terms().then(|| self.with_starts());
        columns.into_iter().flatten().filter_map(|(column, start)| {
            let embedding = column.vocabulary()?.embedding.as_ref()?;
            Some((embedding, start..start + embedding.centre.len()))
        })
    }

    pub(crate) fn feature_names(&self) -> &[String] {
        self.feature_names.get_or_init(|| {
            let columns = self.list().iter();
            (columns.flat_map(|column| (0..column.width()).map(|at| column.feature_name(at))))
                .collect()
        })
    }

    /// As [`Self::with_starts`], but without numbered columns. Those are all plain numbers, and listing them would make their names.
    fn named_with_starts(&self) -> impl Iterator<Item = (&Column, usize)> {
        let listed = self.first_number().is_none().then(|| self.with_starts());
        listed.into_iter().flatten()
    }

    /// Each categorical column with its features, ascending.
    pub(crate) fn categorical_spans(&self) -> impl Iterator<Item = (&Column, Range<usize>)> {
        self.named_with_starts()
            .filter(|(column, _)| column.categories().is_some())
            .map(|(column, start)| (column, start..start + column.width()))
    }

    /// Each feature that has a unit, with that unit.
    pub(crate) fn units(&self) -> impl Iterator<Item = (usize, &Unit)> {
        self.named_with_starts()
            .filter_map(|(column, feature)| Some((feature, column.unit()?)))
            .filter(|(_, unit)| **unit != Unit::Plain)
    }

    /// Those of the [`Self::categorical_spans`] that have a feature for each category.
    pub(crate) fn one_hot_spans(&self) -> impl Iterator<Item = (&Column, Range<usize>)> {
        (self.categorical_spans()).filter(|(column, _)| column.one_hot().is_some())
    }

    /// Each column with the index of its first feature.
    pub(crate) fn with_starts(&self) -> impl Iterator<Item = (&Column, usize)> {
        self.list().iter().scan(0, |next, column| {
            let start = *next;
            *next += column.width();
            Some((column, start))
        })
    }
}

pub(crate) fn require_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::DuplicateName { name: name.into() }),
        None => Ok(()),
    }
}
