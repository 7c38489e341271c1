//! The built-in metrics, each as a function and as a constructor of [`Metric`].

use std::str::FromStr;

use ndarray::{Array2, AsArray, Ix2};

use super::metric::Kind;
use super::propensity::Propensities;
use super::ranking::{self, Ranking, Top};
use super::sets::{Average, Ratio};
use super::{Evaluation, Metric};
use crate::data::{AsLabels, LabelStore};
use crate::error::{Error, Result, quoted};
use crate::numeric::sorted_set;

macro_rules! constructor {
    ($name:ident, $kind:expr) => {
        impl Metric {
            #[doc = concat!("See [`", stringify!($name), "`].")]
            pub fn $name() -> Self {
                Self::new(stringify!($name), $kind)
            }
        }
    };
}

macro_rules! set_metrics {
    ($($(#[$doc:meta])* $name:ident: $ratio:ident, $average:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// If the shapes differ, there are no rows or no labels, or a label is not 0 or 1.
        pub fn $name(truth: impl AsLabels, predicted: impl AsLabels) -> Result<f64> {
            Evaluation::new(truth, predicted)?.score(&Metric::$name())
        }

        constructor!($name, Kind::Sets(Ratio::$ratio, Average::$average));
    )*
        const OF_SETS: &[fn() -> Metric] = &[$(Metric::$name),*];
    };
}

set_metrics! {
    /// The share of rows whose labels are all right.
    #[doc(alias = "exact_match", alias = "accuracy_score")]
    subset_accuracy: AllRight, Example;
    /// The share of cells that are wrong. Lower is better.
    hamming_loss: Wrong, Micro;
    /// F1 = 2·TP / (2·TP + FP + FN) of each row, averaged.
    example_f1: F1, Example;
    /// F1 = 2·TP / (2·TP + FP + FN) of each label, averaged.
    macro_f1: F1, Macro;
    /// F1 = 2·TP / (2·TP + FP + FN) of all cells together.
    micro_f1: F1, Micro;
    /// TP / (TP + FP) of each row, averaged.
    example_precision: Precision, Example;
    /// TP / (TP + FP) of each label, averaged.
    macro_precision: Precision, Macro;
    /// TP / (TP + FP) of all cells together.
    micro_precision: Precision, Micro;
    /// TP / (TP + FN) of each row, averaged.
    example_recall: Recall, Example;
    /// TP / (TP + FN) of each label, averaged.
    macro_recall: Recall, Macro;
    /// TP / (TP + FN) of all cells together.
    micro_recall: Recall, Micro;
    /// TP / (TP + FP + FN) of each row, averaged. MEKA calls this accuracy.
    example_jaccard: Jaccard, Example;
    /// TP / (TP + FP + FN) of each label, averaged.
    macro_jaccard: Jaccard, Macro;
    /// TP / (TP + FP + FN) of all cells together.
    micro_jaccard: Jaccard, Micro;
}

macro_rules! score_metrics {
    ($($(#[$doc:meta])* $name:ident: $kind:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// If the shapes differ, there are no rows or no labels, a label is not 0 or 1, or a score
        /// is NaN.
        pub fn $name<'a>(truth: impl AsLabels, scores: impl AsArray<'a, f64, Ix2>) -> Result<f64> {
            unpredicted(truth)?.with_scores(scores)?.score(&Metric::$name())
        }

        constructor!($name, $kind);
    )*
        const OF_SCORES: &[fn() -> Metric] = &[$(Metric::$name,)* Metric::macro_auc, Metric::log_loss];
    };
}

score_metrics! {
    /// The share of rows whose top label is false. Ties go to the lower index. Lower is better.
    one_error: Kind::Ranking(Ranking::OneError);
    /// How many of a row's top labels it takes to cover its true ones, averaged. Lower is better.
    ///
    /// Tied labels all count, and a row with no label counts 0. Definitions that count the steps
    /// down the ranking give one less.
    #[doc(alias = "coverage_error")]
    coverage: Kind::Ranking(Ranking::Coverage);
    /// The share of a row's pairs of a true and a false label in which the true one does not score
    /// higher, averaged. A row with no such pair counts 0. Lower is better.
    #[doc(alias = "label_ranking_loss")]
    ranking_loss: Kind::Ranking(Ranking::Loss);
    /// For each true label of a row, the share of true labels among those that score at least as
    /// high; averaged in the row, then over rows. A row with no label counts 1.
    #[doc(alias = "label_ranking_average_precision_score", alias = "LRAP")]
    average_precision: Kind::Ranking(Ranking::AveragePrecision);
    /// The area under the ROC curve of all cells together. A tie counts half. It is an error if all
    /// cells are true, or all false.
    micro_auc: Kind::MicroAuc;
}

constructor!(macro_auc, Kind::MacroAuc);
constructor!(log_loss, Kind::LogLoss);

macro_rules! top_metrics {
    ($($(#[$doc:meta])* $name:ident: $prefix:literal, $top:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// As [`one_error`], and unless `k` is from 1 to the number of labels.
        pub fn $name<'a>(
            truth: impl AsLabels,
            scores: impl AsArray<'a, f64, Ix2>,
            k: usize,
        ) -> Result<f64> {
            unpredicted(truth)?.with_scores(scores)?.score(&Metric::$name(k))
        }

        impl Metric {
            #[doc = concat!("See [`", stringify!($name), "`].")]
            pub fn $name(k: usize) -> Self {
                Self::new(format!("{}{k}", $prefix), Kind::Ranking(Ranking::Top(Top::$top, k)))
            }
        }
    )*
        const OF_TOP: &[(&str, fn(usize) -> Metric)] = &[$(($prefix, Metric::$name),)* (PSP, Metric::psp_at_k)];
    };
}

top_metrics! {
    /// The share of true labels among a row's top `k`, averaged. Ties go to the lower index.
    precision_at_k: "precision_at_", Precision;
    /// The share of a row's true labels that are among its top `k`, averaged. Ties go to the lower
    /// index, and a row with no label counts 0.
    recall_at_k: "recall_at_", Recall;
    /// The normalised discounted cumulative gain of a row's top `k`, averaged. A true label at rank r gains
    /// 1/log₂(r + 1), and the sum is divided by that of the best ranking. Ties go to the lower index, and a
    /// row with no label counts 0.
    #[doc(alias = "ndcg_score")]
    ndcg_at_k: "ndcg_at_", Ndcg;
}

/// Propensity-scored precision at `k` (Jain, Prabhu & Varma, 2016), in which a rare label counts for more.
///
/// A true label among a row's top `k` gains 1 + C(p + 1.5)^−0.55, where p of the n rows of `training` have it, and
/// C = 2.5^0.55 (ln n − 1). The sum over all rows is divided by that of the best rankings, as in the Extreme
/// Classification Repository. Ties go to the lower index.
///
/// # Errors
/// As [`precision_at_k`]. If `training` has other labels, or no label is true.
#[doc(alias = "propensity")]
pub fn psp_at_k<'a>(
    truth: impl AsLabels,
    scores: impl AsArray<'a, f64, Ix2>,
    k: usize,
    training: impl AsLabels,
) -> Result<f64> {
    let counts = Propensities::of(&*LabelStore::of(&training, None)?, None);
    let metric = Metric::new(format!("{PSP}{k}"), Kind::PropensityScored(k, Some(counts)));
    unpredicted(truth)?.with_scores(scores)?.score(&metric)
}

const PSP: &str = "psp_at_";

impl Metric {
    /// See [`psp_at_k`]. It needs [`trained_on`](Self::trained_on).
    pub fn psp_at_k(k: usize) -> Self {
        Self::new(format!("{PSP}{k}"), Kind::PropensityScored(k, None))
    }
}

/// Takes the name that a built-in metric prints as, such as `macro_auc` or `precision_at_5`.
impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        for (prefix, metric) in OF_TOP {
            if let Some(Ok(k)) = name.strip_prefix(prefix).map(str::parse) {
                return Ok(metric(k));
            }
        }
        let all = || OF_SETS.iter().chain(OF_SCORES).map(|metric| metric());
        all().find(|it| it.to_string() == name).ok_or_else(|| {
            let names: Vec<String> = all().map(|metric| metric.to_string()).collect();
            let expected = format!(
                "one of {}, ndcg_at_K, recall_at_K, psp_at_K or precision_at_K",
                names.join(", ")
            );
            Error::invalid_parameter("the metric", quoted(name), expected)
        })
    }
}

/// The result of [`macro_auc`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MacroAuc {
    /// The mean over the labels that have an AUC.
    pub value: f64,
    /// The labels that have none, being true in all rows or in none.
    pub skipped: Vec<usize>,
}

/// The area under each label's ROC curve, averaged over the labels that have one. A tie counts half.
///
/// # Errors
/// As [`one_error`], and if every label is skipped.
#[doc(alias = "roc_auc_score")]
pub fn macro_auc<'a>(truth: impl AsLabels, scores: impl AsArray<'a, f64, Ix2>) -> Result<MacroAuc> {
    let scores = scores.into();
    let aucs = ranking::label_aucs(&unpredicted(truth)?.with_scores(scores)?, scores);
    let value = ranking::macro_auc(&aucs).value();
    Ok(MacroAuc {
        value: value.ok_or_else(|| Metric::macro_auc().undefined())?,
        skipped: (0..aucs.len()).filter(|&at| aucs[at].is_none()).collect(),
    })
}

/// The negative natural logarithm of the probability given to the truth, averaged over all cells.
/// Lower is better. A probability counts as at least `f64::EPSILON`, so the loss is finite.
///
/// # Errors
/// As [`one_error`], and if a probability is not from 0 to 1.
pub fn log_loss<'a>(
    truth: impl AsLabels,
    probabilities: impl AsArray<'a, f64, Ix2>,
) -> Result<f64> {
    let evaluation = unpredicted(truth)?.with_probabilities(probabilities)?;
    evaluation.score(&Metric::log_loss())
}

/// For the metrics that read no label sets.
fn unpredicted(truth: impl AsLabels) -> Result<Evaluation> {
    let nothing = Array2::<bool>::default(truth.to_labels(None)?.dim());
    Evaluation::new(truth, nothing)
}

/// The positive selection rate: the share of the `relevant` features that are `selected`.
///
/// It is 1 if none is relevant. Order and repeats do not matter.
///
/// ```
/// assert_eq!(linfa_multilabel::metrics::psr(&[0, 1, 2, 3], &[1, 2, 3, 7, 8]), 0.75);
/// ```
pub fn psr(relevant: &[usize], selected: &[usize]) -> f64 {
    1.0 - share_outside(relevant, selected)
}

/// The false discovery rate: the share of the `selected` features that are not `relevant`.
///
/// It is 0 if none is selected. Order and repeats do not matter.
///
/// ```
/// assert_eq!(linfa_multilabel::metrics::fdr(&[0, 1, 2, 3], &[1, 2, 3, 7, 8]), 0.4);
/// ```
pub fn fdr(relevant: &[usize], selected: &[usize]) -> f64 {
    share_outside(selected, relevant)
}

fn share_outside(members: &[usize], other: &[usize]) -> f64 {
    let (members, other) = (sorted_set(members.to_vec()), sorted_set(other.to_vec()));
    let outside = members.iter().filter(|it| other.binary_search(it).is_err());
    outside.count() as f64 / members.len().max(1) as f64
}
