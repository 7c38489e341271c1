//! Solves many related links from one factorisation, by block principal pivoting.
//!
//! A *base* fixes the active rows and the parents. Another link of the same label differs from it
//! by a few *flips*: rows that enter or leave, and parents that are added or dropped. Each flip brings
//! one unknown and one equation, so a Newton step is a system of only that size. The base's response to
//! a flip is computed once and kept, since the same borderline rows flip for most candidates.
//!
//! Vectors here have an entry per row, then one per label, then one per dominant column. That is never
//! in the base, and is added as a label is.
//!
//! | Entry | Its value | A flip's unknown | A flip's equation |
//! |---|---|---|---|
//! | row in the base | β | w·z − t | value = 0 |
//! | other row | w·z − t | β | value + β/2c = 0 |
//! | parent in the base | Σ βᵢyᵢ | what cancels it | value + unknown = 0 |
//! | other label | Σ βᵢyᵢ | its weight | value − unknown = 0 |

use super::cost_model::{self, System};
use super::directions::factorise_kernel;
use super::problem::{Ball, Bound, LinkSpec, Start, Svm, kept};
use crate::data::Outliers;
use crate::numeric::{
    Aligned, Cholesky, LANES, Lanes, add_combination, dot, solve_symmetric, vectorised,
};
use crate::parallel;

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
    let (system, _) = cost_model::newton_step(&svm.design, active);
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

/// An outlying row's β is smaller than the others by about its cell's size, and its sign must outlast rounding.
fn is_resolved(svm: &Svm<'_>) -> bool {
    const MOST_REMOTE: f64 = 1e10;
    let outliers = &Outliers::of(svm.data).features;
    outliers.iter().all(|it| it.remoteness < MOST_REMOTE)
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
    dominant_weights: Vec<f64>,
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
        // The base has no dominant column, so it cannot tell which rows are far.
        if !svm.dominant().is_empty() {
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
        let solving = cost_model::flops(4.0 * active.pow(2) as f64);
        let response = solving + PASSES_PER_RESPONSE * cost_model::pass(design, design.nrows());
        let responses = most_flips(active) as f64 / 2.0 * response;
        self.work > STALE_AFTER * (cost_model::kernel_system(design, active) + responses)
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
            let differs = |&at: &usize| included[at] != self.base.members[at];
            let flips: Vec<usize> = (0..included.len()).filter(differs).collect();
            if flips.len() > most_flips(self.base.rows.len()) || self.bytes() > MOST_BYTES {
                return None;
            }
            let trial = self.try_flips(svm, &flips)?;
            let bound = self.bound(svm, link, &mask, &included, &trial);
            let is_done = is_done(bound.ball);
            for &row in &trial.violators {
                included[row] = !is_done && !included[row];
            }
            if is_done {
                let betas =
                    (0..self.signs.len() as u32).map(|row| (row, trial.values[row as usize]));
                let betas = kept(betas, |(row, _)| included[row as usize]);
                return Some((bound, Start::dual(betas, link, trial.dominant_weights)));
            }
        }
        None
    }

    fn try_flips(&mut self, svm: &Svm<'_>, flips: &[usize]) -> Option<Trial> {
        self.fetch(svm, flips);
        let (size, nrows) = (flips.len(), self.signs.len());
        self.work += cost_model::flops(2.0 * size.pow(3) as f64 + 8.0 * (size * nrows) as f64);
        let mut responses: Vec<&[f64]> = Vec::new();
        // With the leaving rows' equations negated, the system is symmetric and quasi-definite.
        let mut signs = Vec::new();
        for &flip in flips {
            responses.push(self.responses[flip].as_deref()?);
            let leaves = flip < nrows && self.base.members[flip];
            signs.push(if leaves { -1.0 } else { 1.0 });
        }
        let mut matrix = vec![0.0; size * size];
        for (at, (&flip, response)) in flips.iter().zip(&responses).enumerate() {
            let line = &mut matrix[at * (size + 1)..(at + 1) * size];
            for ((cell, &entry), sign) in line.iter_mut().zip(&flips[at..]).zip(&signs[at..]) {
                *cell = sign * response[entry];
            }
            line[0] += match (flip < nrows, self.base.members[flip]) {
                (true, true) => 0.0,
                (true, false) => 1.0 / svm.curvatures[flip],
                (false, true) => 1.0,
                (false, false) => -1.0,
            };
        }
        let side = |(&flip, sign): (&usize, &f64)| -sign * self.values[flip];
        let mut unknowns: Vec<f64> = flips.iter().zip(&signs).map(side).collect();
        solve_symmetric(matrix, &mut unknowns)?;

        let mut values = self.values.to_vec();
        add_combination(&mut values, &unknowns, &responses);
        for (&flip, &unknown) in flips.iter().zip(&unknowns) {
            if flip < nrows {
                values[flip] = unknown;
            }
        }
        let violates = |row: &usize| values[*row] * self.signs[*row] * svm.curvatures[*row] < 0.0;
        let violators = (0..nrows).filter(violates).collect();
        Some(Trial {
            values,
            violators,
            dominant_weights: unknowns.split_off(size - svm.dominant().columns.len()),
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
                design.add_rows(&mut left_out, [(row as u32, value)]);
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
        let squared_norm = squared + squared_shift - intercept * intercept;
        let ball = Ball {
            norm: squared_norm.max(0.0).sqrt(),
            radius: (squared_shift + missed_loss).sqrt(),
        };
        let label_sums = (0..design.nlabels()).map(|at| trial.values[nrows + at] - corrections[at]);
        Bound::new(ball, label_sums, link.parents)
    }

    /// Computes the responses that are not yet stored.
    fn fetch(&mut self, svm: &Svm<'_>, flips: &[usize]) {
        let mut wanted = flips.to_vec();
        wanted.retain(|&flip| self.responses[flip].is_none());
        for (&flip, response) in wanted.iter().zip(self.base.responses(svm, &wanted)) {
            self.responses[flip] = Some(response);
        }
        self.stored += wanted.len();
    }
}

/// Marks the start's active rows, then the parents, then the dominant columns.
fn membership(svm: &Svm<'_>, start: &Start, parents: &[usize], has_dominant: bool) -> Vec<bool> {
    let nrows = svm.design.nrows();
    let mut included = vec![false; nrows + svm.design.nlabels()];
    for &(row, _) in start.betas() {
        included[row as usize] = true;
    }
    for &parent in parents {
        included[nrows + parent] = true;
    }
    included.resize(included.len() + svm.dominant().columns.len(), has_dominant);
    included
}

/// Reading the factor costs more than using it, so this many flips share each reading.
const FLIPS_PER_SOLVE: usize = 4 * LANES;

/// A factorised choice of active rows and parents, and how its solution responds to a flip.
struct Base {
    /// The active rows, ascending.
    rows: Vec<u32>,
    /// Which entries are active rows or parents.
    members: Vec<bool>,
    /// The other rows whose values are followed.
    watched: Vec<u32>,
    factor: Cholesky,
}

/// A change to the base in each lane.
struct Perturbation {
    lanes: usize,
    /// What rows outside the base add to Σ βᵢzᵢ.
    sums: Aligned<Lanes>,
    has_sums: bool,
    /// At first, how much each row's w·z − t is raised. In the end, how each entry moves.
    entries: Aligned<Lanes>,
}

impl Base {
    fn new(svm: &Svm<'_>, members: Vec<bool>) -> Option<Self> {
        let (in_rows, in_parents) = members.split_at(svm.design.nrows());
        let rows = kept(0..in_rows.len() as u32, |row| in_rows[row as usize]);
        let mask: Vec<f64> = in_parents.iter().map(|&is_in| f64::from(is_in)).collect();
        Some(Self {
            factor: factorise_kernel(svm, &rows, &mask)?,
            watched: kept(0..in_rows.len() as u32, |row| !in_rows[row as usize]),
            rows,
            members,
        })
    }

    /// Every entry's value when nothing is flipped.
    fn solution(&self, svm: &Svm<'_>, signs: &[f64]) -> Box<[f64]> {
        let mut change = self.unperturbed(svm, 1);
        for (entry, sign) in change.entries.iter_mut().zip(signs) {
            entry[0] = -sign;
        }
        self.respond(svm, vec![change]).swap_remove(0)
    }

    /// For each flip, how every entry moves with its unknown.
    fn responses(&self, svm: &Svm<'_>, flips: &[usize]) -> Vec<Box<[f64]>> {
        let respond = |flips: &[usize]| {
            let changes = flips
                .chunks(LANES)
                .map(|group| self.perturbation(svm, group));
            self.respond(svm, changes.collect())
        };
        // A new base needs hundreds, which can take longer than all the other labels' searches.
        let chunks: Vec<&[usize]> = flips.chunks(FLIPS_PER_SOLVE).collect();
        let responses = parallel::map(chunks.len(), |at| respond(chunks[at]));
        responses.into_iter().flatten().collect()
    }

    fn unperturbed(&self, svm: &Svm<'_>, lanes: usize) -> Perturbation {
        Perturbation {
            lanes,
            sums: Aligned::zeros(svm.design.width()),
            has_sums: false,
            entries: Aligned::zeros(self.members.len()),
        }
    }

    fn perturbation(&self, svm: &Svm<'_>, flips: &[usize]) -> Perturbation {
        let mut change = self.unperturbed(svm, flips.len());
        for (lane, &flip) in flips.iter().enumerate() {
            match flip.checked_sub(svm.design.nrows()) {
                Some(extra) if extra >= svm.design.nlabels() => {
                    let at = extra - svm.design.nlabels();
                    for row in 0..svm.design.nrows() {
                        change.entries[row][lane] = svm.dominant().row(row)[at];
                    }
                }
                Some(label) => {
                    for &row in svm.design.positives(label) {
                        change.entries[row][lane] = 1.0;
                    }
                }
                None if self.members[flip] => change.entries[flip][lane] = -1.0,
                None => {
                    let cells = svm.design.row(flip).entries();
                    cells.for_each(|(column, value)| change.sums[column][lane] = value);
                    change.has_sums = true;
                }
            }
        }
        change
    }

    fn respond(&self, svm: &Svm<'_>, mut changes: Vec<Perturbation>) -> Vec<Box<[f64]>> {
        let size = self.rows.len();
        let lanes: usize = changes.iter().map(|change| change.lanes).sum();
        let mut betas = vec![0.0; lanes * size];
        for (at, change) in changes.iter_mut().enumerate() {
            self.write_shortfalls(svm, change, &mut betas[at * LANES * size..]);
        }
        self.factor.solve_many(&mut betas);
        let mut responses = Vec::with_capacity(lanes);
        for (at, mut change) in changes.into_iter().enumerate() {
            self.spread(svm, &mut change, &betas[at * LANES * size..]);
            let of_lane = |lane: usize| change.entries.iter().map(|entry| entry[lane]).collect();
            responses.extend((0..change.lanes).map(of_lane));
        }
        responses
    }

    /// Writes what the active rows' β must make up for, lane after lane.
    fn write_shortfalls(&self, svm: &Svm<'_>, change: &mut Perturbation, sides: &mut [f64]) {
        // `spread` still needs the sums that are no weights.
        let extras: Vec<_> = extra_columns(svm).map(|at| change.sums[at].0).collect();
        self.restrict(svm, &mut change.sums);
        let (lanes, weights, entries) = (change.lanes, &change.sums[..], &change.entries[..]);
        vectorised!(|simd| {
            for (at, &row) in self.rows.iter().enumerate() {
                let row = row as usize;
                let mut excess = entries[row];
                if change.has_sums {
                    excess += svm.design.row(row).dot_lanes(simd, weights);
                }
                for lane in 0..lanes {
                    sides[lane * self.rows.len() + at] = -excess[lane];
                }
            }
        });
        (extra_columns(svm).zip(extras)).for_each(|(at, sum)| change.sums[at].0 = sum);
    }

    /// Finds every entry from the active rows' β.
    fn spread(&self, svm: &Svm<'_>, change: &mut Perturbation, betas: &[f64]) {
        let (lanes, sums) = (change.lanes, &mut change.sums[..]);
        let (values, extras) = change.entries.split_at_mut(svm.design.nrows());
        vectorised!(|simd| {
            for (at, &row) in self.rows.iter().enumerate() {
                let beta = &mut values[row as usize];
                for lane in 0..lanes {
                    beta[lane] = betas[lane * self.rows.len() + at];
                }
                svm.design.row(row as usize).add_to_lanes(simd, sums, *beta);
            }
        });
        (extras.iter_mut().zip(extra_columns(svm))).for_each(|(value, at)| *value = sums[at]);
        self.restrict(svm, sums);
        vectorised!(|simd| {
            for &row in &self.watched {
                values[row as usize] += svm.design.row(row as usize).dot_lanes(simd, sums);
            }
        });
    }

    /// Makes weights of `sums`, by zeroing the dominant columns and the labels that are not parents.
    fn restrict(&self, svm: &Svm<'_>, sums: &mut [Lanes]) {
        for (at, &is_parent) in extra_columns(svm).zip(&self.members[svm.design.nrows()..]) {
            sums[at] = sums[at] * f64::from(is_parent);
        }
    }
}

/// The columns of the entries that follow the rows'.
fn extra_columns(svm: &Svm<'_>) -> impl Iterator<Item = usize> {
    let labels = svm.design.label_column(0)..svm.design.width();
    labels.chain(svm.dominant().columns.iter().copied())
}
