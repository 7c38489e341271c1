//! Buffers of cache-line-aligned values, cut from ordinary allocations.
//!
//! A `Vec` of such values asks the allocator for the alignment. glibc often cannot reuse those
//! blocks once they are freed, so memory grew with every link fitted, to five times the need.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

const WORD: usize = size_of::<u64>();

/// A slice of `T`, whose size and alignment must be multiples of a word's.
pub(crate) struct Aligned<T> {
    words: Vec<u64>,
    used: Range<usize>,
    values: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub(crate) fn zeros(len: usize) -> Self {
        let count = len * (size_of::<T>() / WORD);
        let words = vec![0_u64; count + align_of::<T>() / WORD];
        let address = words.as_ptr().addr();
        let start = (address.next_multiple_of(align_of::<T>()) - address) / WORD;
        Self {
            words,
            used: start..start + count,
            values: PhantomData,
        }
    }

    pub(crate) fn from_fn(len: usize, mut value: impl FnMut(usize) -> T) -> Self {
        let mut values = Self::zeros(len);
        for (at, slot) in values.iter_mut().enumerate() {
            *slot = value(at);
        }
        values
    }

    pub(crate) fn copy_of(values: &[T]) -> Self {
        Self::from_fn(values.len(), |at| values[at])
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.words[self.used.clone()])
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.words[self.used.clone()])
    }
}

impl<'a, T: Pod> IntoIterator for &'a Aligned<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Lanes;

    #[test]
    fn every_length_is_aligned_and_keeps_its_values() {
        let make = |len| Aligned::from_fn(len, |at| Lanes::splat(at as f64));
        // Kept alive together, so that they start at many different addresses.
        let buffers: Vec<_> = (0..50).map(make).collect();
        for (len, buffer) in buffers.iter().enumerate() {
            let expected: Vec<_> = (0..len).map(|at| Lanes::splat(at as f64)).collect();
            assert_eq!(buffer.as_ptr().addr() % 64, 0);
            assert_eq!(Aligned::copy_of(buffer)[..], expected);
        }
    }
}
