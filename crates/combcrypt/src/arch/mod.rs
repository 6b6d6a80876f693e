//! Everything that names an instruction set or touches a raw pointer. No mode is named here.
//!
//! A back end is a [`Register`] type, and a token that proves that the CPU has its
//! instructions. Registers are made only from tokens, so their methods are safe.
//!
//! All code between a back end's entry point and an intrinsic must be `#[inline(always)]`,
//! closures included. Anything less still gives right answers, tens of times slower.
//! The largest functions are exempt in debug builds, where inlining them would make stack
//! frames of megabytes.

#![allow(unsafe_code)]

mod aes_unit;
mod block;
mod blocks;
mod buffer;
mod bytes;
mod cipher;
mod dit;
mod features;
pub(crate) mod hint;
mod memory;
mod one_key;
mod partial;
mod position;
mod register;
mod repeat;
mod round_keys;
mod segments;
pub(crate) mod sha;
mod verdict;
mod walk;
mod walk_segments;
pub(crate) mod wipe;
pub(crate) mod words;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod armv8;
mod bitslice;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use aes_unit::{ALONG_LANES, AesUnit, GROUP_LANES};
pub(crate) use block::Block;
pub(crate) use blocks::Blocks;
pub use buffer::Buffer;
pub(crate) use buffer::Shape;
pub(crate) use bytes::{Bytes, Output, Span};
use cipher::Call;
pub(crate) use cipher::{Cipher, Full, Held, Paced, Whitened};
pub(crate) use dit::with_data_independent_timing;
pub(crate) use features::Features;
pub use features::{Backend, Feature};
pub(crate) use memory::{KeyMemory, try_box};
pub(crate) use one_key::OneKey;
pub(crate) use partial::{place, shift_down};
pub(crate) use position::Position;
pub(crate) use register::{Kernel, Register, Width};
pub(crate) use repeat::repeat;
pub(crate) use round_keys::{RoundKeys, SCHEDULE};
pub use segments::Segment;
pub(crate) use segments::{Cursor, Place, Segments};
pub(crate) use verdict::{declassify, equal_in_constant_time};
pub(crate) use walk::{Walk, walk};
pub(crate) use walk_segments::walk_segments;
