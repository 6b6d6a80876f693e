//! Authenticated ciphers whose ciphertext is longer than the message: COPA and Julius.
//!
//! There is no separate tag. Sealing needs an output of [`Algorithm::sealed_len`] bytes.
//! Opening needs one as long as its input, and reports how much of it is the message.
//!
//! | Name | Designers | Nonce | Known attacks | Outside answers |
//! |---|---|---|---|---|
//! | `aes-128-copa` (v2) | Andreeva, Bogdanov, Luykx, Mennink, Tischhauser, Yasuda | 16 bytes; a repeat shows common prefixes | forgeries near the birthday bound | the designers' code |
//! | `aes-128-julius` (ECB, regular, v1.0) | Bahack | 16 bytes; a repeat shows equal inputs | weak keys; little analysed | a corrected draft; no interoperability is claimed |
//!
//! ```
//! use combcrypt::Buffer;
//! use combcrypt::research::expanding::{AES_128_JULIUS, Key};
//!
//! let key = Key::new(&AES_128_JULIUS, &[7; 16])?;
//! let mut sealed = vec![0; AES_128_JULIUS.sealed_len(5)];
//! key.seal(&[1; 16], b"header", Buffer::separate(b"hello", &mut sealed))?;
//!
//! let len = key.open(&[1; 16], b"header", Buffer::in_place(&mut sealed))?;
//! assert_eq!(&sealed[..len], b"hello");
//! # Ok::<(), combcrypt::Error>(())
//! ```

use crate::arch::Buffer;
use crate::arch::Span;
use crate::batch::Job;
use crate::batch::job::Operation;
use crate::batch::key::{KeySpec, Secret};
use crate::batch::view::AeadJob;
use crate::declare::{declare_algorithm, declare_constants, key_methods};
use crate::drive::across::across;
use crate::error::Error;
use crate::family::Family;
use crate::modes::research::copa::{self, Copa};
use crate::modes::research::julius::{self, Julius};

/// COPA or Julius. Use the constants of this module.
pub struct Algorithm {
    name: &'static str,
    family: Family,
    key: KeySpec,
    sealed_len: fn(usize) -> usize,
    seal: Operation,
    open: Operation,
}

declare_constants! {
    /// AES-COPA v2.
    AES_128_COPA = Algorithm {
        name: "aes-128-copa",
        family: Family::Aes,
        key: copa::KEY,
        sealed_len: copa::sealed_len,
        seal: across::<Copa<false>>,
        open: across::<Copa<true>>,
    };
    /// Julius-ECB v1.0, regular, as a corrected draft has it.
    AES_128_JULIUS = Algorithm {
        name: "aes-128-julius",
        family: Family::Aes,
        key: julius::KEY,
        sealed_len: julius::sealed_len,
        seal: across::<Julius<false>>,
        open: across::<Julius<true>>,
    };
}

declare_algorithm!(ALL);
/// An expanded key. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) secret: Secret,
}

key_methods!();

impl Algorithm {
    /// The length of a nonce in bytes.
    pub fn nonce_len(&self) -> usize {
        16
    }

    /// The length of a message of `message_len` bytes once it is sealed, or `usize::MAX`
    /// if that is more.
    pub fn sealed_len(&self, message_len: usize) -> usize {
        (self.sealed_len)(message_len)
    }
}

impl Key {
    /// A job that encrypts and authenticates `buffer`, and authenticates `aad`.
    ///
    /// The output needs [`Algorithm::sealed_len`] bytes, which is also the job's result.
    /// To work in place, use [`Buffer::in_place_with_room`].
    #[inline]
    pub fn seal_job<'a>(&'a self, nonce: &'a [u8], aad: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        let job = Job::writing(self.algorithm.seal, &self.secret, buffer);
        cut_output(job, self.algorithm.sealed_len).with_nonce(nonce).with_aad(aad)
    }

    /// A job that verifies and decrypts a sealed message. Its result is the message's length.
    ///
    /// The output needs as many bytes as the input, and any of those may be overwritten.
    /// A forgery zeroes them.
    #[inline]
    pub fn open_job<'a>(&'a self, nonce: &'a [u8], aad: &'a [u8], buffer: Buffer<'a>) -> Job<'a> {
        let job = Job::writing(self.algorithm.open, &self.secret, buffer);
        cut_output(job, |len| len).with_nonce(nonce).with_aad(aad).unverified()
    }

    /// Runs one [`seal_job`](Self::seal_job).
    #[inline]
    pub fn seal(&self, nonce: &[u8], aad: &[u8], buffer: Buffer<'_>) -> Result<usize, Error> {
        self.seal_job(nonce, aad, buffer).run_alone()
    }

    /// Runs one [`open_job`](Self::open_job).
    #[inline]
    pub fn open(&self, nonce: &[u8], aad: &[u8], buffer: Buffer<'_>) -> Result<usize, Error> {
        self.open_job(nonce, aad, buffer).run_alone()
    }
}

/// Ends the job's output at the length that its input calls for.
#[inline]
fn cut_output(job: Job<'_>, output_len: fn(usize) -> usize) -> Job<'_> {
    let Span { input, output } = AeadJob::of(&job).span();
    job.with_span(Span { input, output: output.take(output_len(input.len())) })
}
