//! Seeded artificial data, in which the features that matter are known.
//!
//! Features are named `x1`, `x2`, … and labels `y1`, `y2`, ….

use ndarray::Array2;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::data::{FeatureMatrix, Features, MultiLabelData, SparseBuilder};
use crate::error::{Result, require_at_least, require_parameter, require_share, require_within};
use crate::numeric::{Generator, child_seed, generator, sigmoid};

/// The artificial data of Teisseyre's CCnet experiments.
///
/// There are 50 independent standard normal features. Four labels are drawn in turn, each with
/// probability `σ(b·(x₁ + x₂ + x₃) + 0.1·Σ earlier labels)`.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`signal`](Self::signal) | 1 | finite |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::synthetic::CcnetData;
///
/// let source = CcnetData::new(100).signal(2.0).seed(7);
/// let data = source.generate()?;
/// assert_eq!((data.nrows(), data.nfeatures(), data.nlabels()), (100, 50, 4));
/// assert_eq!(source.true_features(), [0, 1, 2]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct CcnetData {
    nrows: usize,
    signal: f64,
    seed: u64,
}

impl CcnetData {
    const FEATURES: usize = 50;
    const TRUE_FEATURES: usize = 3;
    const LABELS: usize = 4;

    /// A source of this many rows.
    pub fn new(nrows: usize) -> Self {
        Self {
            nrows,
            signal: 1.0,
            seed: 0,
        }
    }

    setters! {
        /// Sets `b`, the weight of each true feature.
        pub fn signal(signal: f64) => signal;

        /// Sets the seed.
        pub fn seed(seed: u64) => seed;
    }

    /// The features that the labels depend on, ascending.
    pub fn true_features(&self) -> Vec<usize> {
        (0..Self::TRUE_FEATURES).collect()
    }

    /// Draws the data.
    ///
    /// # Errors
    /// If there are no rows or too many to hold, or the signal is not finite.
    pub fn generate(&self) -> Result<MultiLabelData> {
        require_shape(self.nrows, Self::FEATURES, Self::LABELS, 1.0)?;
        require_parameter(self.signal.is_finite(), "signal", &self.signal, &"finite")?;
        let equally = |count: usize, weight: f64| (0..count).map(|it| (it, weight)).collect();
        let truth = TrueChain {
            effects: vec![equally(Self::LABELS, self.signal); Self::TRUE_FEATURES],
            parents: (0..Self::LABELS).map(|it| equally(it, 0.1)).collect(),
            intercepts: vec![0.0; Self::LABELS],
        };
        truth.sample(self.nrows, Self::FEATURES, 1.0, self.seed)
    }
}

/// Data of any size, dense or sparse, whose labels depend on a few features and on each other.
///
/// Non-zero cells are standard normal. The labels come from a logistic chain with random weights:
/// each reads some of the [`true_features`](Self::true_features) and up to two earlier labels, and
/// later labels are rarer. Time and memory go with the non-zero cells and the label cells.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`density`](Self::density) | 1 | above 0, up to 1 |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::synthetic::ChainData;
///
/// let data = ChainData::new(200, 1000, 5).density(0.02).seed(7).generate()?;
/// assert!(data.records().is_sparse());
/// assert_eq!(data.label_names().unwrap()[4], "y5");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ChainData {
    nrows: usize,
    nfeatures: usize,
    nlabels: usize,
    density: f64,
    seed: u64,
}

impl ChainData {
    /// The standard deviation of the features' share of a label's log-odds.
    const SIGNAL: f64 = 4.0;
    const PARENT_WEIGHT: f64 = 3.0;

    /// A source of data with this shape.
    pub fn new(nrows: usize, nfeatures: usize, nlabels: usize) -> Self {
        Self {
            nrows,
            nfeatures,
            nlabels,
            density: 1.0,
            seed: 0,
        }
    }

    setters! {
        /// Sets the expected share of non-zero cells. Below 1, the features are stored sparse.
        pub fn density(density: f64) => density;

        /// Sets the seed, which fixes both the true weights and the rows. With more rows and the same
        /// seed, the first rows stay the same.
        pub fn seed(seed: u64) => seed;
    }

    /// The features that the labels depend on: the first ones, as many as give a row about ten
    /// non-zero cells.
    pub fn true_features(&self) -> Vec<usize> {
        (0..self.nfeatures.min((10.0 / self.density).ceil() as usize)).collect()
    }

    /// Draws the data.
    ///
    /// # Errors
    /// If a size is 0 or too large to hold, or the density is out of range.
    pub fn generate(&self) -> Result<MultiLabelData> {
        require_shape(self.nrows, self.nfeatures, self.nlabels, self.density)?;
        let mut random = generator(child_seed(self.seed, 2));
        let parents: Vec<_> = (0..self.nlabels)
            .map(|label| Self::draw_parents(label, &mut random))
            .collect();
        let intercept = |label: usize| {
            let pull: f64 = parents[label].iter().map(|parent| parent.1).sum();
            -1.0 - 3.0 * label as f64 / self.nlabels as f64 - pull / 3.0
        };
        let truth = TrueChain {
            effects: self.draw_effects(&mut random),
            intercepts: (0..self.nlabels).map(intercept).collect(),
            parents,
        };
        truth.sample(self.nrows, self.nfeatures, self.density, self.seed)
    }

    /// Deals the labels to the true features in turn, so that each label gets at least three.
    fn draw_effects(&self, random: &mut Generator) -> Vec<Vec<(usize, f64)>> {
        let ntrue = self.true_features().len();
        let fan_out = (3 * self.nlabels).div_ceil(ntrue).max(2).min(self.nlabels);
        let per_label = (ntrue * fan_out) as f64 / self.nlabels as f64;
        let size = Self::SIGNAL / (per_label * self.density).sqrt();
        let mut effects = vec![Vec::new(); ntrue];
        for slot in 0..ntrue * fan_out {
            let weight = size * random.gen_range(0.5..1.5) * sign(random);
            effects[slot / fan_out].push((slot % self.nlabels, weight));
        }
        effects
    }

    fn draw_parents(label: usize, random: &mut Generator) -> Vec<(usize, f64)> {
        let mut parents = Vec::new();
        if label >= 1 {
            parents.push((label - 1, Self::PARENT_WEIGHT * sign(random)));
        }
        if label >= 2 {
            let parent = random.gen_range(0..label as u64 - 1) as usize;
            parents.push((parent, Self::PARENT_WEIGHT * sign(random)));
        }
        parents
    }
}

/// The logistic chain that draws the labels, in their own order.
struct TrueChain {
    /// For each of the first features, its `(label, weight)` pairs.
    effects: Vec<Vec<(usize, f64)>>,
    /// For each label, its `(parent, weight)` pairs.
    parents: Vec<Vec<(usize, f64)>>,
    intercepts: Vec<f64>,
}

impl TrueChain {
    fn sample(
        &self,
        nrows: usize,
        ncols: usize,
        density: f64,
        seed: u64,
    ) -> Result<MultiLabelData> {
        let x = draw_features(nrows, ncols, density, &mut generator(child_seed(seed, 0)));
        let y = self.draw_labels(&x, &mut generator(child_seed(seed, 1)));
        MultiLabelData::new(x, &y)?
            .with_feature_names((1..=ncols).map(|feature| format!("x{feature}")))?
            .with_label_names((1..=y.ncols()).map(|label| format!("y{label}")))
    }

    fn draw_labels(&self, x: &FeatureMatrix, random: &mut Generator) -> Array2<bool> {
        let mut y = Array2::from_elem((x.nrows(), self.intercepts.len()), false);
        for (row, mut labels) in y.rows_mut().into_iter().enumerate() {
            let mut scores = self.intercepts.clone();
            for (feature, value) in x.row(row).take_while(|cell| cell.0 < self.effects.len()) {
                for &(label, weight) in &self.effects[feature] {
                    scores[label] += weight * value;
                }
            }
            for (label, parents) in self.parents.iter().enumerate() {
                let present = parents.iter().filter(|parent| labels[parent.0]);
                let score = scores[label] + present.map(|parent| parent.1).sum::<f64>();
                labels[label] = random.r#gen::<f64>() < sigmoid(score);
            }
        }
        y
    }
}

fn draw_features(
    nrows: usize,
    ncols: usize,
    density: f64,
    random: &mut Generator,
) -> FeatureMatrix {
    if density == 1.0 {
        let values = random.sample_iter(StandardNormal).take(nrows * ncols);
        return Features::dense(nrows, ncols, Vec::<f64>::from_iter(values));
    }
    let mut builder = SparseBuilder::new();
    let log_absent = (-density).ln_1p();
    for _ in 0..nrows {
        let mut next = 0_usize;
        builder.push_row(std::iter::from_fn(|| {
            // The gaps between non-zero cells are geometric.
            let gap = (1.0 - random.r#gen::<f64>()).ln() / log_absent;
            let column = next.saturating_add(gap as usize);
            next = column.saturating_add(1);
            (column < ncols).then(|| (column, random.sample(StandardNormal)))
        }));
    }
    builder.finish(ncols)
}

fn sign(random: &mut Generator) -> f64 {
    if random.r#gen() { 1.0 } else { -1.0 }
}

fn require_shape(nrows: usize, nfeatures: usize, nlabels: usize, density: f64) -> Result<()> {
    const MOST_CELLS: u64 = i32::MAX as u64;
    require_at_least("nrows", nrows, 1)?;
    require_at_least("nfeatures", nfeatures, 1)?;
    require_at_least("nlabels", nlabels, 1)?;
    require_share("density", density)?;
    let per_row = nfeatures as f64 * density + nlabels as f64;
    let cells = (nrows as f64 * per_row).max(nfeatures as f64) as u64;
    let what = "the number of cells to draw";
    let instead = "ask for fewer rows, or a lower density";
    require_within(what, cells, MOST_CELLS, instead)?;
    Ok(())
}
