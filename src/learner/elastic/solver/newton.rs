//! Proximal Newton for one penalty, starting from the solution for the last.

use super::coordinate::Coordinate;
use super::gradient::Gradient;
use super::gram::{Gram, MOST_MEMBERS};
use super::link_data::LinkData;
use super::quadratic::{BlockPenalty, descend_on_columns, norm};
use crate::error::Result;
use crate::model::{Convergence, LinearModel};
use crate::numeric::{Rows, backtrack, dot, sorted_set, sum, vectorised};

/// A Hessian is rebuilt once a step leaves more than this share of the violation.
const STALE_ABOVE: f64 = 0.2;
/// The share of the violation that a step's quadratic model may leave.
const INNER_SHARE: f64 = 0.02;
/// The last step aims for this share of the tolerance, so that it seldom just misses.
const FINAL_AIM: f64 = 0.25;
/// Columns that take more sweeps than this are correlated enough to repay a matrix.
const MOST_QUICK_SWEEPS: usize = 12;
/// A matrix with a side this short is cheap, however sparse its columns.
const SMALL_SIDE: usize = 200;
/// Keeps a penalty finite, so that it is 0 for a coefficient of 0.
const LARGEST_PENALTY: f64 = 1e200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Penalty {
    pub(crate) l1: f64,
    pub(crate) l2: f64,
}

recorded!(Penalty { l1, l2 });

impl Penalty {
    /// From glmnet's λ and α.
    pub(crate) fn mixed(lambda: f64, alpha: f64) -> Self {
        Self {
            l1: alpha * lambda,
            l2: (1.0 - alpha) * lambda / 2.0,
        }
    }
}

/// A solution that the solver can return to.
#[derive(Clone)]
pub(crate) struct Solution {
    coefficients: Vec<f64>,
    intercept: f64,
    penalty: Penalty,
}

/// Where a step would move some inputs' coefficients, and by how much the intercept.
struct Step {
    inputs: Vec<usize>,
    targets: Vec<Coordinate>,
    blocks: Vec<BlockPenalty>,
    intercept: f64,
}

pub(crate) struct Solver<'a> {
    pub(super) link: LinkData<'a>,
    point: Solution,
    rows: Rows,
    trial: Rows,
    /// All its slopes are current between solves.
    gradient: Gradient,
    gram: Option<Gram>,
    /// Whether descent on the columns has proved slow.
    prefers_gram: bool,
    iterations: usize,
    residual: f64,
}

impl<'a> Solver<'a> {
    /// Starts with every coefficient at 0.
    pub(crate) fn new(link: LinkData<'a>) -> Self {
        let point = Solution {
            coefficients: vec![0.0; link.inputs.len()],
            intercept: link.null_intercept(),
            penalty: Penalty { l1: 0.0, l2: 0.0 },
        };
        let rows = Rows::new(link.nrows(), 0.0);
        let mut solver = Self {
            gradient: Gradient::new(&link),
            point: point.clone(),
            trial: rows.clone(),
            rows,
            link,
            gram: None,
            prefers_gram: false,
            iterations: 0,
            residual: 0.0,
        };
        solver.return_to(point);
        solver
    }

    pub(crate) fn point(&self) -> Solution {
        self.point.clone()
    }

    pub(crate) fn return_to(&mut self, point: Solution) {
        self.rows.log_odds.fill(point.intercept);
        let terms = point.coefficients.iter().copied().enumerate();
        add_columns(&self.link, terms, &mut self.rows.log_odds);
        self.rows.evaluate(&self.link.target);
        self.point = point;
        self.gram = None;
        self.gradient.update_all(&self.link, &self.rows.slopes, &[]);
    }

    /// The weighted mean log loss.
    pub(crate) fn loss(&self) -> f64 {
        self.rows.loss
    }

    /// The sum of the rows' log losses under other weights.
    pub(crate) fn loss_under(&self, weights: &[f64]) -> f64 {
        dot(&self.rows.losses, weights)
    }

    /// The number of parameters that are not zero.
    pub(crate) fn nonzeros(&self) -> usize {
        let is_set = |&&input: &&usize| self.point.coefficients[input] != 0.0;
        let all = self.point.coefficients.iter().filter(|&&it| it != 0.0);
        self.link.blocks.iter().fold(all.count(), |count, block| {
            match block.inputs.iter().filter(is_set).count() {
                0 => count,
                set => count - set + block.freedom,
            }
        })
    }

    /// Fits the inputs that have no penalty, so that a path can start from there.
    pub(crate) fn fit_free_inputs(&mut self) -> Result<()> {
        if self.link.inputs.iter().any(|input| input.price == 0.0) {
            let (none, l1) = (self.point.penalty, LARGEST_PENALTY);
            self.solve(Penalty { l1, ..none }, 0.0)?;
            self.point.penalty = none;
        }
        Ok(())
    }

    /// The steepest slope for each unit of L1 penalty, and for each unit of spread.
    pub(super) fn steepest(&self) -> (f64, f64) {
        let (mut by_penalty, mut by_spread) = (0.0_f64, 0.0_f64);
        for (at, input) in self.link.inputs.iter().enumerate() {
            if input.price > 0.0 {
                let (pull, resistance) = self.pull(at);
                by_penalty = by_penalty.max(pull / resistance);
                by_spread = by_spread.max(self.gradient.slopes[at].abs() / input.spread);
            }
        }
        (by_penalty, by_spread)
    }

    /// The current solution, on the inputs' own scale.
    pub(crate) fn model(&self) -> LinearModel {
        let mut weights = vec![0.0; self.link.width];
        let mut intercept = self.point.intercept;
        for (input, &value) in self.link.inputs.iter().zip(&self.point.coefficients) {
            if value != 0.0 {
                weights[input.index] = value / input.column.unit;
                intercept -= value * input.column.shift;
            }
        }
        let converged = self.residual <= self.link.settings.tolerance;
        LinearModel::logistic(weights, intercept)
            .with_penalty(self.point.penalty.l1, self.point.penalty.l2)
            .with_convergence(Convergence::new(converged, self.iterations, self.residual))
    }

    /// Tightens the current solution to the full tolerance.
    pub(crate) fn finish(&mut self) -> Result<LinearModel> {
        self.solve(self.point.penalty, 0.0)?;
        Ok(self.model())
    }

    /// Steps until no optimality condition is off by more than `slack`, or the full tolerance.
    pub(super) fn solve(&mut self, penalty: Penalty, slack: f64) -> Result<()> {
        let tolerance = slack.max(self.link.settings.tolerance);
        // The strong rule of Tibshirani et al. (2012): slopes seldom move faster than the penalty.
        let threshold = penalty.l1.min(2.0 * penalty.l1 - self.point.penalty.l1);
        self.point.penalty = penalty;
        let mut likely = self.contenders(threshold);
        likely.retain(|&input| {
            let (pull, resistance) = self.pull(input);
            self.is_active(input) || pull >= threshold * resistance
        });
        likely.extend(self.gram.iter().flat_map(Gram::members));
        let last_iteration = self
            .iterations
            .saturating_add(self.link.settings.max_iterations);
        loop {
            likely = sorted_set(likely);
            if !self.descend(&likely, tolerance, last_iteration)? {
                return Ok(());
            }
            self.gradient
                .update_all(&self.link, &self.rows.slopes, &likely);
            let mut others = self.contenders(penalty.l1);
            others.retain(|input| {
                likely.binary_search(input).is_err() && self.violation(*input) > 0.0
            });
            if others.is_empty() {
                return Ok(());
            }
            likely.extend(others);
        }
    }

    fn contenders(&self, l1: f64) -> Vec<usize> {
        self.gradient.contenders(&self.point.coefficients, l1)
    }

    /// Optimises `inputs` alone, and says whether anything changed.
    fn descend(&mut self, inputs: &[usize], tolerance: f64, last_iteration: usize) -> Result<bool> {
        let first_iteration = self.iterations;
        let mut previous = f64::INFINITY;
        loop {
            let intercept_slope = self.intercept_slope();
            let violations = inputs.iter().map(|&input| self.violation(input));
            self.residual = violations.fold(intercept_slope.abs(), f64::max);
            if self.residual <= tolerance || self.iterations >= last_iteration {
                return Ok(self.iterations > first_iteration);
            }
            self.link.observer.poll()?;
            if self.residual > STALE_ABOVE * previous {
                self.gram = None;
            }
            previous = self.residual;
            let inner_tolerance = (INNER_SHARE * self.residual).max(FINAL_AIM * tolerance);
            let step = self.newton_step(inputs, intercept_slope, inner_tolerance)?;
            self.search_line(&step, intercept_slope);
            self.iterations += 1;
            self.gradient.update(&self.link, &self.rows.slopes, inputs);
        }
    }

    fn newton_step(
        &mut self,
        inputs: &[usize],
        intercept_slope: f64,
        tolerance: f64,
    ) -> Result<Step> {
        let is_working =
            |&input: &usize| self.is_active(input) || self.violation(input) > tolerance;
        let mut working: Vec<usize> = inputs.iter().copied().filter(is_working).collect();
        let blocks = BlockPenalty::among(&self.link, &working, self.point.penalty.l1);
        let (link, rows) = (&self.link, &self.rows);
        let mut targets;
        let intercept;
        if blocks.is_empty() && self.suits_gram(&working) {
            let mut kept = self.gram.take();
            kept.take_if(|gram| !gram.try_include(link, &working));
            let gram = kept.unwrap_or_else(|| Gram::new(link, &working, &rows.curvatures));
            working = gram.members().to_vec();
            targets = self.coordinates(&working);
            let slopes = working.iter().map(|&it| self.gradient.slopes[it]).collect();
            intercept = gram.minimise(&mut targets, slopes, intercept_slope, tolerance);
            self.gram = Some(gram);
        } else {
            targets = self.coordinates(&working);
            let sweeps;
            (intercept, sweeps) =
                descend_on_columns(link, rows, &working, &mut targets, &blocks, tolerance)?;
            self.prefers_gram |= sweeps > MOST_QUICK_SWEEPS;
        }
        Ok(Step {
            inputs: working,
            targets,
            blocks,
            intercept,
        })
    }

    /// Many sparse columns have fewer cells than their matrix would, so they are tried without one.
    fn suits_gram(&self, working: &[usize]) -> bool {
        let stored = |&input: &usize| self.link.cells(input).stored();
        let cells: usize = working.iter().map(stored).sum();
        let is_cheap = working.len() <= SMALL_SIDE || working.len().pow(2) <= cells;
        working.len() <= MOST_MEMBERS && (self.prefers_gram || is_cheap)
    }

    /// Takes the step, halved until the objective falls by a fair share of what it promised.
    fn search_line(&mut self, step: &Step, intercept_slope: f64) {
        /// A shorter step is lost in the rounding of the coefficients.
        const SHORTEST: f64 = 2e-15;
        /// Small, so that a full Newton step is seldom refused.
        const FAIR_SHARE: f64 = 0.01;
        /// Near the optimum the gain is lost in this share of the objective.
        const ROUNDING: f64 = 1e-13;
        let starts = self.coordinates(&step.inputs);
        let pairs = || starts.iter().zip(&step.targets);
        let changes = || {
            let changes = pairs().map(|(start, target)| target.value - start.value);
            step.inputs.iter().copied().zip(changes)
        };
        let partway = |length: f64| {
            pairs().map(move |(start, target)| Coordinate {
                value: start.value + length * (target.value - start.value),
                ..*start
            })
        };
        let penalty = |length: f64| {
            let reached: Vec<Coordinate> = partway(length).collect();
            let of_blocks = step.blocks.iter().map(|block| block.value(&reached));
            (reached.iter().map(Coordinate::penalty).chain(of_blocks)).sum::<f64>()
        };
        let before = self.rows.loss + penalty(0.0);
        let slope: f64 = changes()
            .map(|(input, change)| change * self.gradient.slopes[input])
            .sum();
        let promised = -(slope + intercept_slope * step.intercept) + penalty(0.0) - penalty(1.0);
        let gains_enough = |length: f64| {
            let moved = self.trial.log_odds.iter_mut().zip(&self.rows.log_odds);
            let shift = length * step.intercept;
            vectorised!(|_| moved.for_each(|(new, old)| *new = old + shift));
            let terms = changes().map(|(input, change)| (input, length * change));
            add_columns(&self.link, terms, &mut self.trial.log_odds);
            self.trial.evaluate(&self.link.target);
            let gain = before - (self.trial.loss + penalty(length));
            gain >= FAIR_SHARE * length * promised - ROUNDING * before
        };
        if let (length, true) = backtrack(1.0, SHORTEST, gains_enough, |&enough| enough) {
            std::mem::swap(&mut self.rows, &mut self.trial);
            self.point.intercept += length * step.intercept;
            for (&input, reached) in step.inputs.iter().zip(partway(length)) {
                self.point.coefficients[input] = reached.value;
            }
        }
    }

    fn coordinate(&self, input: usize) -> Coordinate {
        /// The weakest penalty of a path is about this share of the spread.
        const WEAKEST: f64 = 1e-4;
        let (of, penalty) = (&self.link.inputs[input], self.point.penalty);
        let l1 = (penalty.l1 * of.price * of.factor).min(LARGEST_PENALTY);
        let l2 = (penalty.l2 * of.price * of.factor * of.factor).min(LARGEST_PENALTY);
        // Outliers would hide the slope of the others, which matters unless the penalty drowns it.
        let spread = match of.usual_spread < of.spread {
            true => of
                .spread
                .min(of.usual_spread.max(l1 / WEAKEST).max(l2.sqrt())),
            false => of.spread,
        };
        Coordinate {
            value: self.point.coefficients[input],
            l1: if of.block.is_some() { 0.0 } else { l1 },
            l2,
            spread,
        }
    }

    fn coordinates(&self, inputs: &[usize]) -> Vec<Coordinate> {
        inputs.iter().map(|&input| self.coordinate(input)).collect()
    }

    // The members of a block give one answer to the next three, so they enter and leave as one.

    fn is_active(&self, input: usize) -> bool {
        let is_set = |&input: &usize| self.point.coefficients[input] != 0.0;
        match self.link.block_of(input) {
            Some(block) => block.inputs.iter().any(is_set),
            None => is_set(&input),
        }
    }

    /// The size of the loss's slope, and how much of it each unit of λ₁ holds back.
    fn pull(&self, input: usize) -> (f64, f64) {
        let of = &self.link.inputs[input];
        let Some(block) = self.link.block_of(input) else {
            return (self.gradient.slopes[input].abs(), of.price * of.factor);
        };
        let scaled =
            |&member: &usize| self.gradient.slopes[member] / self.link.inputs[member].factor;
        (
            norm(&block.inputs.iter().map(scaled).collect()),
            block.price,
        )
    }

    fn violation(&self, input: usize) -> f64 {
        let slope = |&input: &usize| self.gradient.slopes[input];
        let Some(block) = self.link.block_of(input) else {
            return self.coordinate(input).violation(slope(&input));
        };
        let slopes = block.inputs.iter().map(slope).collect();
        BlockPenalty::new(&self.link, block, &block.inputs, self.point.penalty.l1)
            .violation(&self.coordinates(&block.inputs), &slopes)
    }

    fn intercept_slope(&self) -> f64 {
        if self.link.settings.intercept {
            sum(&self.rows.slopes)
        } else {
            0.0
        }
    }
}

/// Adds each `(input, coefficient)`'s column to `target`.
fn add_columns(
    link: &LinkData<'_>,
    terms: impl DoubleEndedIterator<Item = (usize, f64)>,
    target: &mut [f64],
) {
    vectorised!(|simd| {
        // The gradient is summed first to last, so each pass starts on columns still in the cache.
        for (input, coefficient) in terms.rev() {
            if coefficient != 0.0 {
                link.cells(input).add_to(simd, target, coefficient);
            }
        }
    });
}
