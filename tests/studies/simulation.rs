//! Studies whose true odds ratios are known, and how often the estimates meet them.

use std::fmt::{self, Display};

use linfa_multilabel::analysis::OddsRatios;
use linfa_multilabel::ndarray::{Array1, Array2};
use linfa_multilabel::*;
use rand::Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::common::{generator, hide, sigmoid};

/// Eight features act on two labels each. A Gaussian copula joins the labels, and the rows of a group,
/// so each label alone is exactly logistic.
#[derive(Clone, Copy)]
pub struct Design {
    pub rows: usize,
    pub features: usize,
    pub labels: usize,
    pub weight: f64,
    pub prevalence: f64,
    /// Between neighbouring features.
    pub correlation: f64,
    /// If above 0, the odd features are flags that this share of the rows have.
    pub flags: f64,
    pub between_labels: f64,
    /// The rows of a group. The even features are the same in all of them.
    pub visits: usize,
    pub within_groups: f64,
    pub unknown: f64,
    /// Whether only a part of the rows without the first label is sampled, and weighted up.
    pub case_control: bool,
}

pub const STRONG: Design = Design {
    rows: 500,
    features: 50,
    labels: 4,
    weight: 0.8,
    prevalence: 0.3,
    correlation: 0.0,
    flags: 0.0,
    between_labels: 0.3,
    visits: 1,
    within_groups: 0.0,
    unknown: 0.0,
    case_control: false,
};

impl Design {
    /// By feature and label.
    pub fn weights(&self) -> Array2<f64> {
        let mut weights = Array2::zeros((self.features, self.labels));
        for t in 0..8 {
            weights[[5 * t, (t + 1) % self.labels]] =
                if t < 4 { self.weight } else { -self.weight };
            weights[[5 * t, t % self.labels]] = self.weight;
        }
        weights
    }

    pub fn draw(&self, seed: u64) -> Result<MultiLabelData> {
        let mut random = generator(seed);
        let mut x = Array2::zeros((self.rows, self.features));
        for row in 0..self.rows {
            let mut last = 0.0;
            for feature in 0..self.features {
                let shared = if feature == 0 { 0.0 } else { self.correlation };
                last = shared * last
                    + (1.0 - shared * shared).sqrt() * random.sample::<f64, _>(StandardNormal);
                x[[row, feature]] = match feature % 2 {
                    0 if row % self.visits > 0 => x[[row - 1, feature]],
                    1 if self.flags > 0.0 => f64::from(normal_cdf(last) < self.flags),
                    _ => last,
                };
            }
        }
        self.label(x, &self.weights(), seed)
    }

    /// Gives labels to any features.
    pub fn label(
        &self,
        x: Array2<f64>,
        weights: &Array2<f64>,
        seed: u64,
    ) -> Result<MultiLabelData> {
        const SAMPLED: f64 = 0.3;
        let (mut random, nrows) = (generator(seed + 5000), x.nrows());
        let mut normal = || random.sample::<f64, _>(StandardNormal);
        let mut risks = x.dot(weights);
        for mut scores in risks.columns_mut() {
            let mut intercept = -scores.mean().unwrap();
            for _ in 0..8 {
                let mean =
                    scores.iter().map(|it| sigmoid(it + intercept)).sum::<f64>() / nrows as f64;
                intercept += (self.prevalence / mean).ln();
            }
            scores.mapv_inplace(|score| sigmoid(score + intercept));
        }
        let (mut y, mut of_group) = (Array2::from_elem(risks.dim(), false), Array1::zeros(0));
        let own = (1.0 - self.between_labels - self.within_groups).sqrt();
        for row in 0..nrows {
            if row % self.visits == 0 {
                of_group = Array1::from_shape_simple_fn(self.labels, &mut normal)
                    * self.within_groups.sqrt();
            }
            let of_row = self.between_labels.sqrt() * normal();
            for label in 0..self.labels {
                y[[row, label]] =
                    normal_cdf(of_row + of_group[label] + own * normal()) < risks[[row, label]];
            }
        }
        let data = hide(&MultiLabelData::new(x, &y)?, self.unknown, seed + 1000)?;
        if self.case_control {
            let rows =
                Vec::from_iter((0..nrows).filter(|&row| y[[row, 0]] || random.gen_bool(SAMPLED)));
            let weights = rows
                .iter()
                .map(|&row| if y[[row, 0]] { 100.0 } else { 100.0 / SAMPLED });
            return data.select_rows(&rows)?.with_weights(weights);
        }
        match self.visits {
            1 => Ok(data),
            visits => data.with_groups((0..nrows).map(|row| row / visits)),
        }
    }

    pub fn tally(&self, method: &impl Estimator, draws: u64) -> Result<Tally> {
        tally(method, draws, &self.weights(), |seed| self.draw(seed))
    }
}

fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / 2_f64.sqrt()) / 2.0
}

#[derive(Clone, Copy, Default)]
pub struct Mean {
    sum: f64,
    pub count: usize,
}

impl Mean {
    fn add(&mut self, value: impl Into<f64>) {
        self.sum += value.into();
        self.count += 1;
    }

    pub fn value(self) -> f64 {
        self.sum / self.count as f64
    }
}

#[derive(Default)]
pub struct Tally {
    pub covered: Mean,
    /// For the features that act on no label.
    pub covered_if_false: Mean,
    /// Over Wald's, on the logarithmic scale.
    pub width: Mean,
    /// In standard errors, corrected and not.
    pub squared_errors: [Mean; 2],
    /// Of the true pairs' estimates, away from 0, in standard errors, corrected and not.
    pub exaggeration: [Mean; 2],
    pub false_discoveries: Mean,
    pub true_discoveries: Mean,
}

pub fn tally(
    method: &impl Estimator,
    draws: u64,
    truth: &Array2<f64>,
    draw: impl Fn(u64) -> Result<MultiLabelData> + Sync,
) -> Result<Tally> {
    let estimate = |seed| {
        let data = draw(seed)?;
        OddsRatios::new(&method.train(&data.as_training_set()?)?, &data)
    };
    let mut tally = Tally::default();
    for odds in (0..draws)
        .into_par_iter()
        .map(estimate)
        .collect::<Result<Vec<_>>>()?
    {
        for label in &odds.labels {
            for it in label.features.iter().chain(&label.unlisted) {
                let weight = truth[[it.input.index, label.label.index]] * it.per;
                let covers = it.interval.0 <= weight.exp() && weight.exp() <= it.interval.1;
                tally.covered.add(covers);
                if truth
                    .row(it.input.index)
                    .iter()
                    .all(|&weight| weight == 0.0)
                {
                    tally.covered_if_false.add(covers);
                }
                let walds = (it.uncorrected_interval.1 / it.uncorrected_interval.0).ln();
                tally
                    .width
                    .add((it.interval.1 / it.interval.0).ln() / walds);
                for (at, ratio) in [it.ratio, it.uncorrected_ratio].into_iter().enumerate() {
                    let error = (ratio.ln() - weight) / (walds / 3.92);
                    tally.squared_errors[at].add(error * error);
                    if weight != 0.0 {
                        tally.exaggeration[at].add(error * weight.signum());
                    }
                }
            }
        }
        let found = odds.q_values.indexed_iter().filter(|it| *it.1 <= 0.1);
        let are_true = found.map(|((at, label), _)| truth[[odds.tested[at].index, label]] != 0.0);
        let (right, wrong): (Vec<bool>, Vec<bool>) = are_true.partition(|&is_true| is_true);
        tally.true_discoveries.add(right.len() as f64);
        (tally.false_discoveries)
            .add(wrong.len() as f64 / (right.len() + wrong.len()).max(1) as f64);
    }
    Ok(tally)
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "cover {:.3}, if false {:.3} of {:4}; width {:.2}; error {:.2?}, exaggeration {:+.2?}; FDR {:.3}, found {:.1}",
            self.covered.value(),
            self.covered_if_false.value(),
            self.covered_if_false.count,
            self.width.value(),
            self.squared_errors.map(|it| it.value().sqrt()),
            self.exaggeration.map(Mean::value),
            self.false_discoveries.value(),
            self.true_discoveries.value(),
        )
    }
}

impl Tally {
    /// What the short list promises.
    pub fn assert_valid(&self, name: &str) {
        assert!(self.covered.value() >= 0.92, "{name}: {self}");
        assert!(self.covered_if_false.value() >= 0.85, "{name}: {self}");
        assert!(self.width.value() <= 1.35, "{name}: {self}");
        assert!(self.false_discoveries.value() <= 0.13, "{name}: {self}");
    }
}
