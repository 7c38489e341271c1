//! The figures that describe a data set.

use std::collections::HashSet;
use std::fmt::{self, Display};

use super::MultiLabelData;
use crate::error::Named;

/// With fewer positives than this, some fold of a five-fold split has none.
const RARE_BELOW: usize = 5;

/// The figures that describe a data set, from [`MultiLabelData::summary`]. It prints as a table.
///
/// Every row counts once, whatever its weight. An unknown label counts as not positive, except in
/// the prevalence, which leaves it out.
///
/// ```
/// use linfa_multilabel::{MultiLabelData, ndarray::array};
///
/// let y = array![[1, 1], [1, 0], [1, 0], [1, 1]];
/// let summary = MultiLabelData::new(array![[1.0], [2.0], [3.0], [4.0]], &y)?.summary();
/// assert_eq!(summary.positives, [4, 2]);
/// assert_eq!((summary.cardinality, summary.distinct_label_sets), (1.5, 2));
/// assert_eq!(summary.constant_labels[0].index, 0);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of rows.
    pub rows: usize,
    /// The number of features, after one-hot coding.
    pub features: usize,
    /// The names of the text columns, which give no features until a fit.
    pub text_columns: Vec<String>,
    /// The number of labels.
    pub labels: usize,
    /// One name per label: its index, if it has no other.
    pub label_names: Vec<String>,
    /// The number of positive rows of each label.
    pub positives: Vec<usize>,
    /// Each label's share of positives among the rows where it is known, if there are any.
    pub prevalence: Vec<Option<f64>>,
    /// The sum of all feature values that are not missing.
    pub feature_sum: f64,
    /// The number of feature values that are neither zero nor missing.
    pub nonzero_values: usize,
    /// The number of feature values that are missing (NaN).
    pub missing_values: usize,
    /// The number of label cells that are unknown.
    pub unknown_labels: usize,
    /// The number of rows with no positive label.
    pub unlabelled_rows: usize,
    /// The mean number of positive labels in a row.
    pub cardinality: f64,
    /// The cardinality divided by the number of labels.
    pub density: f64,
    /// The number of different label sets, the empty one included.
    pub distinct_label_sets: usize,
    /// The labels that are not constant, but have fewer than five positive rows.
    pub rare_labels: Vec<Named>,
    /// The labels that have one value in all the rows where they are known.
    pub constant_labels: Vec<Named>,
}

impl MultiLabelData {
    /// Describes the data: its sizes, cardinality, density, and rare and constant labels.
    pub fn summary(&self) -> Summary {
        let (rows, labels) = (self.nrows(), self.nlabels());
        let count = |label| {
            let unknown = self.labels.unknown_rows(label).count();
            (self.labels.positives(label).len(), unknown)
        };
        let (positives, unknown): (Vec<usize>, Vec<usize>) = (0..labels).map(count).unzip();
        let known = |label: usize| rows - unknown[label];
        let varies = |label: usize| (1..known(label)).contains(&positives[label]);
        let prevalence = |at| (known(at) > 0).then(|| positives[at] as f64 / known(at) as f64);
        let named = |label: usize| Named::among(self.label_names(), label);
        let labels_where = |holds: &dyn Fn(usize) -> bool| {
            let chosen = (0..labels).filter(|&label| holds(label));
            chosen.map(named).collect()
        };

        let values = || self.features.each_stored();
        let present = || values().filter(|value| !value.is_nan());
        let label_sets = self.labels.label_sets();
        let cardinality = positives.iter().sum::<usize>() as f64 / rows.max(1) as f64;
        Summary {
            rows,
            features: self.nfeatures(),
            text_columns: (self.features.coding().into_iter())
                .flat_map(|all| all.text_columns().map(|column| column.name().into()))
                .collect(),
            labels,
            label_names: (0..labels)
                .map(|label| named(label).name.unwrap_or_else(|| label.to_string()))
                .collect(),
            prevalence: (0..labels).map(prevalence).collect(),
            feature_sum: present().fold(0.0, |sum, value| sum + value),
            nonzero_values: present().filter(|&value| value != 0.0).count(),
            missing_values: values().count() - present().count(),
            unknown_labels: unknown.iter().sum(),
            unlabelled_rows: label_sets.iter().filter(|set| set.is_empty()).count(),
            cardinality,
            density: cardinality / labels.max(1) as f64,
            distinct_label_sets: label_sets.iter().collect::<HashSet<_>>().len(),
            rare_labels: labels_where(&|label| varies(label) && positives[label] < RARE_BELOW),
            constant_labels: labels_where(&|label| !varies(label) && known(label) > 0),
            positives,
        }
    }
}

/// The count, then the first few names.
fn listed(labels: &[Named]) -> String {
    const SHOWN: usize = 8;
    let names: Vec<String> = labels.iter().take(SHOWN).map(Named::to_string).collect();
    match labels.len() {
        0 => "0".into(),
        count if count > SHOWN => format!("{count}: {}, ...", names.join(", ")),
        count => format!("{count}: {}", names.join(", ")),
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures: [(&str, &dyn Display); 13] = [
            ("rows", &self.rows),
            ("features", &self.features),
            ("labels", &self.labels),
            ("non-zero values", &self.nonzero_values),
            ("missing values", &self.missing_values),
            ("feature sum", &format!("{:.4}", self.feature_sum)),
            ("cardinality", &format!("{:.4}", self.cardinality)),
            ("density", &format!("{:.4}", self.density)),
            ("distinct label sets", &self.distinct_label_sets),
            ("unlabelled rows", &self.unlabelled_rows),
            ("unknown label cells", &self.unknown_labels),
            ("rare labels", &listed(&self.rare_labels)),
            ("constant labels", &listed(&self.constant_labels)),
        ];
        for (name, figure) in figures {
            writeln!(f, "{name:<21}{figure}")?;
        }
        if !self.text_columns.is_empty() {
            writeln!(f, "{:<21}{}", "text columns", self.text_columns.join(", "))?;
        }
        write!(f, "\npositives   share  label")?;
        let counts = self.positives.iter().zip(&self.prevalence);
        for (name, (positives, share)) in self.label_names.iter().zip(counts) {
            let share = share.map_or("?".into(), |share| format!("{:.1}%", 100.0 * share));
            write!(f, "\n{positives:>9}  {share:>6}  {name}")?;
        }
        Ok(())
    }
}
