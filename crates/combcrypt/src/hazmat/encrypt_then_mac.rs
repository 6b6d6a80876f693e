//! What [`cbc_hmac`](super::cbc_hmac) and [`ctr_hmac`](super::ctr_hmac) share.
//!
//! A job goes to the cipher's operation and to HMAC's, one after the other. Its one key serves
//! both, since the cipher reads the first blocks of a key and HMAC the last.

use arrayvec::ArrayVec;

use crate::batch::job::{self, Operation};
use crate::batch::key::{KeySpec, Secret, expand_all};
use crate::batch::view::{AeadJob, CipherJob};
use crate::batch::{Config, Job};
use crate::error::Error;
use crate::{digests, mac};

/// Names an HMAC by a type, since an operation can carry no value.
pub(super) trait Hmac {
    const MAC: &'static mac::Algorithm;
}

impl Hmac for digests::Sha1 {
    const MAC: &'static mac::Algorithm = &mac::HMAC_SHA1;
}

impl Hmac for digests::Sha256 {
    const MAC: &'static mac::Algorithm = &mac::HMAC_SHA256;
}

impl Hmac for digests::Sha384 {
    const MAC: &'static mac::Algorithm = &mac::HMAC_SHA384;
}

impl Hmac for digests::Sha512 {
    const MAC: &'static mac::Algorithm = &mac::HMAC_SHA512;
}

/// Encrypts the jobs that pass the cipher's `check`, then leaves their ciphertext to HMAC.
#[inline]
pub(super) fn seal<H: Hmac>(
    jobs: &mut [Job<'_>],
    config: &Config,
    check: impl Fn(&CipherJob<'_>) -> Result<(), Error>,
    encrypt: Operation,
    before_mac: impl Fn(&mut Job<'_>),
) {
    job::wrap(
        jobs,
        config,
        |job| {
            let job = AeadJob::of(job);
            check(job.cipher()).and_then(|()| job.check_tag_len()).map(|()| Some(encrypt))
        },
        |job| {
            job.read_output(AeadJob::of(job).input().len());
            before_mac(job);
            job.hand_to(H::MAC.finish);
        },
    );
}

/// Verifies the jobs that pass the cipher's `check`, then leaves the genuine ones to `decrypt`.
#[inline]
pub(super) fn open<H: Hmac>(
    jobs: &mut [Job<'_>],
    config: &Config,
    check: impl Fn(&CipherJob<'_>) -> Result<(), Error>,
    decrypt: Operation,
    before_mac: impl Fn(&mut Job<'_>),
) {
    job::wrap(
        jobs,
        config,
        |job| {
            check(CipherJob::of(job))?;
            before_mac(job);
            Ok(Some(H::MAC.finish))
        },
        |job| job.hand_to(decrypt),
    );
}

/// Expands the cipher's key and the HMAC's into each secret. Their lengths have been checked.
pub(super) fn expand_pairs<'k>(
    mut keys: impl Iterator<Item = (&'k mut Secret, [(&'k KeySpec, &'k [u8]); 2])>,
    config: &Config,
) {
    loop {
        let mut run: ArrayVec<_, 64> = keys.by_ref().take(64).collect();
        for which in 0..2 {
            let halves = run.iter_mut().map(|(secret, pair)| {
                let (spec, bytes) = pair[which];
                (spec, &mut **secret, bytes)
            });
            expand_all(halves, config);
        }
        if !run.is_full() {
            return;
        }
    }
}

/// Declares a module's `Algorithm` and the methods of its `Key`, and imports what they name.
///
/// Each module has types of its own, so that code which counts on the tag covering the nonce
/// cannot be handed a key whose tag does not.
macro_rules! declare_encrypt_then_mac {
    () => {
        use $crate::arch::Buffer;
        use $crate::batch::job::Operation;
        use $crate::batch::key::{KeySpec, Secret, expand_all};
        use $crate::batch::{Config, Job};
        use $crate::error::Error;
        use $crate::hazmat::encrypt_then_mac::expand_pairs;
        use $crate::hazmat::short_tags::set_short_tag_len;
        use $crate::{hazmat, mac};

        /// One AES key size with one hash. Use the constants of this module.
        pub struct Algorithm {
            name: &'static str,
            family: $crate::family::Family,
            cipher: &'static hazmat::Algorithm,
            mac: &'static mac::Algorithm,
            /// The cipher's key, with room after it for the blocks of the HMAC's.
            key: KeySpec,
            seal: Operation,
            open: Operation,
            /// Seals and opens chained buffers.
            chained: Operation,
        }

        $crate::declare::declare_algorithm!(ALL);

        impl Algorithm {
            const fn new<H: $crate::hazmat::encrypt_then_mac::Hmac>(
                name: &'static str,
                cipher: &'static hazmat::Algorithm,
                seal: Operation,
                open: Operation,
                chained: Operation,
            ) -> Self {
                let mac = H::MAC;
                let key = KeySpec { blocks: cipher.key.blocks + mac.key.blocks, ..cipher.key };
                let key = key.with_tag(mac.key.tag_len, mac.key.check_tag_len);
                Self { name, family: cipher.family, cipher, mac, key, seal, open, chained }
            }

            /// The length of the cipher's key in bytes.
            pub fn key_len(&self) -> usize {
                self.key.len
            }

            /// The full length of a tag in bytes.
            pub fn tag_len(&self) -> usize {
                self.key.tag_len
            }

            /// The length of the IV or first counter block in bytes.
            pub fn nonce_len(&self) -> usize {
                self.cipher.nonce_len
            }

            /// What the length of a message must be a multiple of: 16 for CBC, and 1 for CTR.
            pub fn block_len(&self) -> usize {
                self.cipher.block_len
            }

            /// The cipher that it encrypts with.
            pub fn cipher(&self) -> &'static hazmat::Algorithm {
                self.cipher
            }

            /// The HMAC that makes its tags.
            pub fn mac(&self) -> &'static mac::Algorithm {
                self.mac
            }
        }

        impl Key {
            /// Expands the cipher's `key`, and a `mac_key` of any length. Fails if the algorithm
            /// does not take the length of `key`.
            pub fn new(
                algorithm: &'static Algorithm,
                key: &[u8],
                mac_key: &[u8],
            ) -> Result<Self, Error> {
                let mut secret = Secret::new(&algorithm.key, key)?;
                expand_all(
                    [(&algorithm.mac.key, &mut secret, mac_key)].into_iter(),
                    &Config::new(),
                );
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
                let valid = keys.iter_mut().zip(pairs).filter_map(|(result, &(key, mac_key))| {
                    Some((result.as_mut().ok()?, key, mac_key))
                });
                Self::rekey_each(valid, config, |_, _| {});
                keys
            }

            /// For the C library: how many bytes [`blank_in`](Self::blank_in) needs.
            #[doc(hidden)]
            pub fn memory_len(algorithm: &Algorithm) -> usize {
                16 * algorithm.key.blocks
            }

            /// For the C library: a key in `memory`, which starts on a multiple of 16. It must
            /// not be used before [`rekey_each`](Self::rekey_each) has given it bytes.
            #[doc(hidden)]
            pub fn blank_in(
                algorithm: &'static Algorithm,
                memory: &'static mut [std::mem::MaybeUninit<u8>],
            ) -> Result<Self, Error> {
                Ok(Self { algorithm, secret: Secret::blank_in(&algorithm.key, memory)? })
            }

            /// For the bindings: gives each key a new `key` and `mac_key`, side by side and without
            /// allocating. It leaves one alone if `key` has a wrong length, and calls `refused` with
            /// its position.
            #[doc(hidden)]
            pub fn rekey_each<'k>(
                keys: impl Iterator<Item = (&'k mut Self, &'k [u8], &'k [u8])>,
                config: &Config,
                mut refused: impl FnMut(usize, Error),
            ) {
                let valid = keys.enumerate().filter_map(|(index, (old, key, mac_key))| {
                    let Algorithm { key: spec, mac, .. } = old.algorithm;
                    (spec.check_len)(key.len()).map_err(|error| refused(index, error)).ok()?;
                    Some((&mut old.secret, [(spec, key), (&mac.key, mac_key)]))
                });
                expand_pairs(valid, config);
            }

            /// Makes this key write and accept tags of `len` bytes, and no others.
            ///
            /// Fails unless `len` is between 10 and the full length. ESP uses 12 with SHA-1, and
            /// half the full length otherwise.
            pub fn with_tag_len(mut self, len: usize) -> Result<Self, Error> {
                self.secret.set_tag_len(&self.algorithm.key, len)?;
                Ok(self)
            }

            /// Like [`with_tag_len`](Self::with_tag_len), down to the 4 bytes that SRTP allows.
            ///
            /// # Security
            ///
            /// One forgery in 2^32 passes a tag of 4 bytes, which is hours of traffic on a fast
            /// link. Use it only where a protocol requires it and one forged packet does little harm.
            pub fn with_short_tag_len(mut self, len: usize) -> Result<Self, Error> {
                set_short_tag_len(&mut self.secret, &self.algorithm.key, len)?;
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

            /// A job that encrypts `buffer` from the 16-byte `nonce`, and writes the `tag`.
            ///
            /// `tag` must have [this key's length](Self::tag_len). `suffix` is what a protocol
            /// authenticates but does not send: the high half of ESP's extended sequence number, or
            /// SRTP's rollover counter.
            #[inline]
            pub fn seal_job<'a>(
                &'a self,
                nonce: &'a [u8],
                aad: &'a [u8],
                buffer: Buffer<'a>,
                suffix: &'a [u8],
                tag: &'a mut [u8],
            ) -> Job<'a> {
                let Algorithm { seal, chained, .. } = *self.algorithm;
                let job = Job::chaining(seal, Some(chained), &self.secret, buffer).writing_tag(tag);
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
                let Algorithm { open, chained, .. } = *self.algorithm;
                let job =
                    Job::chaining(open, Some(chained), &self.secret, buffer).checking_tag(tag);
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

        impl std::fmt::Debug for Key {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct("Key").field("algorithm", self.algorithm).finish_non_exhaustive()
            }
        }
    };
}

pub(super) use declare_encrypt_then_mac;
