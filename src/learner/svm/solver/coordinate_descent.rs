//! Dual coordinate descent (Hsieh et al. 2008), with momentum, on eight links in lockstep.
//!
//! The links share their rows, so each takes one vector lane and all eight cost little more than one.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use rand::RngCore;

use super::cost_model;
use super::problem::{Ball, Bound, LinkSpec, Start, Svm, kept};
use super::proximal_point::ProximalPoint;
use crate::error::Result;
use crate::numeric::{
    Aligned, Generator, LANES, Lanes, generator, keep_lanes, prefetch, vectorised,
};

/// For passes without momentum. Any factor between 0 and 2 converges, and this saves a third of them.
const OVER_RELAXATION: f64 = 1.5;
/// The other rows that a pass visits for each visit to an outlier.
const ROWS_PER_OUTLIER_VISIT: usize = 16;
/// An outlying row's step is lengthened or shortened by this share, to end on the side of no loss.
const OUTLIER_BIAS: f64 = 1e-6;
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
    /// Σ βᵢzᵢ, restricted to each lane's parents. The dominant columns have the proximal point method's weights.
    weights: Aligned<Lanes>,
    proximal: ProximalPoint,
    /// What balancing the dominant columns at the last audit would add to Σ βᵢzᵢ. Empty without them.
    shifts: Aligned<Lanes>,
    rows: Aligned<RowState>,
    /// For each label, 1 in the lanes that have it as a parent.
    masks: Aligned<Lanes>,
    /// `None` where it does not pay, and with dominant columns, whose problem changes in each pass.
    momentum: Option<Momentum>,
    /// The rows that passes visit.
    working: WorkingSet,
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
            for &row in design.positives(link.label) {
                rows[row].sign[lane] = 1.0;
            }
            for &parent in link.parents {
                masks[parent][lane] = 1.0;
            }
            for &(row, beta) in start.betas() {
                rows[row as usize].alpha[lane] = beta.abs();
                is_warm[row as usize] = true;
            }
        }
        let mut weights = Aligned::zeros(design.width());
        design.add_rows_to_lanes(&mut weights, |row| rows[row].alpha * rows[row].sign);
        for (weight, &mask) in weights[design.label_column(0)..].iter_mut().zip(&masks) {
            *weight = *weight * mask;
        }
        if !is_warm.contains(&true) {
            is_warm = svm.curvatures.iter().map(|&it| it > 0.0).collect();
        }
        let dominant_weights: Vec<_> = starts
            .iter()
            .map(|start| start.dominant_weights())
            .collect();
        let mut descent = Self {
            svm,
            links,
            proximal: ProximalPoint::new(svm, &dominant_weights, &mut weights),
            shifts: Aligned::zeros(0),
            momentum: svm.dominant().is_empty().then(|| Momentum::new(&weights)),
            weights,
            rows,
            masks,
            working: WorkingSet::new(svm, &is_warm),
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

    /// Descends until each radius is at most this multiple of the tolerance's, and says whether it got there. It
    /// gives up once Newton's method looks cheaper.
    pub(super) fn solve(&mut self, slack: f64) -> Result<bool> {
        loop {
            let goal = |&ball: &Ball| slack * self.svm.goal(ball);
            let goals: Vec<f64> = self.balls.iter().map(goal).collect();
            if (self.balls.iter().zip(&goals)).all(|(ball, &goal)| ball.radius <= goal) {
                return Ok(true);
            }
            if !self.advance(&goals, 1.0)? {
                return Ok(false);
            }
        }
    }

    /// Works towards these radii for a while. Returns whether going on looks cheaper than Newton's
    /// method, of whose work only `newton_share` counts.
    pub(super) fn advance(&mut self, goals: &[f64], newton_share: f64) -> Result<bool> {
        self.svm.data.observer().poll()?;
        let (before, work_before) = (self.balls.clone(), self.work);
        let gap_goal = |lane: usize| {
            (before[lane].radius.powi(2) * GAP_SHRINK_PER_AUDIT).max(goals[lane].powi(2))
        };
        let most_passes = match self.working.len() > cost_model::MOST_CACHED_ROWS {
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
        for (lane, ball) in self.balls.iter().enumerate() {
            if ball.radius <= goals[lane] {
                continue;
            }
            let gained = (before[lane].radius / ball.radius).ln().max(LEAST_GAIN);
            rounds_left = rounds_left.max((ball.radius / goals[lane]).ln() / gained);
            let (_, step) =
                cost_model::newton_step(&self.svm.design, self.active_counts[lane] as usize);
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
        Start::dual(betas, self.links[lane], self.proximal.weights(lane))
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
            let sums = sums.iter().map(|sums| sums[lane]);
            Bound::new(self.balls[lane], sums, self.links[lane].parents)
        };
        (0..self.links.len()).map(bound).collect()
    }

    /// Updates each working row once, in a fresh random order. Returns an estimate of the gaps.
    fn pass(&mut self) -> Lanes {
        let (design, order) = (&self.svm.design, self.working.shuffled());
        self.passes += 1;
        self.work += cost_model::shuffled_pass(design, order.len());
        if !self.svm.dominant().is_empty() {
            self.proximal.tie(self.svm, &mut self.weights);
            return self.update_with_dominant(&order);
        }
        self.momentum
            .take_if(|_| !cost_model::repays_momentum(design, order.len()));
        let (relaxation, carry) = match &mut self.momentum {
            Some(momentum) => (1.0, momentum.carry(&mut self.weights)),
            None => (OVER_RELAXATION, Lanes::ZERO),
        };
        self.update::<false>(&order, relaxation, 0.0, carry)
    }

    /// An outlying row holds a weight in place only if it is visited again before the others move that far.
    fn update_with_dominant(&mut self, working: &[u32]) -> Lanes {
        let outlier_rows = self.proximal.outlier_rows.clone();
        let between = match outlier_rows.len() {
            0 => usize::MAX,
            count => count * ROWS_PER_OUTLIER_VISIT,
        };
        working.chunks(between).fold(Lanes::ZERO, |gaps, rows| {
            let gaps = gaps + self.update::<true>(rows, OVER_RELAXATION, 0.0, Lanes::ZERO);
            self.update::<true>(&outlier_rows, 1.0, OUTLIER_BIAS, Lanes::ZERO);
            gaps
        })
    }

    /// Moves each row in turn by `carry` of its last stride. From there it takes `relaxation` times
    /// the best step, and `bias` of that towards a larger α.
    fn update<const HAS_DOMINANT: bool>(
        &mut self,
        order: &[u32],
        relaxation: f64,
        bias: f64,
        carry: Lanes,
    ) -> Lanes {
        let (svm, proximal) = (self.svm, &mut self.proximal);
        let (design, curvatures) = (&svm.design, &svm.curvatures);
        let (weights, rows, masks) = (&mut self.weights[..], &mut self.rows[..], &self.masks[..]);
        let first_label = design.label_column(0);
        let (gaps, line) = vectorised!(|simd| {
            let (mut gaps, mut line) = (Lanes::ZERO, Line::default());
            for (at, &row) in order.iter().enumerate() {
                if order.len() >= FEWEST_ROWS_TO_PREFETCH && at + 2 * ROWS_AHEAD < order.len() {
                    let [soon, later] = [1, 2].map(|it| order[at + it * ROWS_AHEAD] as usize);
                    design.prefetch(soon, later);
                    prefetch(&rows[soon..=soon]);
                    prefetch(&curvatures[soon..=soon]);
                    prefetch(&proximal.squared_norms[soon..=soon]);
                }
                let (cells, curvature) = (design.row(row as usize), curvatures[row as usize]);
                let state = &mut rows[row as usize];
                let (alpha, sign) = (state.alpha + state.stride * carry, state.sign);
                let softness = 1.0 / curvature;
                let mut diagonal = Lanes::splat(proximal.squared_norms[row as usize] + softness);
                for &column in cells.label_columns() {
                    diagonal += masks[column as usize - first_label];
                }
                let rate = Lanes::splat(relaxation) / diagonal;
                let ascent = sign * (sign - cells.dot_lanes(simd, weights)) - alpha * softness;
                let mut step = ascent * rate;
                if HAS_DOMINANT {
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
                if HAS_DOMINANT {
                    proximal.follow(svm, row as usize, change, weights);
                }
            }
            (gaps, line)
        });
        (self.momentum.iter_mut()).for_each(|momentum| momentum.line = line);
        gaps
    }

    /// Each row's α once it suits the dominant weights. Sets the shifts that go with it.
    fn balance_dominant(&mut self) -> Aligned<Lanes> {
        let design = &self.svm.design;
        let of_lane = |lane| self.betas(lane, 0..design.nrows() as u32);
        let betas: Vec<_> = (0..self.links.len()).map(of_lane).collect();
        let mut changes;
        (changes, self.shifts) = self.proximal.balance(self.svm, &betas);
        self.work += cost_model::pass(design, self.working.len());
        for (change, state) in changes.iter_mut().zip(&self.rows) {
            *change = state.alpha + *change * state.sign;
        }
        changes
    }

    /// Finds the exact duality gaps over all rows, and chooses the working rows anew.
    fn audit(&mut self) {
        let balanced = (!self.svm.dominant().is_empty()).then(|| self.balance_dominant());
        let (design, curvatures) = (&self.svm.design, &self.svm.curvatures);
        self.work += cost_model::pass(design, design.nrows());
        let mut is_working = vec![false; design.nrows()];
        let (weights, rows) = (&self.weights[..], &self.rows[..]);
        let (mut gaps, mut squares, active_counts) = vectorised!(|simd| {
            let (mut gaps, mut squares, mut counts) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
            for (row, (state, &curvature)) in rows.iter().zip(curvatures).enumerate() {
                if curvature == 0.0 {
                    continue;
                }
                let (alpha, sign) = (state.alpha, state.sign);
                let shortfall = sign * (sign - design.row(row).dot_lanes(simd, weights));
                let nearness = (shortfall + sign * sign * NEAR_MARGIN).positive_part();
                // A row that has just left still has its stride in the weights' momentum.
                let fall = (Lanes::ZERO - state.stride).positive_part();
                is_working[row] = (nearness + alpha + fall).any_nonzero();
                counts += Lanes::splat(1.0).where_positive(alpha);
                let alpha = balanced.as_ref().map_or(alpha, |alphas| alphas[row]);
                let slack = shortfall.positive_part();
                let mismatch = slack - alpha * (1.0 / curvature);
                gaps += mismatch * mismatch * (curvature / 2.0) + alpha * (slack - shortfall);
            }
            let features = &weights[..design.intercept()];
            let labels = &weights[design.label_column(0)..];
            for part in [features, labels] {
                for &weight in part {
                    squares += weight * weight;
                    keep_lanes();
                }
            }
            (gaps, squares, counts)
        });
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

/// With more, the rounding that parts the weights from Σ βᵢzᵢ could grow in every pass.
const MOST_CARRY: f64 = 1.0;
/// A slope under this share of ‖w‖² may be rounding alone.
const SLOPE_ROUNDING: f64 = 1e-14;

/// Extrapolates each pass along the way that the last one went.
///
/// Descent creeps along the directions in which rows cancel each other. After each pass, each lane
/// goes on to the dual's greatest value on the line through its last two points. That can take an α
/// below zero, which the next pass corrects.
struct Momentum {
    /// The weights that the pass before the last ended with.
    earlier: Aligned<Lanes>,
    /// The rows' part of the dual's slope and curvature along the last stride.
    line: Line,
}

#[derive(Clone, Copy, Default)]
struct Line {
    slope: Lanes,
    curvature: Lanes,
}

impl Line {
    /// Counts a row that has moved by `stride` to `alpha`. `softness` is its 1/2c.
    #[inline(always)]
    fn add_row(&mut self, alpha: Lanes, stride: Lanes, softness: f64) {
        let soft = stride * softness;
        self.slope += stride - soft * alpha;
        self.curvature += soft * stride;
    }
}

impl Momentum {
    fn new(weights: &[Lanes]) -> Self {
        Self {
            earlier: Aligned::copy_of(weights),
            line: Line::default(),
        }
    }

    /// Moves the weights on by a share of their last stride, and gives that share. The pass that
    /// follows must move each α by the same share of its own.
    fn carry(&mut self, weights: &mut [Lanes]) -> Lanes {
        let (of_rows, earlier) = (self.line, &mut self.earlier[..]);
        vectorised!(|_| {
            let (mut line, mut squares) = (of_rows, Lanes::ZERO);
            for (&weight, &earlier) in weights.iter().zip(&*earlier) {
                let stride = weight - earlier;
                line.slope = line.slope - stride * weight;
                line.curvature += stride * stride;
                squares += weight * weight;
                keep_lanes();
            }
            let slope = line.slope - squares * SLOPE_ROUNDING;
            let share = (slope / line.curvature).where_positive(slope);
            let share = share.zip(Lanes::splat(MOST_CARRY), f64::min);
            for (weight, earlier) in weights.iter_mut().zip(earlier) {
                let stride = *weight - std::mem::replace(earlier, *weight);
                *weight += stride * share;
                keep_lanes();
            }
            share
        })
    }
}

/// Larger blocks take the order far enough from random to slow descent.
const ROWS_PER_BLOCK: usize = 32;
/// Longer rows all count as this long, since a misprediction is little beside their work.
const LONGEST: usize = 31;

/// Each row's number of sparse cells, up to [`LONGEST`].
struct Lengths(Vec<u8>);

/// The rows that the passes visit, and their order.
///
/// That must be random for descent to converge fast. But the processor mispredicts the end of each loop
/// over a short row, unless the row before was as long. So each block of a shuffle is sorted by length.
struct WorkingSet {
    rows: Vec<u32>,
    lengths: Arc<Lengths>,
    random: Generator,
}

impl WorkingSet {
    fn new(svm: &Svm<'_>, is_wanted: &[bool]) -> Self {
        let length = |row| {
            let row = svm.design.row(row);
            (row.cells.len() + row.units.len()).min(LONGEST) as u8
        };
        let mut visits = Self {
            rows: Vec::new(),
            lengths: (svm.data).cached(|| Lengths((0..is_wanted.len()).map(length).collect())),
            random: generator(0),
        };
        visits.choose(is_wanted);
        visits
    }

    fn choose(&mut self, is_wanted: &[bool]) {
        self.rows = kept(0..is_wanted.len() as u32, |row| is_wanted[row as usize]);
    }

    fn len(&self) -> usize {
        self.rows.len()
    }

    fn rows(&self) -> impl ExactSizeIterator<Item = u32> {
        self.rows.iter().copied()
    }

    /// The rows, in a fresh order.
    fn shuffled(&mut self) -> Vec<u32> {
        let (rows, mut random) = (&mut self.rows[..], self.random.clone());
        for last in (1..rows.len()).rev() {
            let other = ((random.next_u64() >> 32) * (last as u64 + 1)) >> 32;
            rows.swap(last, other as usize);
        }
        self.random = random;
        let (mut order, lengths) = (vec![0; rows.len()], &self.lengths.0[..]);
        let length = |row: u32| usize::from(lengths[row as usize]);
        let blocks = rows.chunks(ROWS_PER_BLOCK);
        for (block, order) in blocks.zip(order.chunks_mut(ROWS_PER_BLOCK)) {
            let mut places = [0_u32; LONGEST + 1];
            block.iter().for_each(|&row| places[length(row)] += 1);
            (places.iter_mut()).fold(0, |first, count| first + std::mem::replace(count, first));
            for &row in block {
                let place = &mut places[length(row)];
                order[*place as usize] = row;
                *place += 1;
            }
        }
        order
    }
}
