//! The SHA instructions, and the inner loop that they share with the word vectors.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod armv8;
pub(crate) mod constants;
#[cfg(target_arch = "x86_64")]
mod sha_ni;
mod walk;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(crate) use armv8::{SHA1, SHA256};
#[cfg(target_arch = "x86_64")]
pub(crate) use sha_ni::{SHA1, SHA256};
pub(crate) use walk::{Compress, Groups, Task, walk};

use super::Features;
pub(crate) use super::words::MAX_LANES;
use crate::arch::Backend;

#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_endian = "little")
)))]
pub(crate) use {NONE as SHA1, NONE as SHA256};
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
pub(crate) const NONE: &[Unit<64>] = &[];

/// One way to run a compression function with blocks of `B` bytes.
#[derive(Clone, Copy)]
pub(crate) struct Unit<const B: usize> {
    pub backend: Backend,
    /// Roughly the cycles of a step, however many lanes are busy. It only ranks units.
    pub cost: u32,
    /// Runs the groups, then wipes its stack and registers.
    pub run: fn(Features, Groups<'_, '_, B>),
}

/// Declares `unit`, which makes a [`Unit`] of a [`Compress`] type that needs `$features`
/// and can be made from a `Token`.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
macro_rules! entry_point {
    ($name:literal, $features:literal) => {
        /// Proof that the CPU has the SHA instructions.
        struct Token(());

        #[target_feature(enable = $features)]
        #[inline(never)]
        fn entry<C: Compress + From<Token>>(token: Token, groups: Groups<'_, '_, 64>) -> Floor {
            let floor = $crate::arch::wipe::stack_floor();
            $crate::arch::sha::walk(C::from(token), groups);
            floor
        }

        const fn unit<C: Compress + From<Token>>(cost: u32) -> Unit<64> {
            let run = |features: Features, groups: Groups<'_, '_, 64>| {
                assert!(features.has(Features::SHA));
                // SAFETY: that flag stands for every feature that the entry point enables.
                unsafe { entry::<C>(Token(()), groups) }.erase();
            };
            Unit { backend: $crate::arch::Backend { name: $name, lanes: C::LANES }, cost, run }
        }
    };
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
use entry_point;
