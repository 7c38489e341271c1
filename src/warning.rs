//! Things worth knowing that do not stop a read or a fit.

use crate::error::{Named, listed, quoted};

/// Something worth knowing about a data set or a fit. The library never prints these.
///
/// It is also a [`std::error::Error`], for a program that would rather stop on one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A label has one value in all training rows, so it is always predicted as that value.
    #[error(
        "label {label} is {} in every training row, and is always predicted so", u8::from(*value)
    )]
    #[non_exhaustive]
    ConstantLabel {
        /// The label.
        label: Named,
        /// Its one value.
        value: bool,
    },

    /// A label has cells that the caller has marked as unknown, and no row is known to lack it.
    #[error("label {label} is {}", never_absent(*present))]
    #[non_exhaustive]
    NeverAbsent {
        /// The label.
        label: Named,
        /// The rows that are known to have it.
        present: usize,
    },

    /// A rule with [`min_precision`](crate::DecisionRule::min_precision) predicts nothing.
    #[error(
        "the model predicts no label, as the held-out rows did not show the precision that was asked for: \
         give it more rows, or ask for less"
    )]
    Abstains,

    /// A selected feature has its commonest value in all but a handful of rows.
    #[error(
        "feature {feature} is selected, but rests on only {rows} of the rows (or groups), so its \
         effect is uncertain"
    )]
    #[non_exhaustive]
    RareFeature {
        /// The feature.
        feature: Named,
        /// Those rows, or their groups if the data has groups.
        rows: usize,
    },

    /// A solver stopped before it met its tolerance.
    #[error(
        "label {label} did not converge in {iterations} iterations (residual {residual:.1e}): \
         scale the features, penalise more or allow more iterations"
    )]
    #[non_exhaustive]
    NotConverged {
        /// The label being fitted.
        label: Named,
        /// The iterations spent.
        iterations: usize,
        /// The solver's measure of the distance left to the optimum.
        residual: f64,
    },

    /// One value lies far from its feature's others. The self-tuning presets, the short list and `many_labels` limit its
    /// effect. A published method takes it as it is, so it may have decided that fit.
    #[error(
        "row {row} (from 0), feature {feature} is {value:?}, which is far from the feature's other \
         values: if it is a slip or a code, correct it or make it missing"
    )]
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
    #[error(
        "feature {feature} had a training value far from its others: if that is a slip or a code, \
         correct it or make it missing"
    )]
    #[non_exhaustive]
    Outlier {
        /// The feature.
        feature: Named,
    },

    /// A feature's values are far larger or smaller than the method suits, and it does not
    /// scale them.
    #[error(
        "feature {feature} has a range of about {size:.1e}, and this method is sensitive to a \
         feature's unit: scale the features first, with `Scale::standard()`"
    )]
    #[non_exhaustive]
    UnscaledFeature {
        /// The feature.
        feature: Named,
        /// The range of its usual values. A model file keeps only the nearest power of ten.
        size: f64,
    },

    /// Many training rows have no label, but the caller has asked for 0/0 to count as 0, so every row gets one.
    #[error(
        "{:.0}% of the training rows have no label, but where 0/0 counts as 0, the F-measure \
         maximiser gives every row at least one: the default rule for 0/0 leaves such rows empty",
        100.0 * share
    )]
    #[non_exhaustive]
    UnlabelledRows {
        /// Their share of the rows, by weight.
        share: f64,
    },

    /// The model's search ran out of its budget on some training rows, so it will on new ones.
    #[error(
        "exact inference runs out of its budget on training row {row} (from 0), so predictions \
         will fail too: use `Inference::beam(16)` or `auto_subset`, or raise `max_nodes`"
    )]
    #[non_exhaustive]
    SearchOverBudget {
        /// The first such row, from 0.
        row: usize,
    },

    /// A column plainly names its rows, so it was read as their ids or left out, and is no feature.
    #[error(
        "column {} looks like an ID, so it is no feature: to make it one, use the option `as_features`",
        quoted(column)
    )]
    #[non_exhaustive]
    IdentifierColumn {
        /// The column.
        column: String,
    },

    /// A column plainly holds free text, so it was read as text.
    #[error(
        "column {} was read as free text: if its values are categories, use the option `categorical`",
        quoted(column)
    )]
    #[non_exhaustive]
    FreeText {
        /// The column.
        column: String,
    },

    /// A line of a CSV file or a row of a sheet was taken for a title, a note or a repeated header, and left out.
    #[error(
        "line {line} is not a row of the table, and was left out: {}",
        quoted(text)
    )]
    #[non_exhaustive]
    SkippedLine {
        /// The line, from 1.
        line: usize,
        /// What it holds.
        text: String,
    },

    /// A column without a name was taken for row names, and left out.
    #[error("column {position} has no name, so it was taken for row names and left out")]
    #[non_exhaustive]
    SkippedColumn {
        /// Its position in the file, from 1.
        position: usize,
    },

    /// A workbook's sheet is hidden or holds only notes, and another holds the table.
    #[error(
        "the sheet {} was left out: to read it, use the option `sheet`",
        quoted(name)
    )]
    #[non_exhaustive]
    SkippedSheet {
        /// The sheet.
        name: String,
    },

    /// A test file has categories that the training data lacked, or that the model pooled. Each is
    /// coded as a rare one if the model pooled any, and else as missing.
    #[error(
        "column {} has a category that was absent or rare in training, such as {}, in {rows} of the \
         rows: it counts as a rare one, or else as missing",
        quoted(column),
        quoted(first)
    )]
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
    #[error("features that the training data lacked were left out ({values} of the values)")]
    #[non_exhaustive]
    UnseenFeatures {
        /// The number of values left out.
        values: usize,
    },

    /// A test file has labels that the training data lacked. They follow the known labels.
    #[error(
        "the training data lacked {} of the labels, which count as misses: {}",
        names.len(),
        listed(names, 5)
    )]
    #[non_exhaustive]
    UnseenLabels {
        /// Their names.
        names: Vec<String>,
    },
}

fn never_absent(present: usize) -> String {
    match present {
        0 => "unknown in every row, so nothing can be learnt about it".into(),
        _ => format!(
            "1 in {present} of the rows and unknown in all the others, so it is always predicted: \
             give 0 where it is absent"
        ),
    }
}

#[cfg(any(feature = "persist", feature = "plot"))]
impl Warning {
    /// The warning without any value from the training data, for a model file or a report.
    pub(crate) fn without_cells(self) -> Self {
        match self {
            Self::ExtremeValue { feature, .. } => Self::Outlier { feature },
            // If the least value is 0, the exact range would reveal the greatest.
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
