//! The choice of how a chain turns its links' scores into a label set.

use crate::error::{Error, Result, require_at_least, require_between};
use crate::model::LinkSequence;
use crate::warning::Warning;

/// Bounds the memory of one row's beam or sample.
const MAX_KEPT: usize = 1 << 22;
/// Each draw holds a score for every label.
const MAX_DRAWS: usize = 1 << 12;

/// How a chain, an ensemble, a forest or a blend picks the label set that it predicts.
///
/// A chain of probabilistic links gives every label set `y` a probability `P(y | x)`: the product
/// of its links' conditionals. An ensemble gives the mean over its chains. The best prediction
/// depends on the metric:
///
/// | Rule | Predicts | Best for |
/// |---|---|---|
/// | [`greedy`](Self::greedy) | each link's likelier value in turn; an ensemble votes | speed, and SVM links |
/// | [`soft_vote`](Self::soft_vote) | by the mean probability along each chain's greedy path | |
/// | [`exact`](Self::exact) | the likeliest set | subset accuracy |
/// | [`beam`](Self::beam) | the likeliest set that a beam search finds | subset accuracy, many labels |
/// | [`marginal`](Self::marginal) | the labels whose marginal probability is above ½ | Hamming loss |
/// | [`f_measure`](Self::f_measure) | the set of highest expected F1 | Example-F1 |
///
/// Every rule but the first needs links that give probabilities.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`samples`](Self::samples) | 1024 | 1 to 2²² |
/// | [`draws`](Self::draws) | off | 1 to 2¹² |
/// | [`seed`](Self::seed) | 0 | |
/// | [`max_nodes`](Self::max_nodes) | 1,000,000 | at least 1 |
/// | [`empty_is_perfect`](Self::empty_is_perfect) | on | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(Logistic::new()).inference(Inference::exact()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
///
/// // Another metric needs no new fit.
/// let model = model.with_inference(Inference::f_measure())?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Inference {
    pub(crate) rule: Rule,
    pub(crate) samples: usize,
    /// Whether `samples` counts draws.
    pub(crate) by_draws: bool,
    pub(crate) seed: u64,
    pub(crate) max_nodes: usize,
    pub(crate) empty_is_perfect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Greedy,
    SoftVote,
    Beam(usize),
    Exact,
    Marginal,
    FMeasure,
}

impl Inference {
    fn new(rule: Rule) -> Self {
        Self {
            rule,
            samples: 1024,
            by_draws: false,
            seed: 0,
            max_nodes: 1_000_000,
            empty_is_perfect: rule == Rule::FMeasure,
        }
    }

    /// The ordinary chain, and a chain's or ensemble's default: each link reads the earlier links' predictions. An
    /// ensemble predicts the labels that more than half of its chains do.
    pub fn greedy() -> Self {
        Self::new(Rule::Greedy)
    }

    /// As [`greedy`](Self::greedy), but an ensemble averages its chains' probabilities instead of
    /// their votes. These are conditionals along the greedy paths, not marginals.
    pub fn soft_vote() -> Self {
        Self::new(Rule::SoftVote)
    }

    /// Keeps the `width` likeliest prefixes at each link, and predicts the likeliest set left.
    /// With width 1, a chain predicts greedily. An ensemble pools its chains' beams, and scores
    /// each set under all of them.
    pub fn beam(width: usize) -> Self {
        Self::new(Rule::Beam(width))
    }

    /// The likeliest set, by best-first search. A row that needs more than
    /// [`max_nodes`](Self::max_nodes) is an error, never an approximation.
    #[doc(alias = "mode", alias = "MAP")]
    pub fn exact() -> Self {
        Self::new(Rule::Exact)
    }

    /// The labels whose marginal probability is above ½.
    pub fn marginal() -> Self {
        Self::new(Rule::Marginal)
    }

    /// The set of highest expected F1: the general F-measure maximiser of Dembczyński et al.
    #[doc(alias = "GFM")]
    pub fn f_measure() -> Self {
        Self::new(Rule::FMeasure)
    }

    /// Sets how many distinct label sets per chain the marginals and the F-measure are summed over.
    ///
    /// If all sets fit, the sums are exact: by default, up to ten unknown labels. Otherwise the
    /// likely prefixes are kept, and the others are sampled in proportion to their probability.
    pub fn samples(mut self, samples: usize) -> Self {
        (self.samples, self.by_draws) = (samples, false);
        self
    }

    /// Sums the marginals and the F-measure over this many stratified draws per chain, in place of
    /// [`samples`](Self::samples).
    ///
    /// A draw costs a small part of what a sample does, and is the more accurate where a row has many
    /// uncertain labels. Samples are the more accurate where a few sets hold nearly all the probability.
    /// If all sets fit, or some of a row's labels are [given](crate::LabelDistribution::given), this
    /// many samples are taken instead.
    pub fn draws(mut self, draws: usize) -> Self {
        (self.samples, self.by_draws) = (draws, true);
        self
    }

    setters! {
        /// Sets the seed of the sampling. A row's result does not depend on the rows beside it.
        pub fn seed(seed: u64) => seed;

        /// Sets how many prefixes an exact search may expand for one row, over all chains.
        pub fn max_nodes(max_nodes: usize) => max_nodes;

        /// Sets whether the F-measure maximiser counts F1 = 1 for predicting no label on a row that
        /// has none. If off, that counts 0 as in the papers, so it predicts some label unless none is possible.
        pub fn empty_is_perfect(empty_is_perfect: bool) => empty_is_perfect;
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Rule::Beam(width) = self.rule {
            require_kept("beam width", width)?;
        }
        match self.by_draws {
            true => require_between("draws", self.samples, 1, MAX_DRAWS)?,
            false => require_kept("samples", self.samples)?,
        }
        require_at_least("max_nodes", self.max_nodes, 1)
    }

    /// Checks the parameters, and that these links can follow the rule.
    pub(crate) fn validate_for(&self, sequence: &LinkSequence) -> Result<()> {
        self.validate()?;
        if sequence.gives_probabilities() {
            return Ok(());
        }
        self.require_greedy()
    }

    /// Changes a model's rule, and drops the warnings that were about the old one.
    pub(crate) fn replace(&mut self, new: Self, warnings: &mut Vec<Warning>) {
        if *self != new {
            warnings.retain(|warning| !concerns_inference(warning));
        }
        *self = new;
    }

    /// For links that give no probabilities.
    pub(crate) fn require_greedy(&self) -> Result<()> {
        if self.rule == Rule::Greedy {
            return Ok(());
        }
        Err(Error::unsupported(
            "this inference needs probabilities, which the links do not give",
            "use `Inference::greedy()`, or a learner such as `Logistic`, as `presets::pcc()` does",
        ))
    }
}

impl Default for Inference {
    fn default() -> Self {
        Self::greedy()
    }
}

pub(super) fn require_kept(name: &'static str, count: usize) -> Result<()> {
    require_between(name, count, 1, MAX_KEPT)
}

/// Whether the warning holds only while the model predicts by the inference that it was fitted with.
pub(crate) fn concerns_inference(warning: &Warning) -> bool {
    matches!(
        warning,
        Warning::UnlabelledRows { .. } | Warning::SearchOverBudget { .. }
    )
}
