//! Things worth knowing that do not stop a read or a fit.

use std::fmt::{self, Display};

use crate::error::{Named, listed, quoted};

/// Something worth knowing about a data set or a fit. The library never prints these.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// A label has one value in all training rows, so it is always predicted as that value.
    #[non_exhaustive]
    ConstantLabel {
        /// The label.
        label: Named,
        /// Its one value.
        value: bool,
    },

    /// A label has unknown cells, and no row is known to lack it. A blank may have meant absent.
    #[non_exhaustive]
    NeverAbsent {
        /// The label.
        label: Named,
        /// The rows that are known to have it.
        present: usize,
    },

    /// A selected feature has its commonest value in all but a handful of rows.
    #[non_exhaustive]
    RareFeature {
        /// The feature.
        feature: Named,
        /// Those rows, or their groups if the data has groups.
        rows: usize,
    },

    /// A solver stopped before it met its tolerance.
    #[non_exhaustive]
    NotConverged {
        /// The label being fitted.
        label: Named,
        /// The iterations spent.
        iterations: usize,
        /// The solver's measure of the distance left to the optimum.
        residual: f64,
    },

    /// One value lies so far from its feature's others that it may have decided the fit.
    #[non_exhaustive]
    ExtremeValue {
        /// The row, from 0.
        row: usize,
        /// The feature.
        feature: Named,
        /// The value.
        value: f64,
    },

    /// An [`ExtremeValue`](Self::ExtremeValue) as a model file or a report keeps it, without its row and value.
    #[non_exhaustive]
    Outlier {
        /// The feature.
        feature: Named,
    },

    /// A feature's values are far larger or smaller than the method suits, and it does not
    /// scale them.
    #[non_exhaustive]
    UnscaledFeature {
        /// The feature.
        feature: Named,
        /// The range of its usual values. A model file keeps only the nearest power of ten.
        size: f64,
    },

    /// Many training rows have no label, but the model's rule gives every row at least one.
    #[non_exhaustive]
    UnlabelledRows {
        /// Their share of the rows, by weight.
        share: f64,
    },

    /// The model's search ran out of its budget on some training rows, so it will on new ones.
    #[non_exhaustive]
    SearchOverBudget {
        /// The first such row, from 0.
        row: usize,
    },

    /// A feature column has the name or the many different values of an identifier.
    #[non_exhaustive]
    IdentifierColumn {
        /// The column.
        column: String,
    },

    /// Two tags or categories in a CSV column differ only in case, spacing, accents, a last
    /// full stop or the form of a number. They are kept apart.
    #[non_exhaustive]
    SimilarValues {
        /// The column.
        column: String,
        /// One of the values.
        first: String,
        /// The other.
        second: String,
    },

    /// The labels were taken from an ARFF relation's `-C`, but the relation also records a Weka
    /// filter that can add or move attributes, so `-C` may point at the wrong ones.
    #[non_exhaustive]
    DoubtfulLabels {
        /// The first attribute that was read as a label.
        first: String,
    },

    /// Every cell of a column is a number with the same unit, as `70 kg` is. The numbers are read.
    #[non_exhaustive]
    DroppedUnit {
        /// The column.
        column: String,
        /// The unit, as the first cell has it.
        unit: String,
    },

    /// Some rows share an id, but the data has no groups, so folds will part them.
    #[non_exhaustive]
    RepeatedIds {
        /// The column of ids.
        column: String,
    },

    /// A column looks like free text, but each of its values was read as a category.
    #[non_exhaustive]
    FreeText {
        /// The column.
        column: String,
    },

    /// A line of a CSV file was taken for a title, a note or a repeated header, and left out.
    #[non_exhaustive]
    SkippedLine {
        /// The line, from 1.
        line: usize,
        /// What it holds.
        text: String,
    },

    /// A CSV column without a name was taken for row names, and left out.
    #[non_exhaustive]
    SkippedColumn {
        /// Its position in the file, from 1.
        position: usize,
    },

    /// A test file has categories that the training data lacked, or that the model pooled. Each is
    /// coded as a rare one if the model pooled any, and else as none of the known ones.
    #[non_exhaustive]
    UnseenCategories {
        /// The column.
        column: String,
        /// The first such category.
        first: String,
        /// The number of rows that have one.
        rows: usize,
    },

    /// A LIBSVM test file has feature indices that the training data lacked. They are left out.
    #[non_exhaustive]
    UnseenFeatures {
        /// The number of values left out.
        values: usize,
    },

    /// A test file has labels that the training data lacked. They follow the known labels.
    #[non_exhaustive]
    UnseenLabels {
        /// Their names.
        names: Vec<String>,
    },
}

#[cfg(any(feature = "persist", feature = "plot"))]
impl Warning {
    /// The form of a fit's warning that may leave the program.
    pub(crate) fn without_cells(self) -> Self {
        match self {
            Self::ExtremeValue { feature, .. } => Self::Outlier { feature },
            // A range from 0 is the greatest cell.
            Self::UnscaledFeature { feature, size } => Self::UnscaledFeature {
                feature,
                size: format!("1e{}", size.log10().round())
                    .parse()
                    .unwrap_or(size),
            },
            other => other,
        }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConstantLabel { label, value } => write!(
                f,
                "label {label} is {} in every training row, and is always predicted so",
                u8::from(*value)
            ),
            Self::NeverAbsent { label, present: 0 } => write!(
                f,
                "label {label} is unknown in every row, so nothing can be learnt about it"
            ),
            Self::NeverAbsent { label, present } => write!(
                f,
                "label {label} is 1 in {present} of the rows and unknown in all the others: if \
                 blank means absent, set the option `blank_labels` to absent, or give 0 for it"
            ),
            Self::RareFeature { feature, rows } => write!(
                f,
                "feature {feature} is selected, but rests on only {rows} of the rows (or groups): \
                 do not report its effect as a finding"
            ),
            Self::NotConverged {
                label,
                iterations,
                residual,
            } => write!(
                f,
                "label {label} did not converge in {iterations} iterations (residual \
                 {residual:.1e}): scale the features, penalise more or allow more iterations"
            ),
            Self::ExtremeValue {
                row,
                feature,
                value,
            } => write!(
                f,
                "row {row} (from 0), feature {feature} is {value:?}, which is far from the \
                 feature's other values and may have decided the fit: correct it, or make it \
                 missing and impute it"
            ),
            Self::Outlier { feature } => write!(
                f,
                "feature {feature} had a training value far from its others, which may have decided \
                 the fit: correct it, or make it missing and impute it"
            ),
            Self::UnscaledFeature { feature, size } => write!(
                f,
                "feature {feature} has a range of about {size:.1e}, and this method is sensitive \
                 to a feature's unit: scale the features first, with `Scale::standard()`"
            ),
            Self::UnlabelledRows { share } => write!(
                f,
                "{:.0}% of the training rows have no label, but the F-measure maximiser gives \
                 every row at least one: use `auto_subset`, `auto` with another metric such as \
                 micro_f1, or `Inference::f_measure().empty_is_perfect(true)`",
                100.0 * share
            ),
            Self::SearchOverBudget { row } => write!(
                f,
                "exact inference runs out of its budget on training row {row} (from 0), so \
                 predictions will fail too: use `Inference::beam(16)` or `auto_subset`, or raise \
                 `max_nodes`"
            ),
            Self::IdentifierColumn { column } => write!(
                f,
                "column {} looks like an ID, by its name or its many values: name it in the \
                 option `id` or `groups`, or leave it out with the option `ignore`. If it is free \
                 text, name it in the option `text`",
                quoted(column)
            ),
            Self::SimilarValues {
                column,
                first,
                second,
            } => write!(
                f,
                "column {} has both {} and {}, which count as different: spell them alike if \
                 they are the same",
                quoted(column),
                quoted(first),
                quoted(second)
            ),
            Self::DoubtfulLabels { first } => write!(
                f,
                "the labels, from {} on, come from a `-C` that a Weka filter may have made \
                 stale: if they are wrong, name them with the option `xml` or `labels`",
                quoted(first)
            ),
            Self::DroppedUnit { column, unit } => write!(
                f,
                "column {} was read as numbers, without their unit {}: if they are codes, use the \
                 option `categorical`",
                quoted(column),
                quoted(unit)
            ),
            Self::RepeatedIds { column } => write!(
                f,
                "column {} repeats some ids: if those rows belong together, name it in the option \
                 `groups` too, or held-out scores will be too high",
                quoted(column)
            ),
            Self::FreeText { column } => write!(
                f,
                "column {} looks like free text, but each of its values became a category: to learn \
                 from its words, name it in the option `text`",
                quoted(column)
            ),
            Self::SkippedLine { line, text } => write!(
                f,
                "line {line} is not a row of the table, and was left out: {}",
                quoted(text)
            ),
            Self::SkippedColumn { position } => write!(
                f,
                "column {position} has no name, so it was taken for row names and left out"
            ),
            Self::UnseenCategories {
                column,
                first,
                rows,
            } => write!(
                f,
                "column {} has a category that was absent or rare in training, such as {}, in {rows} \
                 of the rows: it counts as a rare one, or else as none of the known ones",
                quoted(column),
                quoted(first)
            ),
            Self::UnseenFeatures { values } => write!(
                f,
                "features that the training data lacked were left out ({values} of the values)"
            ),
            Self::UnseenLabels { names } => write!(
                f,
                "the training data lacked {} of the labels, which count as misses: {}",
                names.len(),
                listed(names, 5)
            ),
        }
    }
}
