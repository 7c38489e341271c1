//! Sorting without a new copy of std's sort for each element type and closure, which would be a
//! tenth of the library's compile time. Hot loops may still call std directly.

use std::cmp::Ordering;

/// The positions `0..count` in the order of `compare`. Equal ones keep their order.
pub(crate) fn argsort(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    order
}

/// A stable sort.
pub(crate) fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = argsort(items.len(), &|a, b| compare(&items[a], &items[b]));
    permute(order, &mut |a, b| items.swap(a, b));
}

/// A stable sort, ascending by `key`, which is computed once for each item. Negate it to descend.
pub(crate) fn sort_by_value<T>(items: &mut [T], key: impl Fn(&T) -> f64) {
    let mut keys = Vec::with_capacity(items.len());
    for item in items.iter() {
        keys.push(key(item));
    }
    permute(ascending(&keys), &mut |a, b| items.swap(a, b));
}

/// The positions of `keys` from the least key to the greatest. Equal ones keep their order.
pub(crate) fn ascending(keys: &[f64]) -> Vec<usize> {
    let mut pairs: Vec<(f64, usize)> = keys.iter().copied().zip(0..).collect();
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    pairs.iter().map(|pair| pair.1).collect()
}

/// The positions of the `count` greatest `keys`, ascending. A tie goes to the lower position.
pub(crate) fn greatest(keys: &[f64], count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    if count < keys.len() {
        positions
            .select_nth_unstable_by(count, |&a, &b| keys[b].total_cmp(&keys[a]).then(a.cmp(&b)));
        positions.truncate(count);
    }
    sorted_set(positions)
}

/// Sorts numbers ascending.
pub(crate) fn sort_values(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
}

/// The value that would be at `rank` in ascending order. It reorders `values`.
pub(crate) fn nth_value(values: &mut [f64], rank: usize) -> f64 {
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The distinct indices, ascending.
pub(crate) fn sorted_set(mut indices: Vec<usize>) -> Vec<usize> {
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// Brings the item at `order[place]` to each `place`, by following the permutation's cycles.
fn permute(mut order: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut place = start;
        while order[place] != start {
            let next = order[place];
            swap(place, next);
            order[place] = place;
            place = next;
        }
        order[place] = place;
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn the_sorts_are_stable_like_stds() {
        let mut random = <rand_xoshiro::Xoshiro256Plus as rand::SeedableRng>::seed_from_u64(1);
        for count in 0..200 {
            let items: Vec<(f64, usize)> = (0..count)
                .map(|at| (f64::from(random.gen_range(-9..9)), at))
                .collect();
            let mut expected = items.clone();
            expected.sort_by(|a, b| a.0.total_cmp(&b.0));

            let mut compared = items.clone();
            sort_by(&mut compared, |a, b| a.0.total_cmp(&b.0));
            assert_eq!(compared, expected);
            let mut keyed = items;
            sort_by_value(&mut keyed, |item| item.0);
            assert_eq!(keyed, expected);
        }
    }
}
