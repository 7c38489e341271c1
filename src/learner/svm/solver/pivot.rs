//! Solves many related links from one factorisation, by block principal pivoting.
//!
//! A *base* fixes the active rows and the parents. Another link of the same label differs from it
//! by a few *flips*: rows that enter or leave, and parents that are added or dropped. Each flip brings
//! one unknown and one equation, so a Newton step is a system of only that size. The base's response to
//! a flip is computed once and kept, since the same borderline rows flip for most candidates.
//!
//! Vectors here have an entry per row, then one per label, then one per heavy column. That is never
//! in the base, and is added as a label is.
//!
//! | Entry | Its value | A flip's unknown | A flip's equation |
//! |---|---|---|---|
//! | row in the base | β | w·z − t | value = 0 |
//! | other row | w·z − t | β | value + β/2c = 0 |
//! | parent in the base | Σ βᵢyᵢ | what cancels it | value + unknown = 0 |
//! | other label | Σ βᵢyᵢ | its weight | value − unknown = 0 |

use super::ball::{Ball, Bound};
use super::base::Base;
use super::effort::{self, System};
use super::kept::kept;
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use crate::data::Outliers;
use crate::numeric::dense::solve_symmetric;
use crate::numeric::lanes::LANES;
use crate::numeric::simd::{add_combination, dot, vectorised};

/// Pivoting has no line search and can cycle. Newton's method takes over after this many steps.
const MOST_STEPS: usize = 20;
/// For one label's factor and responses.
const MOST_BYTES: usize = 256 << 20;
/// A system of this many flips is cheap, however small the base.
const CHEAP_FLIPS: usize = 400;
/// Pivoting is tried only if the responses to one in this many of the most flips fit in memory.
const FLIPS_PER_RESERVED: usize = 4;
/// The flips may cost this many new bases before one is made, which would need flips too.
const STALE_AFTER: f64 = 2.0;
/// From where descent has got to, a margin seldom moves this far.
const FAR_OUTSIDE: f64 = 0.2;
/// A response shares its passes over the rows with the other lanes.
const PASSES_PER_RESPONSE: f64 = 2.0 / LANES as f64;

/// Past this many flips, a step costs about as much as a new factorisation.
fn most_flips(active: usize) -> usize {
    (active / 2).max(CHEAP_FLIPS)
}

/// Whether pivoting is likely to beat Newton's method from a start with this many active rows.
pub(super) fn suits(svm: &Svm<'_>, active: usize) -> bool {
    let (system, _) = effort::newton_step(&svm.design, active);
    let entries = svm.design.nrows() + svm.design.nlabels();
    let least_bytes =
        size_of::<f64>() * (active * active + most_flips(active) / FLIPS_PER_RESERVED * entries);
    let is_narrow = system == System::Kernel
        || active <= svm.design.width() && svm.design.dense_features().is_none();
    active > 0
        && is_narrow
        && least_bytes <= MOST_BYTES
        && svm.is_kernel_accurate()
        && is_resolved(svm)
}

/// A wild row's β is smaller than the others by about its cell's size, and its sign must outlast rounding.
fn is_resolved(svm: &Svm<'_>) -> bool {
    const WILDEST: f64 = 1e10;
    let outliers = Outliers::of(svm.data);
    outliers
        .features
        .iter()
        .all(|wild| wild.remoteness < WILDEST)
}

pub(super) struct Tableau {
    signs: Vec<f64>,
    base: Base,
    values: Box<[f64]>,
    responses: Vec<Option<Box<[f64]>>>,
    stored: usize,
    /// The work spent on flips since the base was set.
    work: f64,
}

/// The solution for one choice of active rows.
struct Trial {
    /// With each flipped row's unknown in place of its value.
    values: Vec<f64>,
    /// The rows on the wrong side: active with a margin above 1, or the reverse.
    violators: Vec<usize>,
    heavy_weights: Vec<f64>,
}

impl Tableau {
    pub(super) fn new(svm: &Svm<'_>, link: LinkSpec<'_>, start: &Start) -> Option<Self> {
        let base = Base::new(svm, membership(svm, start, link.parents, false))?;
        let signs = svm.signs(link.label);
        Some(Self {
            values: base.solution(svm, &signs),
            responses: vec![None; base.members.len()],
            stored: 0,
            work: 0.0,
            signs,
            base,
        })
    }

    /// Takes the rows that are far outside the margin to stay there. The balls then prove nothing.
    pub(super) fn ignoring_far_rows(mut self, svm: &Svm<'_>) -> Self {
        // The base has no heavy column, so it cannot tell which rows are far.
        if !svm.heavy().is_empty() {
            return self;
        }
        let (values, signs) = (&self.values, &self.signs);
        (self.base.watched).retain(|&row| values[row as usize] * signs[row as usize] < FAR_OUTSIDE);
        self
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<f64>() * (self.base.rows.len().pow(2) + self.stored * self.values.len())
    }

    /// Whether the flips have cost more than a new base would, nearer to the present links.
    pub(super) fn is_stale(&self, svm: &Svm<'_>) -> bool {
        let (design, active) = (&svm.design, self.base.rows.len());
        let solving = effort::flops(4.0 * active.pow(2) as f64);
        let response = solving + PASSES_PER_RESPONSE * effort::pass(design, design.nrows());
        let responses = most_flips(active) as f64 / 2.0 * response;
        self.work > STALE_AFTER * (effort::kernel_system(design, active) + responses)
    }

    /// Runs until `is_done`. `None` if the link is too far from the base, or the steps cycle.
    pub(super) fn solve(
        &mut self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        start: &Start,
        is_done: impl Fn(Ball) -> bool,
    ) -> Option<(Bound, Start)> {
        let mut included = membership(svm, start, link.parents, true);
        let mask = svm.parent_mask(link.parents);
        for _ in 0..MOST_STEPS {
            let flips: Vec<usize> = (0..included.len())
                .filter(|&at| included[at] != self.base.members[at])
                .collect();
            if flips.len() > most_flips(self.base.rows.len()) || self.bytes() > MOST_BYTES {
                return None;
            }
            let trial = self.try_flips(svm, &flips)?;
            let bound = self.bound(svm, link, &mask, &included, &trial);
            if is_done(bound.ball) {
                trial
                    .violators
                    .iter()
                    .for_each(|&row| included[row] = false);
                let betas =
                    (0..self.signs.len() as u32).map(|row| (row, trial.values[row as usize]));
                let betas = kept(betas, |(row, _)| included[row as usize]);
                return Some((bound, Start::dual(betas, link, trial.heavy_weights)));
            }
            trial
                .violators
                .iter()
                .for_each(|&row| included[row] = !included[row]);
        }
        None
    }

    fn try_flips(&mut self, svm: &Svm<'_>, flips: &[usize]) -> Option<Trial> {
        self.fetch(svm, flips);
        let (size, nrows) = (flips.len(), self.signs.len());
        self.work += effort::flops(2.0 * size.pow(3) as f64 + 8.0 * (size * nrows) as f64);
        let responses: Vec<&[f64]> = flips
            .iter()
            .filter_map(|&flip| self.responses[flip].as_deref())
            .collect();
        // With the leaving rows' equations negated, the system is symmetric and quasi-definite.
        let leaves = |flip: usize| flip < nrows && self.base.members[flip];
        let turns: Vec<f64> = flips
            .iter()
            .map(|&flip| if leaves(flip) { -1.0 } else { 1.0 })
            .collect();
        let mut matrix = vec![0.0; size * size];
        for (at, (&flip, response)) in flips.iter().zip(&responses).enumerate() {
            let line = &mut matrix[at * (size + 1)..(at + 1) * size];
            for ((cell, &entry), turn) in line.iter_mut().zip(&flips[at..]).zip(&turns[at..]) {
                *cell = turn * response[entry];
            }
            line[0] += match (flip < nrows, self.base.members[flip]) {
                (true, true) => 0.0,
                (true, false) => 1.0 / svm.curvatures[flip],
                (false, true) => 1.0,
                (false, false) => -1.0,
            };
        }
        let side = |(&flip, turn): (&usize, &f64)| -turn * self.values[flip];
        let mut unknowns: Vec<f64> = flips.iter().zip(&turns).map(side).collect();
        solve_symmetric(matrix, &mut unknowns)?;

        let mut values = self.values.to_vec();
        add_combination(&mut values, &unknowns, &responses);
        for (&flip, &unknown) in flips
            .iter()
            .zip(&unknowns)
            .filter(|(flip, _)| **flip < nrows)
        {
            values[flip] = unknown;
        }
        let violates = |row: &usize| values[*row] * self.signs[*row] * svm.curvatures[*row] < 0.0;
        let violators = (0..nrows).filter(violates).collect();
        Some(Trial {
            values,
            violators,
            heavy_weights: unknowns.split_off(size - svm.heavy().columns.len()),
        })
    }

    /// The ball of w = Σ βᵢzᵢ and the dual point that leaves out the β of the wrong sign.
    fn bound(
        &self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        mask: &[f64],
        included: &[bool],
        trial: &Trial,
    ) -> Bound {
        let (design, nrows) = (&svm.design, self.signs.len());
        // An active row has w·z = t − β/2c, which gives ‖w‖² without forming w.
        let (mut squared, mut intercept) = (0.0, 0.0);
        for row in kept(0..nrows, |row| included[row]) {
            let beta = trial.values[row];
            squared += beta * (self.signs[row] - beta / svm.curvatures[row]);
            intercept += beta;
        }
        let (mut left_out, mut missed_loss) = (vec![0.0; design.width()], 0.0);
        for &row in &trial.violators {
            let (value, curvature) = (trial.values[row], svm.curvatures[row]);
            if included[row] {
                vectorised(
                    #[inline(always)]
                    |simd| design.row(row).add_to(simd, &mut left_out, value),
                );
                // The centre is w less half of what is left out.
                squared -= value * (self.signs[row] - value / curvature);
                intercept -= value / 2.0;
            } else {
                missed_loss += curvature / 2.0 * value * value;
            }
        }
        let corrections = left_out[design.label_column(0)..].to_vec();
        svm.restrict(&mut left_out, mask);
        let squared_shift = dot(&left_out, &left_out) / 4.0;
        let ball = Ball {
            norm: (squared + squared_shift - intercept * intercept)
                .max(0.0)
                .sqrt(),
            radius: (squared_shift + missed_loss).sqrt(),
        };
        let label_sums = trial.values[nrows..]
            .iter()
            .zip(corrections)
            .map(|(sum, correction)| sum - correction);
        Bound::new(ball, label_sums, link.parents)
    }

    /// Computes the responses that are not yet stored.
    fn fetch(&mut self, svm: &Svm<'_>, flips: &[usize]) {
        let mut wanted: Vec<usize> = flips
            .iter()
            .copied()
            .filter(|&flip| self.responses[flip].is_none())
            .collect();
        // Spare lanes cost nothing, so they go to the rows that are likeliest to flip next.
        let spare = wanted.len().next_multiple_of(LANES) - wanted.len();
        if spare > 0 {
            let is_new =
                |row: &usize| self.responses[*row].is_none() && wanted.binary_search(row).is_err();
            let mut others: Vec<usize> = (0..self.signs.len()).filter(is_new).collect();
            if others.len() > spare {
                others.select_nth_unstable_by(spare, |&a, &b| {
                    self.values[a].abs().total_cmp(&self.values[b].abs())
                });
                others.truncate(spare);
            }
            wanted.extend(others);
        }
        // Eight flips among which no row enters need one pass less.
        wanted.sort_by_key(|&flip| flip < self.signs.len() && !self.base.members[flip]);
        for (&flip, response) in wanted.iter().zip(self.base.responses(svm, &wanted)) {
            self.responses[flip] = Some(response);
        }
        self.stored += wanted.len();
    }
}

/// Marks the start's active rows, then the parents, then the heavy columns.
fn membership(svm: &Svm<'_>, start: &Start, parents: &[usize], has_heavy: bool) -> Vec<bool> {
    let nrows = svm.design.nrows();
    let mut included = vec![false; nrows + svm.design.nlabels()];
    start
        .betas()
        .iter()
        .for_each(|&(row, _)| included[row as usize] = true);
    parents
        .iter()
        .for_each(|&parent| included[nrows + parent] = true);
    included.resize(included.len() + svm.heavy().columns.len(), has_heavy);
    included
}
