//! Small arrays of one value.

use std::mem::MaybeUninit;

/// `[value; N]`, for which the compiler would make a loop. Kernels hold tens of thousands of
/// these; see `unroll!`.
#[inline(always)]
pub(crate) fn repeat<T: Copy, const N: usize>(value: T) -> [T; N] {
    if const { N > 8 } {
        return [value; N];
    }
    let mut all = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: the loop writes each of the `N` elements.
    unsafe {
        unroll!(n < if N > 8 { 8 } else { N } => {
            all.as_mut_ptr().cast::<T>().add(n).write(value);
        });
        all.assume_init()
    }
}
