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
//!
//! The examples use fixed keys and nonces to stay short. A real key is random, and each algorithm
//! has a rule for its nonces.
//!
//! # Buffers
//!
//! A [`Buffer`] says where a job reads its message and writes its result. The example above works
//! in place. A result can also go to another slice, or grow into room behind the message. For a
//! message that lies in several slices, see [`Segment`].
//!
//! ```
//! use combcrypt::{Buffer, aead};
//!
//! let key = aead::Key::new(&aead::AES_128_GCM, &[7; 16])?;
//! let mut packet = [0; 64];
//! packet[..5].copy_from_slice(b"hello");
//! let len = key.seal_combined(&[1; 12], b"", Buffer::in_place_with_room(&mut packet, 5))?;
//! assert_eq!(len, 5 + key.tag_len());
//!
//! let mut message = [0; 5];
//! key.open_combined(&[1; 12], b"", Buffer::separate(&packet[..len], &mut message))?;
//! assert_eq!(&message, b"hello");
//! # Ok::<(), combcrypt::Error>(())
//! ```
//!
//! # Many keys
//!
//! Making a key *expands* its bytes into round keys and tables, so keep it for many messages.
//! Where keys change often, [`new_batch`](aead::Key::new_batch) expands many side by side, and
//! [`rekey_batch`](aead::Key::rekey_batch) reuses their memory. The keys of [`aead`], [`mac`] and
//! [`hazmat`] all have both.
//!
//! ```
//! use combcrypt::{Config, aead};
//!
//! let config = Config::new();
//! let made = aead::Key::new_batch(&aead::AES_128_GCM, &[&[1; 16], &[2; 16], b"short"], &config);
//! assert!(made[2].is_err());
//!
//! let mut keys: Vec<_> = made.into_iter().flatten().collect();
//! aead::Key::rekey_batch(&mut keys, &[&[3; 16], &[4; 16]], &config)?;
//!
//! let refused = aead::Key::rekey_batch(&mut keys, &[&[5; 16], b"short"], &config);
//! assert_eq!(refused.unwrap_err().index(), 1); // Neither key has changed.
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
///
/// ```
/// use combcrypt::{ErrorKind, mac};
///
/// let key = mac::Key::new(&mac::HMAC_SHA256, &[7; 32])?;
/// let mut tag = [0; 32];
/// key.sign(b"pay 100", &mut tag)?;
///
/// let mut jobs = [key.verify_job(b"pay 900", &tag), key.verify_job(b"pay 100", &tag)];
/// assert!(combcrypt::run(&mut jobs).is_err());
/// assert_eq!(jobs[0].result().unwrap_err().kind(), ErrorKind::Authentication);
/// assert!(jobs[1].result().is_ok());
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub fn run(jobs: &mut [Job<'_>]) -> Result<(), BatchError> {
    Config::new().run(jobs)
}

#[cfg(test)]
mod tests;

/// Compiles the README's example as a test.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
