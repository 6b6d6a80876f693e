//! The SHA instructions, and the inner loops that they share with the word vectors.

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod armv8;
mod compress;
pub(crate) mod constants;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod instructions;
mod iterations;
mod layout;
mod lockstep;
#[cfg(target_arch = "x86_64")]
mod sha_ni;
mod stage;
mod walk;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(crate) use armv8::{SHA1, SHA256};
pub(crate) use compress::{Chain, Compress, Enter, Loop, Work};
pub(crate) use iterations::{Iteration, Iterations};
pub(crate) use layout::{ByteOrder, Ending, MAX_TASKS, Parts};
pub(crate) use lockstep::{Form, Lockstep, Rows};
#[cfg(target_arch = "x86_64")]
pub(crate) use sha_ni::{SHA1, SHA256};
pub(crate) use stage::{Stage, Tasks};
pub(crate) use walk::{Task, Walk};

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
    /// Runs the work in this many of its lanes, then wipes its stack and registers.
    pub run: fn(Features, usize, Work<'_, '_, B>),
}
