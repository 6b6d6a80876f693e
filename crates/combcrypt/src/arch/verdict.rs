//! The one place where a value computed from secrets becomes public.

use super::{Block, Bytes};

/// Marks a finished verdict, or an unpadded length, as public. Only what has passed
/// through here may decide a branch or an address.
///
/// The compiler cannot see through it, so it cannot turn the computation of `value` into
/// branches that serve the caller's test of it.
///
/// The timing checks run on the very code that ships, so the mark is always there. For
/// valgrind it is a client request, which a real CPU takes for a few idle instructions. For
/// MemorySanitizer it is the load in assembly, whose result counts as public.
#[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
#[inline(always)]
pub(crate) fn declassify(mut value: usize) -> usize {
    const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
    let place = &raw mut value;
    let request = [MAKE_MEM_DEFINED, place.expose_provenance(), size_of::<usize>(), 0, 0, 0];
    let public;
    // SAFETY: the rotations add up to two whole turns and the exchange is with itself, so
    // they change only the flags. The load reads `value`, which is live.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            "mov rdx, [{place}]",
            place = in(reg) place,
            in("rax") &request,
            out("rdx") public,
            options(nostack, readonly),
        );
    }
    public
}

/// The same, where no timing check runs.
#[cfg(not(all(target_arch = "x86_64", target_pointer_width = "64")))]
#[inline(always)]
pub(crate) fn declassify(value: usize) -> usize {
    std::hint::black_box(value)
}

/// Whether `given` is a non-empty prefix of `computed`. Timing depends on its length alone.
#[inline(always)]
pub(crate) fn equal_in_constant_time(given: Bytes<'_>, computed: &[Block]) -> bool {
    let ours = Bytes::from(Block::flatten(computed)).slice(0, given.len());
    let mut difference = u128::from(given.is_empty());
    for at in (0..computed.len()).map(|block| 16 * block) {
        difference |= given.skip(at).padded_le() ^ ours.skip(at).padded_le();
    }
    let difference = std::hint::black_box(difference as u64 | (difference >> 64) as u64);
    declassify(usize::from(difference == 0)) == 1
}
