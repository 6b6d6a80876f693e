//! Small arrays of one value.

use std::mem::MaybeUninit;

/// `[value; N]`, without the loop that the compiler makes of it. Kernels hold tens of thousands of
/// such arrays, and unrolling their loops would slow the build.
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
