//! Authenticated encryption with associated data. Start here to protect messages.
//!
//! # Security
//!
//! A nonce must never repeat under one key, unless the algorithm says otherwise. Timing
//! depends on lengths alone.
//!
//! ```
//! use combcrypt::{Buffer, ErrorKind, aead};
//!
//! let key = aead::Key::new(&aead::AES_128_CCM, &[7; 16])?.with_tag_len(8)?;
//! let (mut packet, mut tag) = (*b"23.5 C", [0; 8]);
//! key.seal(&[1; 13], b"sensor 4", Buffer::in_place(&mut packet), &mut tag)?;
//!
//! let forged = key.open(&[1; 13], b"sensor 5", Buffer::in_place(&mut packet), &tag);
//! assert_eq!(forged.unwrap_err().kind(), ErrorKind::Authentication);
//! assert_eq!(packet, [0; 6]);
//! # Ok::<(), combcrypt::Error>(())
//! ```

mod aes;
mod chacha;
mod combined;
mod strings;

pub use aes::*;
pub use chacha::*;

use crate::arch::Buffer;
use crate::batch::Job;
use crate::batch::job::Operation;
use crate::batch::key::{KeySpec, Secret};
use crate::declare::{declare_algorithm, key_methods};
use crate::error::Error;
use crate::family::Family;

/// An authenticated cipher with one key size. Use the constants of this module.
///
/// A program that reads the name from its settings can ask the algorithm for its lengths:
///
/// ```
/// use combcrypt::aead::{self, Algorithm};
///
/// let algorithm = Algorithm::by_name("AES-256-GCM").expect("the name is known");
/// assert_eq!(algorithm, &aead::AES_256_GCM);
/// assert_eq!((algorithm.key_len(), algorithm.nonce_len(), algorithm.tag_len()), (32, 12, 16));
/// assert!(Algorithm::all().any(|algorithm| algorithm.name() == "chacha20-poly1305"));
/// ```
pub struct Algorithm {
    pub(crate) name: &'static str,
    pub(crate) family: Family,
    pub(crate) key: KeySpec,
    pub(crate) nonce_len: usize,
    pub(crate) seal: Operation,
    pub(crate) open: Operation,
    /// The operations that seal and open chained buffers, if it takes them.
    pub(crate) chained: [Option<Operation>; 2],
    /// Whether it is RFC 5297's SIV, which takes a list of strings.
    pub(crate) takes_strings: bool,
}

impl Algorithm {
    /// An AES mode with nonces of 12 bytes. Other algorithms override what differs.
    pub(crate) const fn new(
        name: &'static str,
        key: KeySpec,
        seal: Operation,
        open: Operation,
    ) -> Self {
        let (family, chained) = (Family::Aes, [None; 2]);
        Self { name, family, key, nonce_len: 12, seal, open, chained, takes_strings: false }
    }
}

declare_algorithm!(aes::ALL, chacha::ALL);
/// An expanded key. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    pub(crate) algorithm: &'static Algorithm,
    pub(crate) secret: Secret,
}

key_methods!(tagged);

impl Algorithm {
    /// The length of a nonce in bytes; the usual one, if the algorithm takes several.
    pub fn nonce_len(&self) -> usize {
        self.nonce_len
    }

    /// Whether it is safe without a nonce, where equal inputs give equal outputs. Such an
    /// algorithm also takes [a list of strings](Key::seal_strings).
    ///
    /// ```
    /// use combcrypt::{Buffer, aead};
    ///
    /// assert!(aead::AES_128_SIV.is_deterministic());
    /// let key = aead::Key::new(&aead::AES_128_SIV, &[7; 32])?;
    /// let (mut first, mut second) = ([0; 16 + 3], [0; 16 + 3]);
    /// key.seal_combined(&[], b"name", Buffer::separate(b"ann", &mut first))?;
    /// key.seal_combined(&[], b"name", Buffer::separate(b"ann", &mut second))?;
    /// assert_eq!(first, second);
    /// # Ok::<(), combcrypt::Error>(())
    /// ```
    pub fn is_deterministic(&self) -> bool {
        self.takes_strings
    }

    /// Whether its standard stores the tag before the ciphertext, and not after it.
    pub fn tag_comes_first(&self) -> bool {
        self.takes_strings
    }
}

impl Key {
    /// A job that encrypts `buffer`, and writes a `tag` over it and `aad`.
    ///
    /// `tag` must have [this key's length](Self::tag_len).
    #[inline]
    pub fn seal_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
        tag: &'a mut [u8],
    ) -> Job<'a> {
        let job =
            Job::chaining(self.algorithm.seal, self.algorithm.chained[0], &self.secret, buffer);
        job.with_nonce(nonce).with_aad(aad).writing_tag(tag)
    }

    /// A job that checks `tag` and decrypts `buffer`. A wrong tag zeroes the output, so
    /// use [`Buffer::separate`] to be able to try another key.
    ///
    /// ```
    /// use combcrypt::{Buffer, aead};
    ///
    /// let old = aead::Key::new(&aead::AES_128_GCM, &[7; 16])?;
    /// let new = aead::Key::new(&aead::AES_128_GCM, &[8; 16])?;
    /// let (nonce, mut sealed, mut tag) = ([1; 12], *b"late", [0; 16]);
    /// old.seal(&nonce, b"", Buffer::in_place(&mut sealed), &mut tag)?;
    ///
    /// let mut message = [0; 4];
    /// assert!(new.open(&nonce, b"", Buffer::separate(&sealed, &mut message), &tag).is_err());
    /// let retry = old.open_job(&nonce, b"", Buffer::separate(&sealed, &mut message), &tag);
    /// combcrypt::run(&mut [retry])?;
    /// assert_eq!(&message, b"late");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn open_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
        tag: &'a [u8],
    ) -> Job<'a> {
        let job =
            Job::chaining(self.algorithm.open, self.algorithm.chained[1], &self.secret, buffer);
        job.with_nonce(nonce).with_aad(aad).checking_tag(tag)
    }

    /// Runs one [`seal_job`](Self::seal_job).
    #[inline]
    pub fn seal(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
        tag: &mut [u8],
    ) -> Result<(), Error> {
        self.seal_job(nonce, aad, buffer, tag).run_alone().map(drop)
    }

    /// Runs one [`open_job`](Self::open_job).
    #[inline]
    pub fn open(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
        tag: &[u8],
    ) -> Result<(), Error> {
        self.open_job(nonce, aad, buffer, tag).run_alone().map(drop)
    }
}
