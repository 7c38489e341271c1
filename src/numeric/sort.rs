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

/// Sorts numbers that are all below `end`. A few hundred take a third of the time of a sort by comparisons.
pub(crate) fn radix_sort(numbers: &mut Vec<u32>, end: usize) {
    const FEWEST: usize = 32;
    const DIGIT_BITS: u32 = 6;
    if numbers.len() < FEWEST {
        return numbers.sort_unstable();
    }
    let mut sorted = vec![0; numbers.len()];
    for shift in (0..usize::BITS - end.leading_zeros()).step_by(DIGIT_BITS as usize) {
        let digit = |number: u32| (u64::from(number) >> shift) as usize % (1 << DIGIT_BITS);
        let (mut places, mut total) = ([0; 1 << DIGIT_BITS], 0);
        numbers.iter().for_each(|&it| places[digit(it)] += 1);
        for place in &mut places {
            total += std::mem::replace(place, total);
        }
        for &number in numbers.iter() {
            sorted[places[digit(number)]] = number;
            places[digit(number)] += 1;
        }
        std::mem::swap(numbers, &mut sorted);
    }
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
            let mut numbers = Vec::from_iter((0..count).map(|_| random.gen_range(0..70_000)));
            let mut by_radix = numbers.clone();
            radix_sort(&mut by_radix, 70_000);
            numbers.sort();
            assert_eq!(by_radix, numbers);
            let mut keyed = items;
            sort_by_value(&mut keyed, |item| item.0);
            assert_eq!(keyed, expected);
        }
    }
}
