//! SHA-1 and SHA-2 (FIPS 180-4), SHA-3 (FIPS 202), Keccak-256 and MD5 (RFC 1321).
//!
//! # Security
//!
//! [`MD5`] and [`SHA1`] are broken: anyone can make two messages with the same digest. They are
//! here because formats require them. Whoever knows a digest of MD5, SHA-1, SHA-256 or SHA-512
//! can extend the message, so authenticate with [`mac`](crate::mac), never with a hash of key
//! and message. All of these are far too fast for passwords. Timing depends on lengths alone.
//!
//! ```
//! use combcrypt::hash::{SHA256, Stream};
//!
//! let mut stream = Stream::new(&SHA256);
//! stream.update(b"a")?;
//! stream.update(b"bc")?;
//!
//! let (mut whole, mut pieces) = ([0; 32], [0; 32]);
//! combcrypt::run(&mut [SHA256.digest_job(b"abc", &mut whole), stream.digest_job(&mut pieces)])?;
//! assert_eq!(whole[..4], [0xba, 0x78, 0x16, 0xbf]);
//! assert_eq!(whole, pieces);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod digest;

use std::fmt;

pub use digest::Digest;

use crate::arch::Bytes;
use crate::batch::Job;
use crate::batch::job::{Extra, Operation};
use crate::batch::key::NO_KEY;
use crate::batch::pieces::Progress;
use crate::declare::{declare_algorithm, declare_constants};
use crate::digests::{self, Hash, sha3};
use crate::error::Error;
use crate::family::Family;

/// A hash function. Use the constants of this module.
pub struct Algorithm {
    name: &'static str,
    family: Family,
    digest_len: usize,
    digest: Operation,
    begin: fn(&mut Progress) -> Result<(), Error>,
    update: Operation,
}

const fn hash<H: Hash<B>, const B: usize>(name: &'static str, family: Family) -> Algorithm {
    let (digest, begin, update) =
        (digests::digest::<H, B>, digests::begin::<H, B>, digests::update::<H, B>);
    Algorithm { name, family, digest_len: H::LEN, digest, begin, update }
}

const fn sponge<H: sha3::Hash>(name: &'static str) -> Algorithm {
    let (digest_len, absorb) = (H::SPONGE.digest_len, sha3::absorb::<H>);
    Algorithm {
        name,
        family: Family::Sha3,
        digest_len,
        digest: absorb,
        begin: sha3::begin,
        update: absorb,
    }
}

declare_constants! {
    /// SHA-1, with a 20-byte digest. **Collisions are practical**, even for two chosen
    /// prefixes, so use it only where a format requires it.
    SHA1 = hash::<digests::Sha1, _>("sha1", Family::Sha1);
    /// SHA-224, with a 28-byte digest.
    SHA224 = hash::<digests::Sha224, _>("sha224", Family::Sha256);
    /// SHA-256, with a 32-byte digest.
    SHA256 = hash::<digests::Sha256, _>("sha256", Family::Sha256);
    /// SHA-384, with a 48-byte digest.
    SHA384 = hash::<digests::Sha384, _>("sha384", Family::Sha512);
    /// SHA-512, with a 64-byte digest.
    SHA512 = hash::<digests::Sha512, _>("sha512", Family::Sha512);
    /// SHA-512/256, with a 32-byte digest. It is not the start of [`SHA512`]'s.
    SHA512_256 = hash::<digests::Sha512_256, _>("sha512-256", Family::Sha512);
    /// SHA3-224, with a 28-byte digest.
    SHA3_224 = sponge::<sha3::Sha3_224>("sha3-224");
    /// SHA3-256, with a 32-byte digest.
    SHA3_256 = sponge::<sha3::Sha3_256>("sha3-256");
    /// SHA3-384, with a 48-byte digest.
    SHA3_384 = sponge::<sha3::Sha3_384>("sha3-384");
    /// SHA3-512, with a 64-byte digest.
    SHA3_512 = sponge::<sha3::Sha3_512>("sha3-512");
    /// Keccak-256 as Ethereum uses it, with a 32-byte digest. It pads as Keccak did before it
    /// became a standard, so its digests are not those of [`SHA3_256`].
    KECCAK_256 = sponge::<sha3::Keccak256>("keccak-256");
    /// **Broken: a collision takes seconds to make.** MD5, with a 16-byte digest. Use it only
    /// where a format requires it, such as an S3 ETag, and never to detect tampering.
    MD5 = hash::<digests::Md5, _>("md5", Family::Md5);
}

declare_algorithm!(ALL);

impl Algorithm {
    /// The length of a digest in bytes.
    pub fn digest_len(&self) -> usize {
        self.digest_len
    }

    /// A job that writes the message's `digest`, which must have [its length](Self::digest_len).
    #[inline]
    pub fn digest_job<'a>(&self, message: &'a [u8], digest: &'a mut [u8]) -> Job<'a> {
        Job::reading(self.digest, &NO_KEY, message.into()).writing_tag(digest)
    }

    /// Runs one [`digest_job`](Self::digest_job).
    #[inline]
    pub fn digest(&self, message: &[u8], digest: &mut [u8]) -> Result<(), Error> {
        self.digest_job(message, digest).run_alone().map(drop)
    }

    /// Like [`digest`](Self::digest), and returns the digest.
    ///
    /// ```
    /// let digest = combcrypt::hash::SHA256.digest_of(b"abc");
    /// assert_eq!(digest.len(), 32);
    /// assert!(digest.to_string().starts_with("ba7816bf"));
    /// ```
    #[inline]
    pub fn digest_of(&self, message: &[u8]) -> Digest {
        Digest::written(self.digest_len, |digest| self.digest(message, digest))
    }
}

/// A message that arrives in pieces. Many streams can advance in one batch.
///
/// Asking for the digest changes nothing, so a stream can go on afterwards. A clone goes on by
/// itself, so messages with a common start need to hash it only once.
///
/// ```
/// use combcrypt::hash::{SHA256, Stream};
///
/// let mut first = Stream::new(&SHA256);
/// first.update(b"common start, ")?;
/// let mut second = first.clone();
/// combcrypt::run(&mut [first.update_job(b"one end"), second.update_job(b"another")])?;
/// assert_eq!(first.digest_so_far(), SHA256.digest_of(b"common start, one end"));
/// assert_eq!(second.digest_so_far(), SHA256.digest_of(b"common start, another"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Stream {
    algorithm: &'static Algorithm,
    progress: Box<Progress>,
}

impl Stream {
    /// Begins an empty message.
    pub fn new(algorithm: &'static Algorithm) -> Self {
        Self::try_new(algorithm).unwrap_or_else(Progress::out_of_memory)
    }

    /// Like [`new`](Self::new), for the bindings, which must outlive a lack of memory.
    #[doc(hidden)]
    pub fn try_new(algorithm: &'static Algorithm) -> Result<Self, Error> {
        let mut progress = Progress::new()?;
        (algorithm.begin)(&mut progress)?;
        Ok(Self { algorithm, progress })
    }

    /// A job that appends `piece`, which may have any length.
    pub fn update_job<'a>(&'a mut self, piece: &'a [u8]) -> Job<'a> {
        let job = Job::reading(self.algorithm.update, &NO_KEY, piece.into());
        job.with_extra(Extra::Piece(&self.progress))
    }

    /// A job that writes the digest of all pieces so far.
    pub fn digest_job<'a>(&'a mut self, digest: &'a mut [u8]) -> Job<'a> {
        let job = Job::reading(self.algorithm.digest, &NO_KEY, Bytes::EMPTY)
            .with_aad(self.progress.held());
        job.with_extra(Extra::Piece(&self.progress)).writing_tag(digest)
    }

    /// Runs one [`update_job`](Self::update_job).
    pub fn update(&mut self, piece: &[u8]) -> Result<(), Error> {
        self.update_job(piece).run_alone().map(drop)
    }

    /// Runs one [`digest_job`](Self::digest_job).
    pub fn digest(&mut self, digest: &mut [u8]) -> Result<(), Error> {
        self.digest_job(digest).run_alone().map(drop)
    }

    /// Like [`digest`](Self::digest), and returns the digest.
    pub fn digest_so_far(&mut self) -> Digest {
        Digest::written(self.algorithm.digest_len, |digest| self.digest(digest))
    }
}

impl Clone for Stream {
    fn clone(&self) -> Self {
        let progress = self.progress.copy().unwrap_or_else(Progress::out_of_memory);
        Self { algorithm: self.algorithm, progress }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("algorithm", self.algorithm).finish_non_exhaustive()
    }
}
