//! The label set of highest expected F1 (Dembczyński et al. 2011).

use crate::numeric::simd::vectorised;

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

    pub(super) fn add(&mut self, labels: impl Iterator<Item = usize> + Clone, mass: f64) {
        let size = labels.clone().count();
        self.sizes[size] += mass;
        self.masses[size].resize(self.nlabels, 0.0);
        labels.for_each(|label| self.masses[size][label] += mass);
    }

    /// The best set, and its expected F1. Ties go to the smaller set, then to the lower labels.
    pub(super) fn maximiser(&self, empty_is_perfect: bool) -> (Vec<bool>, f64) {
        let seen: Vec<usize> = (1..=self.nlabels)
            .filter(|&size| self.sizes[size] > 0.0)
            .collect();
        let mut best_value = if empty_is_perfect { self.sizes[0] } else { 0.0 };
        let mut best = vec![false; self.nlabels];
        let mut gains = vec![0.0; self.nlabels];
        let mut ranked: Vec<usize> = (0..self.nlabels).collect();
        for count in 1..=self.nlabels {
            let share = |size: usize| 2.0 / (size + count) as f64;
            // What holding every true label would score. It falls as `count` grows.
            let ceiling = |&size: &usize| self.sizes[size] * size as f64 * share(size);
            if seen.iter().map(ceiling).sum::<f64>() <= best_value {
                break;
            }
            gains.fill(0.0);
            vectorised(
                #[inline(always)]
                |simd| {
                    for &size in &seen {
                        simd.add_scaled(&mut gains, share(size), &self.masses[size]);
                    }
                },
            );
            // The stable sort is quick here, as the ranking changes little with `count`.
            ranked.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]).then(a.cmp(&b)));
            let value: f64 = ranked[..count].iter().map(|&label| gains[label]).sum();
            if value > best_value {
                best_value = value;
                best.fill(false);
                ranked[..count].iter().for_each(|&label| best[label] = true);
            }
        }
        (best, best_value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn maximiser(masses: [f64; 4]) -> (Vec<bool>, f64) {
        let mut table = SizeTable::new(2);
        for (set, mass) in [&[][..], &[0], &[1], &[0, 1]].into_iter().zip(masses) {
            table.add(set.iter().copied(), mass);
        }
        table.maximiser(true)
    }

    #[test]
    fn equal_label_ranks_can_have_opposite_maximisers() {
        assert_eq!(maximiser([0.5, 0.1, 0.2, 0.2]), (vec![false, false], 0.5));
        let (set, value) = maximiser([0.3, 0.1, 0.3, 0.3]);
        assert_eq!(set, [true, true]);
        assert!((value - 17.0 / 30.0).abs() < 1e-12);
    }
}
