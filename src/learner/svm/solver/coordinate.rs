//! Dual coordinate descent (Hsieh et al. 2008), with momentum, on eight links in lockstep.
//!
//! The links share their rows, so each takes one vector lane and all eight cost little more than one.

use bytemuck::{Pod, Zeroable};

use super::ball::{Ball, Bound};
use super::effort;
use super::kept::kept;
use super::lagging::Lagging;
use super::momentum::{Line, Momentum};
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use super::visits::Visits;
use crate::error::Result;
use crate::numeric::aligned::Aligned;
use crate::numeric::lanes::{LANES, Lanes, keep_lanes};
use crate::numeric::prefetch::prefetch;
use crate::numeric::simd::vectorised;

/// For passes without momentum. Any factor between 0 and 2 converges, and this saves a third of them.
const OVER_RELAXATION: f64 = 1.5;
/// The other rows that a pass visits for each visit to a wild one.
const ROWS_PER_WILD_VISIT: usize = 16;
/// A wild row's step is lengthened or shortened by this share, to end on the side of no loss.
const WILD_BIAS: f64 = 1e-6;
/// Rows whose margin is within this of 1 stay in the passes, since they may soon be active.
const NEAR_MARGIN: f64 = 0.01;
/// The rows left out of the passes are looked at again once the gap has shrunk this much.
const GAP_SHRINK_PER_AUDIT: f64 = 0.02;
/// Bounds the work that is lost before a stall is noticed.
const MOST_PASSES_PER_AUDIT: usize = 16;
/// Passes that miss the cache are dear enough for their progress to be judged sooner.
const MOST_UNCACHED_PASSES_PER_AUDIT: usize = 6;
/// From where descent has got to, the active rows change little.
const NEWTON_STEPS_TO_FINISH: f64 = 2.5;
/// Descent always gets this share of Newton's work. Early passes are never wasted, since they bring
/// Newton's method a smaller active set.
const WARM_UP_SHARE: f64 = 0.25;
/// Descent gets at most this multiple of Newton's work, in case its forecasts stay too hopeful.
const MOST_OVERSPEND: f64 = 4.0;
/// The gain in the logarithm of the radius that a stalled round counts as, so that forecasts are finite.
const LEAST_GAIN: f64 = 1e-3;
/// With more rows in a pass, each is fetched from memory this many rows before its turn.
const FEWEST_ROWS_TO_PREFETCH: usize = 4096;
const ROWS_AHEAD: usize = 4;

pub(super) struct Descent<'a> {
    svm: &'a Svm<'a>,
    links: &'a [LinkSpec<'a>],
    /// Σ βᵢzᵢ, restricted to each lane's parents. The heavy columns have the lagging weights.
    weights: Aligned<Lanes>,
    lagging: Lagging,
    /// What balancing the heavy columns at the last audit would add to Σ βᵢzᵢ. Empty without them.
    shifts: Aligned<Lanes>,
    rows: Aligned<RowState>,
    /// For each label, 1 in the lanes that have it as a parent.
    masks: Aligned<Lanes>,
    /// `None` where it does not pay, and with heavy columns, whose problem changes in each pass.
    momentum: Option<Momentum>,
    /// The rows that passes visit.
    working: Visits,
    balls: Vec<Ball>,
    active_counts: Lanes,
    passes: usize,
    work: f64,
}

/// An unused lane has sign 0 and does not move.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowState {
    alpha: Lanes,
    /// How far the last pass moved α, momentum included.
    stride: Lanes,
    sign: Lanes,
}

impl<'a> Descent<'a> {
    pub(super) fn new(svm: &'a Svm<'a>, links: &'a [LinkSpec<'a>], starts: &[&Start]) -> Self {
        let design = &svm.design;
        let mut absent = RowState::zeroed();
        absent.sign.0[..links.len()].fill(-1.0);
        let mut rows = Aligned::from_fn(design.nrows(), |_| absent);
        let mut is_warm = vec![false; design.nrows()];
        let mut masks = Aligned::<Lanes>::zeros(design.nlabels());
        for (lane, (link, start)) in links.iter().zip(starts).enumerate() {
            design
                .positives(link.label)
                .iter()
                .for_each(|&row| rows[row].sign[lane] = 1.0);
            link.parents
                .iter()
                .for_each(|&parent| masks[parent][lane] = 1.0);
            for &(row, beta) in start.betas() {
                rows[row as usize].alpha[lane] = beta.abs();
                is_warm[row as usize] = true;
            }
        }
        let mut weights = Aligned::zeros(design.width());
        vectorised(
            #[inline(always)]
            |simd| {
                for (row, state) in rows.iter().enumerate() {
                    if is_warm[row] {
                        (design.row(row)).add_to_lanes(
                            simd,
                            &mut weights,
                            state.alpha * state.sign,
                        );
                    }
                }
            },
        );
        for (weight, &mask) in weights[design.label_column(0)..].iter_mut().zip(&masks) {
            *weight = *weight * mask;
        }
        if !is_warm.contains(&true) {
            is_warm = svm.curvatures.iter().map(|&it| it > 0.0).collect();
        }
        let heavy_weights: Vec<_> = starts.iter().map(|start| start.heavy_weights()).collect();
        let mut descent = Self {
            svm,
            links,
            lagging: Lagging::new(svm, &heavy_weights, &mut weights),
            shifts: Aligned::zeros(0),
            momentum: svm.heavy().is_empty().then(|| Momentum::new(&weights)),
            weights,
            rows,
            masks,
            working: Visits::new(svm, &is_warm),
            balls: Vec::new(),
            active_counts: Lanes::ZERO,
            passes: 0,
            work: 0.0,
        };
        // A new parent's weight overshoots at first. A pass mends that before rows are judged by it.
        descent.pass();
        descent.pass();
        descent.audit();
        descent
    }

    /// Each link's certified ball, as of the last pass.
    pub(super) fn balls(&self) -> &[Ball] {
        &self.balls
    }

    pub(super) fn passes(&self) -> usize {
        self.passes
    }

    pub(super) fn meets(&self, goals: &[f64]) -> bool {
        self.balls
            .iter()
            .zip(goals)
            .all(|(ball, &goal)| ball.radius <= goal)
    }

    /// Works towards these radii for a while. Returns whether going on looks cheaper than Newton's
    /// method, of whose work only `newton_share` counts.
    pub(super) fn advance(&mut self, goals: &[f64], newton_share: f64) -> Result<bool> {
        self.svm.data.observer().poll()?;
        let (before, work_before) = (self.balls.clone(), self.work);
        let gap_goal = |lane: usize| {
            (before[lane].radius.powi(2) * GAP_SHRINK_PER_AUDIT).max(goals[lane].powi(2))
        };
        let most_passes = match self.working.len() > effort::MOST_CACHED_ROWS {
            true => MOST_UNCACHED_PASSES_PER_AUDIT,
            false => MOST_PASSES_PER_AUDIT,
        };
        for _ in 0..most_passes {
            let gaps = self.pass();
            if (0..goals.len())
                .all(|lane| before[lane].radius <= goals[lane] || gaps[lane] <= gap_goal(lane))
            {
                break;
            }
        }
        self.audit();

        let (mut rounds_left, mut newton_work) = (0.0_f64, 0.0);
        for (lane, ball) in self
            .balls
            .iter()
            .enumerate()
            .filter(|(lane, ball)| ball.radius > goals[*lane])
        {
            let gained = (before[lane].radius / ball.radius).ln().max(LEAST_GAIN);
            rounds_left = rounds_left.max((ball.radius / goals[lane]).ln() / gained);
            let (_, step) =
                effort::newton_step(&self.svm.design, self.active_counts[lane] as usize);
            newton_work += newton_share * NEWTON_STEPS_TO_FINISH * step;
        }
        let work_left = rounds_left * (self.work - work_before);
        let is_warming_up = self.work < WARM_UP_SHARE * newton_work;
        Ok(rounds_left == 0.0
            || is_warming_up
            || (work_left < newton_work && self.work < MOST_OVERSPEND * newton_work))
    }

    pub(super) fn weights(&self, lane: usize) -> Vec<f64> {
        self.weights.iter().map(|weights| weights[lane]).collect()
    }

    pub(super) fn start(&self, lane: usize) -> Start {
        let betas = self.betas(lane, self.working.rows());
        Start::dual(betas, self.links[lane], self.lagging.weights(lane))
    }

    fn betas(&self, lane: usize, rows: impl ExactSizeIterator<Item = u32>) -> Vec<(u32, f64)> {
        let beta = |row: u32| {
            let state = &self.rows[row as usize];
            (row, state.alpha[lane] * state.sign[lane])
        };
        kept(rows.map(beta), |beta| beta.1 != 0.0)
    }

    pub(super) fn bounds(&self) -> Vec<Bound> {
        let design = &self.svm.design;
        let mut sums = Aligned::<Lanes>::zeros(design.nlabels());
        for row in self.working.rows() {
            let state = &self.rows[row as usize];
            for &column in design.row(row as usize).label_columns() {
                sums[column as usize - design.label_column(0)] += state.alpha * state.sign;
            }
        }
        let shifts = self.shifts.iter().skip(design.label_column(0));
        (sums.iter_mut().zip(shifts)).for_each(|(sum, &shift)| *sum += shift);
        let bound = |lane: usize| {
            Bound::new(
                self.balls[lane],
                sums.iter().map(|sums| sums[lane]),
                self.links[lane].parents,
            )
        };
        (0..self.links.len()).map(bound).collect()
    }

    /// Updates each working row once, in a fresh random order. Returns an estimate of the gaps.
    fn pass(&mut self) -> Lanes {
        let (design, order) = (&self.svm.design, self.working.deal());
        self.passes += 1;
        self.work += effort::shuffled_pass(design, order.len());
        if !self.svm.heavy().is_empty() {
            self.lagging.tie(self.svm, &mut self.weights);
            return self.update_with_heavy(&order);
        }
        self.momentum
            .take_if(|_| !effort::repays_momentum(design, order.len()));
        let (relaxation, carry) = match &mut self.momentum {
            Some(momentum) => (1.0, momentum.carry(&mut self.weights)),
            None => (OVER_RELAXATION, Lanes::ZERO),
        };
        self.update::<false>(&order, relaxation, 0.0, carry)
    }

    /// A wild row holds a weight in place only if it is visited again before the others move that far.
    fn update_with_heavy(&mut self, working: &[u32]) -> Lanes {
        let wild_rows = self.lagging.wild_rows.clone();
        let between = match wild_rows.len() {
            0 => usize::MAX,
            count => count * ROWS_PER_WILD_VISIT,
        };
        working.chunks(between).fold(Lanes::ZERO, |gaps, rows| {
            let gaps = gaps + self.update::<true>(rows, OVER_RELAXATION, 0.0, Lanes::ZERO);
            self.update::<true>(&wild_rows, 1.0, WILD_BIAS, Lanes::ZERO);
            gaps
        })
    }

    /// Moves each row in turn by `carry` of its last stride. From there it takes `relaxation` times
    /// the best step, and `bias` of that towards a larger α.
    fn update<const HAS_HEAVY: bool>(
        &mut self,
        order: &[u32],
        relaxation: f64,
        bias: f64,
        carry: Lanes,
    ) -> Lanes {
        let (svm, lagging) = (self.svm, &mut self.lagging);
        let Svm {
            design, curvatures, ..
        } = svm;
        let (weights, rows, masks) = (&mut self.weights[..], &mut self.rows[..], &self.masks[..]);
        let first_label = design.label_column(0);
        let (gaps, line) = vectorised(
            #[inline(always)]
            |simd| {
                let (mut gaps, mut line) = (Lanes::ZERO, Line::default());
                for (at, &row) in order.iter().enumerate() {
                    if order.len() >= FEWEST_ROWS_TO_PREFETCH && at + 2 * ROWS_AHEAD < order.len() {
                        let [soon, later] = [1, 2].map(|it| order[at + it * ROWS_AHEAD] as usize);
                        design.prefetch(soon, later);
                        prefetch(&rows[soon..=soon]);
                        prefetch(&curvatures[soon..=soon]);
                        prefetch(&lagging.squared_norms[soon..=soon]);
                    }
                    let (cells, curvature) = (design.row(row as usize), curvatures[row as usize]);
                    let state = &mut rows[row as usize];
                    let (alpha, sign) = (state.alpha + state.stride * carry, state.sign);
                    let softness = 1.0 / curvature;
                    let mut diagonal = Lanes::splat(lagging.squared_norms[row as usize] + softness);
                    for &column in cells.label_columns() {
                        diagonal += masks[column as usize - first_label];
                    }
                    let rate = Lanes::splat(relaxation) / diagonal;
                    let ascent = sign * (sign - cells.dot_lanes(simd, weights)) - alpha * softness;
                    let mut step = ascent * rate;
                    if HAS_HEAVY {
                        step = step.zip(step, |step, _| step + bias * step.abs());
                    }
                    let moved = (alpha + step).positive_part();
                    (state.stride, state.alpha) = (moved - state.alpha, moved);
                    line.add_row(moved, state.stride, softness);
                    gaps += (ascent * ascent).where_positive(moved) * (curvature / 2.0);
                    let change = (moved - alpha) * sign;
                    cells.without_labels().add_to_lanes(simd, weights, change);
                    for &column in cells.label_columns() {
                        weights[column as usize] += change * masks[column as usize - first_label];
                    }
                    if HAS_HEAVY {
                        lagging.follow(svm, row as usize, change, weights);
                    }
                }
                (gaps, line)
            },
        );
        (self.momentum.iter_mut()).for_each(|momentum| momentum.line = line);
        gaps
    }

    /// Each row's α once it suits the heavy weights. Sets the shifts that go with it.
    fn balance_heavy(&mut self) -> Aligned<Lanes> {
        let design = &self.svm.design;
        let of_lane = |lane| self.betas(lane, 0..design.nrows() as u32);
        let betas: Vec<_> = (0..self.links.len()).map(of_lane).collect();
        let mut changes;
        (changes, self.shifts) = self.lagging.balance(self.svm, &betas);
        self.work += effort::pass(design, self.working.len());
        for (change, state) in changes.iter_mut().zip(&self.rows) {
            *change = state.alpha + *change * state.sign;
        }
        changes
    }

    /// Finds the exact duality gaps over all rows, and chooses the working rows anew.
    fn audit(&mut self) {
        let balanced = (!self.svm.heavy().is_empty()).then(|| self.balance_heavy());
        let Svm {
            design, curvatures, ..
        } = self.svm;
        self.work += effort::pass(design, design.nrows());
        let mut is_working = vec![false; design.nrows()];
        let (weights, rows) = (&self.weights[..], &self.rows[..]);
        let (mut gaps, mut squares, active_counts) = vectorised(
            #[inline(always)]
            |simd| {
                let (mut gaps, mut squares, mut counts) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
                for (row, (state, &curvature)) in rows.iter().zip(curvatures).enumerate() {
                    if curvature == 0.0 {
                        continue;
                    }
                    let RowState {
                        alpha,
                        stride,
                        sign,
                    } = *state;
                    let shortfall = sign * (sign - design.row(row).dot_lanes(simd, weights));
                    let nearness = (shortfall + sign * sign * NEAR_MARGIN).positive_part();
                    // A row that has just left still has its stride in the weights' momentum.
                    let fall = (Lanes::ZERO - stride).positive_part();
                    is_working[row] = (nearness + alpha + fall).any_nonzero();
                    counts += Lanes::splat(1.0).where_positive(alpha);
                    let alpha = balanced.as_ref().map_or(alpha, |alphas| alphas[row]);
                    let slack = shortfall.positive_part();
                    let mismatch = slack - alpha * (1.0 / curvature);
                    gaps += mismatch * mismatch * (curvature / 2.0) + alpha * (slack - shortfall);
                }
                let (features, labels) = (
                    &weights[..design.intercept()],
                    &weights[design.label_column(0)..],
                );
                for part in [features, labels] {
                    for &weight in part {
                        squares += weight * weight;
                        keep_lanes();
                    }
                }
                (gaps, squares, counts)
            },
        );
        self.working.choose(&is_working);
        // The ball's centre is half way to the shifted sums.
        for (column, (&shift, &weight)) in self.shifts.iter().zip(weights).enumerate() {
            let label = column.checked_sub(design.label_column(0));
            let half = label.map_or(shift, |label| shift * self.masks[label]) * 0.5;
            gaps += half * half;
            if column != design.intercept() {
                squares += half * (half + weight * 2.0);
            }
        }
        let ball = |lane: usize| Ball {
            norm: squares[lane].max(0.0).sqrt(),
            radius: gaps[lane].sqrt(),
        };
        self.balls = (0..self.links.len().min(LANES)).map(ball).collect();
        self.active_counts = active_counts;
    }
}
