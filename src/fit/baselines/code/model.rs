//! Output codes: the fitted model.

use std::sync::Arc;

use ndarray::{Array2, ArrayViewMut1, Axis};
use rayon::prelude::*;

use super::decode::{Enumeration, mean_field};
use crate::data::{AsFeatures, Features, Occurring, Schema};
use crate::error::{Error, Result};
use crate::fit::baselines::{certain_score, constant_warnings};
use crate::model::MultiLabelModel;
use crate::model::link::Convergence;
use crate::warning::Warning;

/// The most labels that exact decoding takes.
pub(crate) const MAX_EXACT_LABELS: usize = 20;
const ROWS_PER_JOB: usize = 64;

/// An output code: it predicts linear combinations of the labels as well as each label, and then
/// finds the label set that agrees best with both.
///
/// Training fits a ridge regression r(x) of the labels and a logistic regression l(x) of each
/// label, and chooses directions v by the [`Encoding`](super::Encoding). With s² the mean of (v·(r(x) − y))² over
/// five held-out folds, [`Decoding`](super::Decoding) looks for the y in {0, 1}^q that minimises
///
/// ```text
/// Σ (v·(y − r(x)))² / (2s²) − logit_weight · y·l(x)
/// ```
///
/// This follows the outline of Zhang & Schneider's methods (2011, 2012). The equations and
/// defaults have not been checked against their papers' full text, and the solvers are our own.
///
/// Each feature is scaled inside the fit, to a variance equal to its share of non-zero values.
/// Sparse data stays sparse, and nothing of size features × features is formed. Up to 2,048
/// labels are taken. The model gives no probabilities.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`ridge`](super::OutputCodeParams::ridge) | chosen by the held-out squared error | above 0 |
/// | [`c`](super::OutputCodeParams::c) | 3 / `ridge` | above 0 |
/// | [`logit_weight`](super::OutputCodeParams::logit_weight) | 1 | above 0 |
/// | [`decoding`](super::OutputCodeParams::decoding) | [`Decoding::Auto`](super::Decoding::Auto) | |
///
/// ```
/// use linfa_multilabel::baselines::{Decoding, Encoding, OutputCode};
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = OutputCode::params(Encoding::Canonical).decoding(Decoding::Exact).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CCA", alias = "MMOC")]
#[derive(Clone, Debug)]
pub struct OutputCode {
    pub(crate) schema: Schema,
    /// If it is set, `weights` is for the narrowed features.
    pub(crate) occurring: Option<Arc<Occurring>>,
    /// Finite, with a row per feature and then the intercepts. The columns give the field h of
    /// each label, and then the logit of each.
    pub(crate) weights: Array2<f64>,
    /// G in the energy ½yᵀGy − h·y. Finite, with a row and a column per label.
    pub(crate) precision: Array2<f64>,
    /// Whether decoding is exact, which needs at most `MAX_EXACT_LABELS` labels.
    pub(crate) exact: bool,
    pub(crate) ridge: f64,
    /// One per label.
    pub(crate) constants: Vec<Option<bool>>,
    /// Each label whose fit involved a solver that stopped early, with how that ended.
    pub(crate) unconverged: Vec<(usize, Convergence)>,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

impl OutputCode {
    /// The ridge penalty that was given or chosen.
    pub fn ridge(&self) -> f64 {
        self.ridge
    }

    fn decode_rows(
        &self,
        x: &Features<'_>,
        first: usize,
        enumeration: Option<&Enumeration>,
        out: &mut [f64],
    ) {
        let (mut linear, mut scratch) = (vec![0.0; self.weights.ncols()], Vec::new());
        for (row, scores) in (first..).zip(out.chunks_exact_mut(self.nlabels())) {
            apply(&self.weights, x, row, (&mut linear).into());
            let (field, logits) = linear.split_at(self.nlabels());
            match enumeration {
                _ if !linear.iter().all(|value| value.is_finite()) => scores.fill(f64::NAN),
                Some(enumeration) => enumeration.decode(field, &mut scratch, scores),
                None => mean_field(&self.precision, field, logits, &mut scratch, scores),
            }
            for (score, constant) in scores.iter_mut().zip(&self.constants) {
                *score = constant.map_or(*score, certain_score);
            }
        }
    }
}

/// Multiplies a row of `x`, followed by a 1, by `weights`.
pub(super) fn apply(
    weights: &Array2<f64>,
    x: &Features<'_>,
    row: usize,
    mut out: ArrayViewMut1<'_, f64>,
) {
    out.assign(&weights.row(x.ncols()));
    for (feature, value) in x.row(row) {
        out.scaled_add(value, &weights.row(feature));
    }
}

impl MultiLabelModel for OutputCode {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let (x, nlabels) = (self.schema.admit(x)?, self.nlabels());
        let x = match &self.occurring {
            Some(occurring) => occurring.narrow(&x),
            None => x,
        };
        let enumeration = self.exact.then(|| Enumeration::new(&self.precision));
        let mut scores = vec![0.0; x.nrows() * nlabels];
        let jobs = scores.par_chunks_mut(ROWS_PER_JOB * nlabels).enumerate();
        jobs.for_each(|(job, out)| {
            self.decode_rows(&x, job * ROWS_PER_JOB, enumeration.as_ref(), out);
        });
        if let Some(cell) = scores.iter().position(|score| score.is_nan()) {
            return Err(Error::numerical(format!(
                "the scores of row {} (from 0) overflow; check the scale of its features",
                x.origin(cell / nlabels)
            )));
        }
        Ok(Array2::from_shape_vec((x.nrows(), nlabels), scores).expect("a score per cell"))
    }

    fn selected_features(&self) -> Vec<usize> {
        let weights = |feature| self.weights.index_axis(Axis(0), feature);
        let used = |&feature: &usize| weights(feature).iter().any(|&weight| weight != 0.0);
        let used = (0..self.weights.nrows() - 1).filter(used);
        match &self.occurring {
            Some(occurring) => used.filter_map(|place| occurring.widen(place)).collect(),
            None => used.collect(),
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let stopped = |&(label, end): &(usize, Convergence)| Warning::NotConverged {
            label: self.schema.label(label),
            iterations: end.iterations,
            residual: end.residual,
        };
        let mut warnings = self.data_warnings.clone();
        warnings.extend(constant_warnings(&self.schema, &self.constants));
        warnings.extend(self.unconverged.iter().map(stopped));
        warnings
    }
}
