//! Which feature a LIBSVM index stands for, and which label a label number.
//!
//! A file need not say whether it counts features from 0 or 1. So each feature is named after its
//! index, as `#1`, and a model's schema thereby tells how its training file was read.

use std::collections::HashMap;
use std::sync::Arc;

use crate::data::{Columns, FeatureMatrix, Occurring, Schema, numbered_name};
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::plan::known_labels;

/// How many more features than values a file may have, and still get names. Past that, as with
/// hashed features, the names would take far more memory than the file.
const SPARE_NAMES: usize = 1 << 20;

/// Gives the features their names, which are listed only on demand if few of them occur.
pub(super) fn named(x: FeatureMatrix, base: usize, values: usize) -> Parsed<FeatureMatrix> {
    if x.ncols() > values + SPARE_NAMES {
        return Ok(x);
    }
    if Occurring::in_matrix(&x).is_some() {
        let columns = Columns::numbered(base, x.ncols());
        return Ok(x.with_columns(Arc::new(columns))?);
    }
    let numbers = base..base + x.ncols();
    Ok(x.with_names(numbers.map(numbered_name))?)
}

/// The index of the first feature, if the features were named by this reader.
pub(super) fn recorded_base(schema: &Schema) -> Option<usize> {
    if let Some(base) = schema.columns.as_ref()?.first_number() {
        return Some(base);
    }
    let names = schema.feature_names()?;
    let counts_from =
        |&base: &usize| (names.iter().zip(base..)).all(|(name, at)| *name == numbered_name(at));
    [1, 0].into_iter().find(counts_from)
}

/// Each label's number in a file: its name if it came from LIBSVM, since labels may have been
/// dropped since, and otherwise its position.
pub(super) fn label_numbers(schema: &Schema) -> Vec<usize> {
    let from_libsvm = schema.columns.is_none() || recorded_base(schema).is_some();
    let number = |name: &String| {
        let number: u32 = name.parse().ok()?;
        (number.to_string() == *name).then_some(number as usize)
    };
    let names = schema.label_names().filter(|_| from_libsvm);
    let numbers = names.and_then(|names| names.iter().map(number).collect());
    numbers.unwrap_or_else(|| (0..schema.nlabels).collect())
}

/// What a file shows of how it counts its features.
#[derive(Default)]
pub(super) struct Indices {
    pub(super) declared_base: Option<usize>,
    pub(super) declared_width: Option<usize>,
    /// The first line with an index 0.
    zero: Option<usize>,
    /// The highest index, and the first line with it.
    highest: Option<(usize, usize)>,
}

impl Indices {
    pub(super) fn observe(&mut self, lowest: usize, highest: usize, line: usize) {
        if lowest == 0 {
            self.zero.get_or_insert(line);
        }
        if self.highest.is_none_or(|(known, _)| highest > known) {
            self.highest = Some((highest, line));
        }
    }

    /// The index of the first feature, and the number of features.
    pub(super) fn resolve(&self, options: &ReadOptions) -> Parsed<(usize, usize)> {
        let shown = self.declared_base.or(self.zero.map(|_| 0));
        let base = match (options.index_base, &options.like) {
            (Some(base), _) => base,
            (None, Some(schema)) => self.base_like(schema, shown)?,
            (None, None) => shown.unwrap_or(1),
        };
        // Only the caller can ask for index 0 to be dropped, as a feature that training lacked.
        let drops_zero = options.index_base.is_some() && options.like.is_some();
        if let Some(line) = self.zero.filter(|_| base == 1 && !drops_zero) {
            let cause =
                "feature index 0, but the indices count from 1: see the option `index_base`";
            return Err(Fault::new(cause).at_line(line));
        }
        let (highest, line) = self.highest.unwrap_or_default();
        let needed = self.highest.map_or(0, |_| highest.saturating_add(1) - base);
        let width = options.nfeatures.or(self.declared_width).unwrap_or(needed);
        if needed > width {
            let cause =
                format!("feature {highest} is out of range: there are {width}, from index {base}");
            return Err(Fault::new(cause).at_line(line));
        }
        Ok((base, options.like.as_ref().map_or(width, Schema::nfeatures)))
    }

    fn base_like(&self, schema: &Schema, shown: Option<usize>) -> Parsed<usize> {
        match (recorded_base(schema), shown) {
            (Some(trained), Some(shown)) if trained != shown => Err(Fault::new(format!(
                "this file counts its features from {shown}, but the training file was read as \
                 counting from {trained}. Set the option `index_base` to {trained} if an index \
                 means the same in both, or to {shown} if they are one apart"
            ))
            .at_line(self.zero.unwrap_or(1))),
            (Some(base), _) | (None, Some(base)) => Ok(base),
            (None, None) if self.highest.is_none_or(|(at, _)| at == schema.nfeatures) => Ok(1),
            (None, None) => refuse!(
                "neither this file nor the training data shows whether features count from 0 or \
                 1: set the option `index_base`"
            ),
        }
    }
}

/// The place of each label number among the training data's labels, which new labels follow.
pub(super) struct LabelMap {
    places: HashMap<usize, usize>,
    pub(super) names: Vec<String>,
}

impl LabelMap {
    pub(super) fn new(schema: &Schema) -> Self {
        Self {
            places: label_numbers(schema).into_iter().zip(0..).collect(),
            names: known_labels(schema),
        }
    }

    pub(super) fn place(&mut self, label: usize) -> usize {
        *self.places.entry(label).or_insert_with(|| {
            self.names.push(label.to_string());
            self.names.len() - 1
        })
    }
}
