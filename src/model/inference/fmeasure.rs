//! The label set of highest expected F1 (Dembczyński et al. 2011).

use crate::numeric::{add_scaled, vectorised};

/// All that the expected F1 of a prediction depends on: the mass of each label with each set size.
pub(super) struct SizeTable {
    nlabels: usize,
    /// P(|y| = size).
    sizes: Vec<f64>,
    /// P(label present and |y| = size), by size and then label. Empty for a size never seen.
    masses: Vec<Vec<f64>>,
}

impl SizeTable {
    pub(super) fn new(nlabels: usize) -> Self {
        Self {
            nlabels,
            sizes: vec![0.0; nlabels + 1],
            masses: vec![Vec::new(); nlabels + 1],
        }
    }

    /// Adds a set of `size` labels.
    #[inline]
    pub(super) fn add(&mut self, labels: impl Iterator<Item = usize>, size: usize, mass: f64) {
        self.sizes[size] += mass;
        self.masses[size].resize(self.nlabels, 0.0);
        let masses = &mut self.masses[size][..];
        labels.for_each(|label| masses[label] += mass);
    }

    /// Scales each label's masses to sum to its marginal. The sampler estimates the marginals far more
    /// accurately than its label sets do.
    pub(super) fn match_marginals(&mut self, marginals: &[f64]) {
        let mut totals = vec![0.0; self.nlabels];
        let seen = self.masses.iter().filter(|masses| !masses.is_empty());
        seen.for_each(|masses| add_scaled(&mut totals, 1.0, masses));
        let factor = |(marginal, &total): (&f64, &f64)| marginal / f64::MIN_POSITIVE.max(total);
        let factors: Vec<f64> = marginals.iter().zip(&totals).map(factor).collect();
        for masses in &mut self.masses {
            (masses.iter_mut().zip(&factors)).for_each(|(mass, factor)| *mass *= factor);
        }
    }

    /// The best set, and its expected F1. Ties go to the smaller set, then to the lower labels.
    pub(super) fn maximiser(&self, empty_is_perfect: bool) -> (Vec<bool>, f64) {
        let mut ranking = LabelGains::new(self);
        let mut best_value = if empty_is_perfect { self.sizes[0] } else { 0.0 };
        let mut best = vec![false; self.nlabels];
        // The best size is seldom far from the mean, whose value then rules out most others.
        let mean: f64 = (0..)
            .zip(&self.sizes)
            .map(|(size, mass)| f64::from(size) * mass)
            .sum();
        let mut to_beat = ranking.value_at((mean.ceil() as usize).min(ranking.labels.len()));
        for count in 1..=ranking.labels.len() {
            if ranking.value_of_all_at(count) <= best_value {
                break;
            }
            if ranking.upper_bounds[count] < to_beat {
                continue;
            }
            let value = ranking.value_at(count);
            to_beat = to_beat.max(value);
            if value > best_value {
                best_value = value;
                best.fill(false);
                (ranking.labels[..count].iter()).for_each(|&label| best[label] = true);
            }
        }
        (best, best_value)
    }
}

/// The labels by what each adds to the expected F1 of a prediction of some size.
struct LabelGains<'a> {
    table: &'a SizeTable,
    /// The sizes above 0 that have mass, ascending.
    seen: Vec<usize>,
    /// The labels that have mass, best first.
    labels: Vec<usize>,
    /// By label.
    gains: Vec<f64>,
    /// For each size of prediction, an upper bound on its expected F1.
    upper_bounds: Vec<f64>,
}

/// What a true label adds to F1, if `count` are predicted and `size` are true.
fn share(size: usize, count: usize) -> f64 {
    2.0 / (size + count) as f64
}

impl<'a> LabelGains<'a> {
    fn new(table: &'a SizeTable) -> Self {
        let seen = (1..=table.nlabels).filter(|&size| table.sizes[size] > 0.0);
        let mut ranking = Self {
            table,
            seen: seen.collect(),
            labels: Vec::new(),
            gains: vec![0.0; table.nlabels],
            upper_bounds: vec![f64::INFINITY; table.nlabels + 1],
        };
        ranking.find_gains(1);
        let has_mass = |&label: &usize| ranking.gains[label] > 0.0;
        ranking.labels = (0..table.nlabels).filter(has_mass).collect();
        ranking
    }

    fn find_gains(&mut self, count: usize) {
        self.gains.fill(0.0);
        vectorised!(|simd| {
            for &size in &self.seen {
                let masses = &self.table.masses[size];
                simd.add_scaled(&mut self.gains, share(size, count), masses);
            }
        });
    }

    /// What `count` labels would score if they held every true one. It falls as `count` grows.
    fn value_of_all_at(&self, count: usize) -> f64 {
        let of_size = |&size: &usize| self.table.sizes[size] * size as f64 * share(size, count);
        self.seen.iter().map(of_size).sum()
    }

    /// Ranks the labels for a prediction of `count`, and gives the best one's expected F1.
    fn value_at(&mut self, count: usize) -> f64 {
        /// Keeps a size that ties from being ruled out by rounding.
        const SLACK: f64 = 1.0 + 1e-9;
        let (Some(&smallest), Some(&largest)) = (self.seen.first(), self.seen.last()) else {
            return 0.0;
        };
        self.find_gains(count);
        let gains = &self.gains;
        // The stable sort is quick here, as the ranking changes little with `count`.
        (self.labels).sort_by(|&a, &b| gains[b].total_cmp(&gains[a]).then(a.cmp(&b)));
        let mut total = 0.0;
        for (other, &label) in (1..).zip(&self.labels) {
            total += gains[label];
            // If `other` labels were predicted instead, no gain would grow by more than this factor.
            let size = if other < count { smallest } else { largest };
            let growth = (size + count) as f64 / (size + other) as f64;
            self.upper_bounds[other] = self.upper_bounds[other].min(total * growth * SLACK);
        }
        self.labels[..count].iter().map(|&label| gains[label]).sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    fn maximiser(masses: [f64; 4]) -> (Vec<bool>, f64) {
        let mut table = SizeTable::new(2);
        for (set, mass) in [&[][..], &[0], &[1], &[0, 1]].into_iter().zip(masses) {
            table.add(set.iter().copied(), set.len(), mass);
        }
        table.maximiser(true)
    }

    #[test]
    fn no_skipped_size_is_better() {
        const LABELS: usize = 9;
        let members = |set: u32| (0..LABELS).filter(move |label| set >> label & 1 == 1);
        let mut random = generator(0);
        for count in (1..8).cycle().take(100) {
            let mut draw = || random.gen_range(0..1 << LABELS);
            // Sets of very different sizes, so that the value can have several peaks.
            let sets = Vec::from_iter((0..count).map(|at| match at % 2 {
                0 => draw() & draw() & draw(),
                _ => draw() | draw(),
            }));
            let (mut table, mass) = (SizeTable::new(LABELS), 1.0 / f64::from(count));
            (sets.iter()).for_each(|&set| table.add(members(set), members(set).count(), mass));
            let value = |ours: u32| {
                let hits = |set: u32| f64::from((set & ours).count_ones());
                let f1 =
                    |&set: &u32| 2.0 * hits(set) / f64::from(set.count_ones() + ours.count_ones());
                mass * sets.iter().map(f1).sum::<f64>()
            };
            let best = (1..1 << LABELS).map(value).fold(0.0, f64::max);
            assert!((table.maximiser(false).1 - best).abs() < 1e-12);
        }
    }

    #[test]
    fn equal_label_ranks_can_have_opposite_maximisers() {
        assert_eq!(maximiser([0.5, 0.1, 0.2, 0.2]), (vec![false, false], 0.5));
        let (set, value) = maximiser([0.3, 0.1, 0.3, 0.3]);
        assert_eq!(set, [true, true]);
        assert!((value - 17.0 / 30.0).abs() < 1e-12);
    }
}
