//! Filtering rows without a branch, which they would not let the processor predict.

/// The `items` that are wanted, in a vector with no room to spare.
#[inline(always)]
pub(super) fn kept<T: Copy + Default>(
    items: impl ExactSizeIterator<Item = T>,
    is_wanted: impl Fn(T) -> bool,
) -> Vec<T> {
    let (mut kept, mut count) = (vec![T::default(); items.len()], 0);
    for item in items {
        kept[count] = item;
        count += usize::from(is_wanted(item));
    }
    kept[..count].to_vec()
}
