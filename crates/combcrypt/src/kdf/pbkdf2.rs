//! PBKDF2 over HMAC with each hash.

use self::Pbkdf2 as Algorithm;
use super::job;
use crate::batch::Job;
use crate::batch::job::{Extra, Operation};
use crate::declare::{declare_algorithm, declare_constants};
use crate::digests::{self, Hash, pbkdf2};
use crate::error::Error;
use crate::family::Family;

/// PBKDF2 (RFC 8018) with HMAC over one hash. Use the constants of this module.
///
/// It makes each guess at a password cost many iterations. Those cannot overlap, so a batch
/// gains by running many passwords side by side. Its jobs may differ in their iteration counts.
///
/// ```
/// use combcrypt::kdf::PBKDF2_SHA1;
///
/// // These are test vectors of RFC 6070. Real salts are random, and real counts far higher.
/// let (mut first, mut second) = ([0; 20], [0; 20]);
/// combcrypt::run(&mut [
///     PBKDF2_SHA1.derive_job(b"password", b"salt", 1, &mut first),
///     PBKDF2_SHA1.derive_job(b"password", b"salt", 2, &mut second),
/// ])?;
/// assert_eq!(first[..4], [0x0c, 0x60, 0xc8, 0x0f]);
/// assert_eq!(second[..4], [0xea, 0x6c, 0x01, 0x4d]);
/// # Ok::<(), combcrypt::BatchError>(())
/// ```
pub struct Pbkdf2 {
    name: &'static str,
    family: Family,
    digest_len: usize,
    derive: Operation,
}

const fn over<H: Hash<B>, const B: usize>(name: &'static str, family: Family) -> Pbkdf2 {
    Pbkdf2 { name, family, digest_len: H::LEN, derive: pbkdf2::derive::<H, B> }
}

declare_constants! {
    /// PBKDF2 with HMAC-SHA-1, for old formats. SHA-1's collisions do not break it.
    PBKDF2_SHA1 = over::<digests::Sha1, _>("pbkdf2-sha1", Family::Sha1);
    /// PBKDF2 with HMAC-SHA-256.
    PBKDF2_SHA256 = over::<digests::Sha256, _>("pbkdf2-sha256", Family::Sha256);
    /// PBKDF2 with HMAC-SHA-384.
    PBKDF2_SHA384 = over::<digests::Sha384, _>("pbkdf2-sha384", Family::Sha512);
    /// PBKDF2 with HMAC-SHA-512.
    PBKDF2_SHA512 = over::<digests::Sha512, _>("pbkdf2-sha512", Family::Sha512);
}

declare_algorithm!(ALL);

impl Pbkdf2 {
    /// The length of the hash's digest in bytes. Each further digest's worth of output repeats
    /// all iterations, which a guesser can skip.
    pub fn digest_len(&self) -> usize {
        self.digest_len
    }

    /// The length of the longest output in bytes: 2³² − 1 digests, or `usize::MAX`.
    pub fn max_len(&self) -> usize {
        pbkdf2::max_len(self.digest_len)
    }

    /// For the bindings: whether a job would take these iterations and an output of `len` bytes.
    #[doc(hidden)]
    pub fn check(&self, iterations: u32, len: usize) -> Result<(), Error> {
        pbkdf2::check(self.digest_len, iterations, len)
    }

    /// A job that fills `output`, which must not be empty, after at least one iteration.
    ///
    /// Each password needs its own random `salt`, of 16 bytes or more. The batch returns when
    /// its longest job is done, so cap a count that comes from an untrusted source. To check a
    /// password, compare the output with the stored one in constant time.
    #[inline]
    pub fn derive_job<'a>(
        &self,
        password: &'a [u8],
        salt: &'a [u8],
        iterations: u32,
        output: &'a mut [u8],
    ) -> Job<'a> {
        job(self.derive, password, output)
            .with_nonce(salt)
            .with_extra(Extra::Iterations(iterations))
    }

    /// Runs one [`derive_job`](Self::derive_job).
    pub fn derive(
        &self,
        password: &[u8],
        salt: &[u8],
        iterations: u32,
        output: &mut [u8],
    ) -> Result<(), Error> {
        self.derive_job(password, salt, iterations, output).run_alone().map(drop)
    }

    /// For the bindings: the length of a [`slice_job`](Self::slice_job)'s state, for an output of
    /// `len` bytes.
    #[doc(hidden)]
    pub fn slice_state_len(&self, len: usize) -> usize {
        pbkdf2::state_len(self.digest_len, len)
    }

    /// For the bindings, which must notice signals: a job that takes a derivation `iterations`
    /// further. `output` is then the key for all iterations so far.
    ///
    /// `state` starts as zeros, and becomes as secret as the password. Every slice needs the same
    /// password and salt, and `state` and `output` as the one before left them.
    #[doc(hidden)]
    pub fn slice_job<'a>(
        &self,
        password: &'a [u8],
        salt: &'a [u8],
        iterations: u32,
        state: &'a mut [u8],
        output: &'a mut [u8],
    ) -> Job<'a> {
        self.derive_job(password, salt, iterations, output).writing_tag(state)
    }
}
