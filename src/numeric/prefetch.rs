//! Asking for memory before it is needed.

const LINE_BYTES: usize = 64;
/// The processor follows a longer run by itself.
const MOST_BYTES: usize = 4 * LINE_BYTES;

/// Starts to load the head of `values` into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    let (start, bytes) = (
        values.as_ptr().cast::<i8>(),
        size_of_val(values).min(MOST_BYTES),
    );
    let skew = start.addr() % LINE_BYTES;
    for offset in (0..skew + bytes).step_by(LINE_BYTES) {
        prefetch_line(start.wrapping_add(offset));
    }
}

/// Starts to load the line `offset` bytes into `bytes`.
#[inline(always)]
pub(crate) fn prefetch_at(bytes: &[u8], offset: usize) {
    prefetch_line(bytes.as_ptr().wrapping_add(offset).cast());
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[inline(always)]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: the target has SSE. A prefetch is a hint, which changes no memory and never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
fn prefetch_line(_: *const i8) {}
