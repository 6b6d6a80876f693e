//! Hints to the compiler and the CPU. None of them changes a result.
//!
//! Most are empty assembly, which stops the compiler from hoisting loads, merging loops or
//! multiplying pointers where that would end in spilled registers. Architectures without
//! stable assembly here go without them.

/// An `asm!` block, where there is one.
macro_rules! assembly {
    ($($block:tt)+) => {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        // SAFETY: every template in this file is empty.
        unsafe {
            std::arch::asm!($($block)+)
        }
    };
}

/// Makes the compiler assume that the memory behind `pointer` is read here.
#[inline(always)]
pub(crate) fn keep<T>(pointer: *const T) {
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    std::hint::black_box(pointer);
    assembly!("/* {0} */", in(reg) pointer, options(nostack, readonly, preserves_flags));
}

/// Makes the compiler assume that other code can change `value` from now on.
#[inline(always)]
pub(crate) fn escape<T>(_value: &mut T) {
    assembly!("/* {0} */", in(reg) std::ptr::from_mut(_value), options(nostack, preserves_flags));
}

/// Makes the compiler assume that all memory that has [escaped](escape) changes here.
#[inline(always)]
pub(crate) fn forget_memory() {
    assembly!("", options(nostack, preserves_flags));
}

/// The same number, about which the compiler knows nothing.
#[inline(always)]
#[allow(unused_mut)]
pub(crate) fn hide(mut number: usize) -> usize {
    assembly!("/* {0} */", inout(reg) number, options(nostack, nomem, preserves_flags));
    number
}

/// Hides where a reference points, so that loads through it stay where they are
/// written, and are not hoisted out of a loop only to be spilled.
#[inline(always)]
pub(crate) fn opaque<T>(reference: &T) -> &T {
    let address = hide(std::ptr::from_ref(reference).expose_provenance());
    // SAFETY: the same address came back, and the provenance that goes with it was exposed.
    unsafe { &*std::ptr::with_exposed_provenance(address) }
}

/// Marks the path that calls it as rare.
#[cold]
#[inline]
pub(crate) fn cold() {}

/// Starts to fetch the cache line at `pointer`, which may be any address that is public.
#[inline(always)]
pub(crate) fn prefetch<T>(_pointer: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_pointer.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 CPU has the instruction, and it never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) _pointer, options(nostack, readonly, preserves_flags));
    }
}
