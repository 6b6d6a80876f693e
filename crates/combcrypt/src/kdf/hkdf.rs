//! HKDF over each hash.

use self::Hkdf as Algorithm;
use super::job;
use crate::batch::Job;
use crate::batch::job::Operation;
use crate::declare::{declare_algorithm, declare_constants};
use crate::digests::{self, Hash, hkdf};
use crate::error::Error;
use crate::family::Family;

/// HKDF (RFC 5869) with one hash. Use the constants of this module.
///
/// It turns one strong secret into any number of keys, each named by its `info`.
///
/// A derivation has two steps. *Extracting* condenses the secret into a pseudorandom key, and
/// *expanding* makes an output from that. To derive many keys from one secret, extract once:
///
/// ```
/// use combcrypt::kdf::HKDF_SHA256;
///
/// let (secret, mut prk, mut in_steps, mut at_once) = ([7; 32], [0; 32], [0; 16], [0; 16]);
/// HKDF_SHA256.extract(&secret, b"salt", &mut prk)?;
/// HKDF_SHA256.expand(&prk, b"tenant 1", &mut in_steps)?;
///
/// HKDF_SHA256.derive(&secret, b"salt", b"tenant 1", &mut at_once)?;
/// assert_eq!(in_steps, at_once);
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub struct Hkdf {
    name: &'static str,
    family: Family,
    digest_len: usize,
    derive: Operation,
    extract: Operation,
    expand: Operation,
}

const fn over<H: Hash<B>, const B: usize>(name: &'static str, family: Family) -> Hkdf {
    let (derive, extract, expand) =
        (hkdf::derive::<H, B>, hkdf::extract::<H, B>, hkdf::expand::<H, B>);
    Hkdf { name, family, digest_len: H::LEN, derive, extract, expand }
}

declare_constants! {
    /// HKDF with SHA-1, for up to 5,100 bytes. SHA-1's collisions do not break it, but new
    /// designs should not use it.
    HKDF_SHA1 = over::<digests::Sha1, _>("hkdf-sha1", Family::Sha1);
    /// HKDF with SHA-256, for up to 8,160 bytes.
    HKDF_SHA256 = over::<digests::Sha256, _>("hkdf-sha256", Family::Sha256);
    /// HKDF with SHA-384, for up to 12,240 bytes.
    HKDF_SHA384 = over::<digests::Sha384, _>("hkdf-sha384", Family::Sha512);
    /// HKDF with SHA-512, for up to 16,320 bytes.
    HKDF_SHA512 = over::<digests::Sha512, _>("hkdf-sha512", Family::Sha512);
}

declare_algorithm!(ALL);

impl Hkdf {
    /// The length of the hash's digest, and so of a pseudorandom key, in bytes.
    pub fn digest_len(&self) -> usize {
        self.digest_len
    }

    /// The length of the longest output in bytes: 255 digests.
    pub fn max_len(&self) -> usize {
        hkdf::MAX_BLOCKS * self.digest_len
    }

    /// For the bindings: whether a job would take an output of `len` bytes.
    #[doc(hidden)]
    pub fn check(&self, len: usize) -> Result<(), Error> {
        hkdf::check(self.digest_len, len)
    }

    /// A job that extracts and then expands, to fill `output`.
    ///
    /// The inputs may have any lengths, and an empty `salt` is the standard's absent one. A
    /// shorter output is a prefix of a longer one, so keys must differ in `info`, not in length.
    #[inline]
    pub fn derive_job<'a>(
        &self,
        secret: &'a [u8],
        salt: &'a [u8],
        info: &'a [u8],
        output: &'a mut [u8],
    ) -> Job<'a> {
        job(self.derive, secret, output).with_nonce(salt).with_aad(info)
    }

    /// A job that only extracts. It writes the pseudorandom key `prk`, which must have
    /// [a digest's length](Self::digest_len).
    #[inline]
    pub fn extract_job<'a>(&self, secret: &'a [u8], salt: &'a [u8], prk: &'a mut [u8]) -> Job<'a> {
        job(self.extract, secret, prk).with_nonce(salt)
    }

    /// A job that only expands, to fill `output`.
    ///
    /// `prk` must be uniformly random already. The standard asks for a digest's length or more,
    /// but some formats use less, so any length is taken.
    #[inline]
    pub fn expand_job<'a>(&self, prk: &'a [u8], info: &'a [u8], output: &'a mut [u8]) -> Job<'a> {
        job(self.expand, prk, output).with_aad(info)
    }

    /// Runs one [`derive_job`](Self::derive_job).
    pub fn derive(
        &self,
        secret: &[u8],
        salt: &[u8],
        info: &[u8],
        output: &mut [u8],
    ) -> Result<(), Error> {
        self.derive_job(secret, salt, info, output).run_alone().map(drop)
    }

    /// Runs one [`extract_job`](Self::extract_job).
    pub fn extract(&self, secret: &[u8], salt: &[u8], prk: &mut [u8]) -> Result<(), Error> {
        self.extract_job(secret, salt, prk).run_alone().map(drop)
    }

    /// Runs one [`expand_job`](Self::expand_job).
    pub fn expand(&self, prk: &[u8], info: &[u8], output: &mut [u8]) -> Result<(), Error> {
        self.expand_job(prk, info, output).run_alone().map(drop)
    }
}
