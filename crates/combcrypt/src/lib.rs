//! Encrypts, authenticates and hashes many independent messages at once.
//!
//! Modes such as CBC, CMAC and CCM leave the AES unit mostly idle on one message.
//! combcrypt sorts a batch by length and runs its messages side by side in vector lanes.
//!
//! Make a [`Job`] for each message from a key in [`aead`], [`mac`] or [`hazmat`], or an
//! algorithm in [`hash`] or [`kdf`], and pass them all to [`run`]:
//!
//! ```
//! use combcrypt::{Buffer, aead};
//!
//! let key = aead::Key::new(&aead::AES_128_CCM, &[7; 16])?;
//! let (mut first, mut second) = (*b"first packet", *b"and another");
//! let (mut first_tag, mut second_tag) = ([0; 16], [0; 16]);
//! combcrypt::run(&mut [
//!     key.seal_job(&[1; 12], b"header", Buffer::in_place(&mut first), &mut first_tag),
//!     key.seal_job(&[2; 12], b"header", Buffer::in_place(&mut second), &mut second_tag),
//! ])?;
//!
//! key.open(&[2; 12], b"header", Buffer::in_place(&mut second), &second_tag)?;
//! assert_eq!(&second, b"and another");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
// Indexed loops over small arrays of vectors unroll reliably, and compile faster than iterators.
#![allow(clippy::needless_range_loop)]
// Parts of the drivers serve only the research modes.
#![cfg_attr(not(feature = "research"), allow(dead_code, unused_imports))]

#[macro_use]
mod unroll;

pub mod aead;
pub mod cobblestone;
pub mod hash;
pub mod hazmat;
pub mod kdf;
pub mod mac;
#[cfg(feature = "research")]
pub mod research;

mod aes;
mod arch;
mod batch;
mod comb;
mod declare;
mod digests;
mod drive;
mod error;
mod family;
mod keystreams;
mod modes;

pub use arch::{Backend, Buffer, Feature, Segment};
pub use batch::{Config, Job};
pub use error::{BatchError, Error, ErrorKind};
pub use family::Family;

/// Runs a batch of jobs, in any mix of algorithms, keys and lengths.
///
/// The call allocates nothing, starts no thread and leaves the slice in order. Jobs that
/// already have a result are left alone.
///
/// # Errors
///
/// A bad job fails alone, and the others still run. The error names the first that
/// failed, and [`Job::result`] tells the outcome of each.
pub fn run(jobs: &mut [Job<'_>]) -> Result<(), BatchError> {
    Config::new().run(jobs)
}

#[cfg(test)]
mod tests;

/// Compiles the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
