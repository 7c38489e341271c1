//! A fitted output code, and its decoding: finding the labels y in {0, 1}^q that minimise the
//! energy ½yᵀGy − h·y.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1, ArrayViewMut1, Axis};

use super::{certain_score, constant_warnings};
use crate::data::{AsFeatures, Features, Occurring, Schema};
use crate::error::{Error, Result};
use crate::model::interface::single_outputs;
use crate::model::{Convergence, MultiLabelModel, Needs, Outputs, Structure, consistent_outputs};
use crate::numeric::sigmoid;
use crate::parallel;
use crate::warning::Warning;

/// The most labels that exact decoding takes.
pub(crate) const MAX_EXACT_LABELS: usize = 20;
const ROWS_PER_JOB: usize = 64;
/// The limits of mean-field decoding.
const MAX_SWEEPS: usize = 500;
const TOLERANCE: f64 = 1e-7;

/// An output code: it predicts linear combinations of the labels as well as each label, and then
/// finds the label set that agrees best with both.
///
/// Training fits a ridge regression r(x) of the labels and a logistic regression l(x) of each
/// label, and chooses directions v by the [`Encoding`](crate::baselines::Encoding). With s² the mean of (v·(r(x) − y))² over
/// five held-out folds, [`Decoding`](crate::baselines::Decoding) looks for the y in {0, 1}^q that minimises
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
/// | [`ridge`](crate::baselines::OutputCodeParams::ridge) | chosen by the held-out squared error | above 0 |
/// | [`c`](crate::baselines::OutputCodeParams::c) | 3 / `ridge` | above 0 |
/// | [`logit_weight`](crate::baselines::OutputCodeParams::logit_weight) | 1 | above 0 |
/// | [`decoding`](crate::baselines::OutputCodeParams::decoding) | [`Decoding::Auto`](crate::baselines::Decoding::Auto) | |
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
    ) -> Result<()> {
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
            if scores.iter().any(|score| score.is_nan()) {
                return Err(Error::numerical(format!(
                    "the scores of row {} (from 0) overflow; check the scale of its features",
                    x.origin(row)
                )));
            }
        }
        Ok(())
    }
}

/// Multiplies a row of `x`, followed by a 1, by `weights`.
pub(crate) fn apply(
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

impl OutputCode {
    fn scores(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let (x, nlabels) = (self.schema.admit(x)?, self.nlabels());
        let x = match &self.occurring {
            Some(occurring) => occurring.narrow(&x),
            None => x,
        };
        let enumeration = self.exact.then(|| Enumeration::new(&self.precision));
        let mut scores = vec![0.0; x.nrows() * nlabels];
        parallel::try_for_each_chunk(&mut scores, ROWS_PER_JOB * nlabels, &|job, out| {
            self.decode_rows(&x, job * ROWS_PER_JOB, enumeration.as_ref(), out)
        })?;
        Ok(Array2::from_shape_vec((x.nrows(), nlabels), scores).expect("a score per cell"))
    }
}

impl MultiLabelModel for OutputCode {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    fn selected_features(&self) -> Vec<usize> {
        let weights = |feature| self.weights.index_axis(Axis(0), feature);
        let used = |&feature: &usize| weights(feature).iter().any(|&weight| weight != 0.0);
        let used = (0..self.weights.nrows() - 1).filter(used);
        match &self.occurring {
            Some(occurring) => used.filter_map(|place| occurring.widen(place)).collect(),
            None => used.collect(),
        }
    }

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        consistent_outputs(&self.schema, needs, &|needs| {
            Ok(Outputs::of_scores(self.scores(x)?, false, needs))
        })
    }

    fn structure(&self) -> Structure<'_> {
        Structure::OutputCode(self)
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

/// Exact decoding. Bit j of an index is label j.
struct Enumeration {
    /// ½yᵀGy for every y.
    quadratic: Vec<f64>,
}

impl Enumeration {
    fn new(precision: &Array2<f64>) -> Self {
        let (mut quadratic, mut couplings) = (vec![0.0], Vec::new());
        for (label, row) in precision.outer_iter().enumerate() {
            subset_sums(row.iter().copied().take(label), &mut couplings);
            for (earlier, coupling) in couplings.iter().enumerate() {
                quadratic.push(quadratic[earlier] + coupling + row[label] / 2.0);
            }
        }
        Self { quadratic }
    }

    /// Scores each label by the least energy without it, less the least energy with it. The
    /// scores above zero are one minimiser, even if there are several.
    fn decode(&self, field: &[f64], energies: &mut Vec<f64>, scores: &mut [f64]) {
        subset_sums(field.iter().copied(), energies);
        for (energy, quadratic) in energies.iter_mut().zip(&self.quadratic) {
            *energy = quadratic - *energy;
        }
        let (lowest, mut live) = (least(energies), &mut energies[..]);
        let best = live
            .iter()
            .position(|&energy| energy == lowest)
            .unwrap_or(0);
        for (label, score) in scores.iter_mut().enumerate().rev() {
            let (without, with) = live.split_at_mut(1 << label);
            *score = least(without) - least(with);
            if *score == 0.0 && best >> label & 1 == 1 {
                *score = f64::MIN_POSITIVE;
            }
            for (kept, &other) in without.iter_mut().zip(&*with) {
                *kept = kept.min(other);
            }
            live = without;
        }
    }
}

fn subset_sums(terms: impl Iterator<Item = f64>, sums: &mut Vec<f64>) {
    sums.clear();
    sums.push(0.0);
    for term in terms {
        let half = sums.len();
        sums.extend_from_within(..);
        sums[half..].iter_mut().for_each(|sum| *sum += term);
    }
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

/// Scores each label by its log-odds under the mean-field approximation, starting from `logits`.
fn mean_field(
    precision: &Array2<f64>,
    field: &[f64],
    logits: &[f64],
    means: &mut Vec<f64>,
    scores: &mut [f64],
) {
    means.clear();
    means.extend(logits.iter().copied().map(sigmoid));
    for _ in 0..MAX_SWEEPS {
        let mut largest = 0f64;
        for (label, row) in precision.outer_iter().enumerate() {
            // Since y² = y, the label's own term is half of G's diagonal, which a mean of ½ gives.
            let before = std::mem::replace(&mut means[label], 0.5);
            scores[label] = field[label] - row.dot(&ArrayView1::from(&*means));
            means[label] = sigmoid(scores[label]);
            largest = largest.max((means[label] - before).abs());
        }
        if largest < TOLERANCE {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    fn problem(seed: u64, coupling: f64) -> (Array2<f64>, Vec<f64>) {
        let (mut random, size) = (generator(seed), 1 + seed as usize % 7);
        let root = Array2::from_shape_simple_fn((size, size), || random.gen_range(-1.0..1.0));
        let field = (0..size).map(|_| random.gen_range(-2.0..3.0)).collect();
        (root.dot(&root.t()) * coupling, field)
    }

    /// Every label vector with its energy.
    fn energies(precision: &Array2<f64>, field: &[f64]) -> Vec<(Array1<f64>, f64)> {
        let with_energy = |bits: u32| {
            let y = Array1::from_shape_fn(field.len(), |label| f64::from(bits >> label & 1));
            let energy = y.dot(&precision.dot(&y)) / 2.0 - y.dot(&ArrayView1::from(field));
            (y, energy)
        };
        (0..1 << field.len()).map(with_energy).collect()
    }

    #[test]
    fn exact_scores_match_plain_enumeration() {
        for seed in 0..100 {
            let (precision, field) = problem(seed, 1.0);
            let all = energies(&precision, &field);
            let mut scores = vec![0.0; field.len()];
            Enumeration::new(&precision).decode(&field, &mut Vec::new(), &mut scores);
            for (label, score) in scores.iter().enumerate() {
                let [without, with] = [0.0, 1.0].map(|value| {
                    let matching = all.iter().filter(|(y, _)| y[label] == value);
                    matching.map(|pair| pair.1).fold(f64::INFINITY, f64::min)
                });
                assert!((score - (without - with)).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn a_tie_gives_one_of_the_minimisers() {
        let mut scores = [0.0; 2];
        let exclusive = Enumeration::new(&array![[2.0, 2.0], [2.0, 2.0]]);
        exclusive.decode(&[2.0, 2.0], &mut Vec::new(), &mut scores);
        assert_eq!(scores.map(|score| score > 0.0), [true, false]);
    }

    #[test]
    fn mean_field_nears_the_enumerated_marginals_under_weak_coupling() {
        for seed in 0..100 {
            let (precision, field) = problem(seed, 0.2);
            let all = energies(&precision, &field);
            let mut scores = vec![0.0; field.len()];
            mean_field(&precision, &field, &field, &mut Vec::new(), &mut scores);
            let total: f64 = all.iter().map(|(_, energy)| (-energy).exp()).sum();
            for (label, &score) in scores.iter().enumerate() {
                let mass: f64 = all
                    .iter()
                    .map(|(y, energy)| y[label] * (-energy).exp())
                    .sum();
                assert!((sigmoid(score) - mass / total).abs() < 0.01);
            }
        }
    }
}
