//! AES-CBC followed by HMAC as one job, in the layout of IPsec's ESP and of Fernet.
//!
//! The tag is the HMAC of `aad`, the IV, the ciphertext and a `suffix`, one after another.
//! Messages are whole 16-byte blocks, since each format has its own padding.
//!
//! # Security
//!
//! The tag does not cover the lengths of those parts, so it stays valid when bytes move
//! from one into its neighbour. The format must fix the lengths of `aad` and `suffix`;
//! where it does not, use [`aead`](crate::aead). Each IV must be unpredictable, and the
//! two keys independent. Opening decrypts only after the tag has passed.
//!
//! ```
//! use combcrypt::Buffer;
//! use combcrypt::hazmat::cbc_hmac::{AES_128_CBC_HMAC_SHA256, Key};
//!
//! let key = Key::new(&AES_128_CBC_HMAC_SHA256, &[7; 16], &[8; 32])?.with_tag_len(16)?;
//! let (iv, mut packet, mut tag) = ([9; 16], *b"one whole block.", [0; 16]);
//! key.seal(&iv, b"header", Buffer::in_place(&mut packet), &[], &mut tag)?;
//! key.open(&iv, b"header", Buffer::in_place(&mut packet), &[], &tag)?;
//! assert_eq!(&packet, b"one whole block.");
//! # Ok::<(), combcrypt::Error>(())
//! ```

use std::fmt;

use super::AES_128_CBC as CBC;
use crate::arch::Buffer;
use crate::batch::job::{self, Operation};
use crate::batch::key::{KeySpec, Secret, expand_all};
use crate::batch::{Config, Job};
use crate::declare::{declare_algorithm, declare_constants};
use crate::digests::{self, Hash, Sha1, Sha256, Sha384, Sha512};
use crate::drive::across::Across;
use crate::error::Error;
use crate::family::Family;
use crate::modes::{cbc, two_way_key};

/// One AES key size with one hash. Use the constants of this module.
pub struct Algorithm {
    name: &'static str,
    family: Family,
    /// The cipher's key, with room after it for `mac_key`'s blocks.
    key: KeySpec,
    mac_key: KeySpec,
    seal: Operation,
    open: Operation,
}

const fn cbc_hmac<H: Hash<B>, const B: usize>(name: &'static str, len: usize) -> Algorithm {
    let (key, mac_key) = (two_way_key(len), digests::hmac::key::<H, B>());
    let key = KeySpec { blocks: key.blocks + mac_key.blocks, ..key };
    let key = key.with_tag(mac_key.tag_len, mac_key.check_tag_len);
    let seal: Operation = |jobs, config| seal(jobs, config, digests::mac::<H, B>);
    let open: Operation = |jobs, config| open(jobs, config, digests::mac::<H, B>);
    Algorithm { name, family: Family::Aes, key, mac_key, seal, open }
}

fn check(job: &Job<'_>) -> Result<(), Error> {
    cbc::Encrypt::check(job)?;
    job.check_tag_len()
}

/// Encrypts, then leaves the ciphertext to `mac`. CBC's operations serve every key size.
fn seal(jobs: &mut [Job<'_>], config: &Config, mac: Operation) {
    job::wrap(
        jobs,
        config,
        |job| check(job).map(|()| Some(CBC.whole.encrypt)),
        |job| {
            job.input = job.output.take(job.input.len()).as_bytes();
            job.operation.set(Some(mac));
        },
    );
}

/// Verifies with `mac`, then leaves the jobs that passed to CBC.
fn open(jobs: &mut [Job<'_>], config: &Config, mac: Operation) {
    job::wrap(
        jobs,
        config,
        |job| check(job).map(|()| Some(mac)),
        |job| job.operation.set(Some(CBC.whole.decrypt)),
    );
}

declare_constants! {
    /// AES-128-CBC, then HMAC-SHA-1. Tags have 10 to 20 bytes.
    AES_128_CBC_HMAC_SHA1 = cbc_hmac::<Sha1, _>("aes-128-cbc-hmac-sha1", 16);
    /// Like [`AES_128_CBC_HMAC_SHA1`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA1 = cbc_hmac::<Sha1, _>("aes-192-cbc-hmac-sha1", 24);
    /// Like [`AES_128_CBC_HMAC_SHA1`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA1 = cbc_hmac::<Sha1, _>("aes-256-cbc-hmac-sha1", 32);
    /// AES-128-CBC, then HMAC-SHA-256. Tags have 10 to 32 bytes.
    AES_128_CBC_HMAC_SHA256 = cbc_hmac::<Sha256, _>("aes-128-cbc-hmac-sha256", 16);
    /// Like [`AES_128_CBC_HMAC_SHA256`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA256 = cbc_hmac::<Sha256, _>("aes-192-cbc-hmac-sha256", 24);
    /// Like [`AES_128_CBC_HMAC_SHA256`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA256 = cbc_hmac::<Sha256, _>("aes-256-cbc-hmac-sha256", 32);
    /// AES-128-CBC, then HMAC-SHA-384. Tags have 10 to 48 bytes.
    AES_128_CBC_HMAC_SHA384 = cbc_hmac::<Sha384, _>("aes-128-cbc-hmac-sha384", 16);
    /// Like [`AES_128_CBC_HMAC_SHA384`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA384 = cbc_hmac::<Sha384, _>("aes-192-cbc-hmac-sha384", 24);
    /// Like [`AES_128_CBC_HMAC_SHA384`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA384 = cbc_hmac::<Sha384, _>("aes-256-cbc-hmac-sha384", 32);
    /// AES-128-CBC, then HMAC-SHA-512. Tags have 10 to 64 bytes.
    AES_128_CBC_HMAC_SHA512 = cbc_hmac::<Sha512, _>("aes-128-cbc-hmac-sha512", 16);
    /// Like [`AES_128_CBC_HMAC_SHA512`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA512 = cbc_hmac::<Sha512, _>("aes-192-cbc-hmac-sha512", 24);
    /// Like [`AES_128_CBC_HMAC_SHA512`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA512 = cbc_hmac::<Sha512, _>("aes-256-cbc-hmac-sha512", 32);
}

declare_algorithm!(ALL);

impl Algorithm {
    /// The length of the cipher's key in bytes.
    pub fn key_len(&self) -> usize {
        self.key.len
    }

    /// The full length of a tag in bytes.
    pub fn tag_len(&self) -> usize {
        self.key.tag_len
    }
}

/// Both expanded keys. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    algorithm: &'static Algorithm,
    secret: Secret,
}

impl Key {
    /// Expands the cipher's `key`, and a `mac_key` of any length. Fails if the algorithm
    /// does not take the length of `key`.
    pub fn new(algorithm: &'static Algorithm, key: &[u8], mac_key: &[u8]) -> Result<Self, Error> {
        let mut secret = Secret::new(&algorithm.key, key)?;
        expand_all([(&algorithm.mac_key, &mut secret, mac_key)].into_iter(), &Config::new());
        Ok(Self { algorithm, secret })
    }

    /// Expands many pairs of `key` and `mac_key` side by side. Each has its own result.
    pub fn new_batch(
        algorithm: &'static Algorithm,
        pairs: &[(&[u8], &[u8])],
        config: &Config,
    ) -> Vec<Result<Self, Error>> {
        let blank = |(key, _): &(&[u8], &[u8])| {
            Ok(Self { algorithm, secret: Secret::blank(&algorithm.key, key.len())? })
        };
        let mut keys: Vec<Result<Self, Error>> = pairs.iter().map(blank).collect();
        for (spec, is_mac) in [(&algorithm.key, false), (&algorithm.mac_key, true)] {
            let valid = keys.iter_mut().zip(pairs).filter_map(|(result, &(key, mac_key))| {
                Some((spec, &mut result.as_mut().ok()?.secret, if is_mac { mac_key } else { key }))
            });
            expand_all(valid, config);
        }
        keys
    }

    /// Makes this key write and accept tags of `len` bytes, and no others.
    ///
    /// Fails unless `len` is between 10 and the full length. ESP uses 12 with SHA-1, and
    /// half the full length otherwise.
    pub fn with_tag_len(mut self, len: usize) -> Result<Self, Error> {
        self.secret.set_tag_len(&self.algorithm.key, len)?;
        Ok(self)
    }

    /// The length of this key's tags in bytes.
    pub fn tag_len(&self) -> usize {
        self.secret.tag_len()
    }

    /// The algorithm that this key is for.
    pub fn algorithm(&self) -> &'static Algorithm {
        self.algorithm
    }

    /// A job that encrypts `buffer` with the 16-byte IV `nonce`, and writes the `tag`.
    ///
    /// `tag` must have [this key's length](Self::tag_len). `suffix` is usually empty; ESP
    /// puts the high half of an extended sequence number there.
    #[inline]
    pub fn seal_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
        suffix: &'a [u8],
        tag: &'a mut [u8],
    ) -> Job<'a> {
        let job = Job::writing(self.algorithm.seal, &self.secret, buffer).writing_tag(tag);
        job.with_nonce(nonce).with_aad(aad).with_suffix(suffix)
    }

    /// A job that checks `tag` and then decrypts `buffer`. A wrong tag zeroes the output,
    /// so use [`Buffer::separate`] to be able to try another key.
    #[inline]
    pub fn open_job<'a>(
        &'a self,
        nonce: &'a [u8],
        aad: &'a [u8],
        buffer: Buffer<'a>,
        suffix: &'a [u8],
        tag: &'a [u8],
    ) -> Job<'a> {
        let job = Job::writing(self.algorithm.open, &self.secret, buffer).checking_tag(tag);
        job.with_nonce(nonce).with_aad(aad).with_suffix(suffix)
    }

    /// Runs one [`seal_job`](Self::seal_job).
    #[inline]
    pub fn seal(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
        suffix: &[u8],
        tag: &mut [u8],
    ) -> Result<(), Error> {
        self.seal_job(nonce, aad, buffer, suffix, tag).run_alone().map(drop)
    }

    /// Runs one [`open_job`](Self::open_job).
    #[inline]
    pub fn open(
        &self,
        nonce: &[u8],
        aad: &[u8],
        buffer: Buffer<'_>,
        suffix: &[u8],
        tag: &[u8],
    ) -> Result<(), Error> {
        self.open_job(nonce, aad, buffer, suffix, tag).run_alone().map(drop)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("algorithm", self.algorithm).finish_non_exhaustive()
    }
}
