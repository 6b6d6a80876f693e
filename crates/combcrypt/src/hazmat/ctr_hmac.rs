//! AES-CTR followed by HMAC as one job, in the layout of SRTP and of IPsec's ESP.
//!
//! The nonce is the whole first counter block, as for [`AES_128_CTR`], and a message may have
//! any length. The tag is the HMAC of `aad`, the ciphertext and a `suffix`, one after another.
//!
//! # Security
//!
//! **The tag does not cover the counter block.** With another counter block the tag still
//! passes, and the plaintext is wrong. So whatever varies in it must also be in `aad` or
//! `suffix`, as SRTP's packet index and ESP's IV are.
//!
//! No counter value may repeat under one key, and the two keys must be independent. The tag
//! does not cover the lengths of its parts either, so the format must fix those of `aad` and
//! `suffix`; where it does not, use [`aead`](crate::aead). Opening decrypts only after the tag
//! has passed.
//!
//! ```
//! use combcrypt::Buffer;
//! use combcrypt::hazmat::ctr_hmac::{AES_128_CTR_HMAC_SHA256, Key};
//!
//! let key = Key::new(&AES_128_CTR_HMAC_SHA256, &[7; 16], &[8; 32])?.with_tag_len(16)?;
//! // The header is the packet's number, which picks 2^64 counter values for it alone.
//! let header = 41u64.to_be_bytes();
//! let counter = [header, [0; 8]].concat();
//! let (mut packet, mut tag) = (*b"any length", [0; 16]);
//! key.seal(&counter, &header, Buffer::in_place(&mut packet), &[], &mut tag)?;
//! key.open(&counter, &header, Buffer::in_place(&mut packet), &[], &tag)?;
//! assert_eq!(&packet, b"any length");
//! # Ok::<(), combcrypt::Error>(())
//! ```

use arrayvec::ArrayVec;

use super::chained::Pairing;
use super::encrypt_then_mac::{self, Hmac, declare_encrypt_then_mac};
use super::{AES_128_CTR, AES_192_CTR, AES_256_CTR};
use crate::arch::Bytes;
use crate::batch::job::HORIZON;
use crate::batch::view::AeadJob;
use crate::declare::declare_constants;
use crate::digests::{Sha1, Sha256, Sha384, Sha512};
use crate::drive::along::Untagged;
use crate::modes::ctr::Ctr;

/// Both expanded keys. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    algorithm: &'static Algorithm,
    /// The cipher's blocks, and then the HMAC's.
    secret: Secret,
}

declare_encrypt_then_mac!();

const fn ctr_hmac<H: Hmac>(name: &'static str, cipher: &'static super::Algorithm) -> Algorithm {
    Algorithm::new::<H>(name, cipher, seal::<H>, open::<H>, |jobs, config| {
        Pairing { cipher: &AES_128_CTR, mac: H::MAC, covers_nonce: false }.run(jobs, config);
    })
}

/// HMAC covers any nonce that a job has.
fn hide_nonce(job: &mut Job<'_>) {
    job.set_nonce(Bytes::EMPTY);
}

/// The operation of AES-128 serves every key size.
fn seal<H: Hmac>(jobs: &mut [Job<'_>], config: &Config) {
    encrypt_then_mac::seal::<H>(jobs, config, Ctr::check, AES_128_CTR.whole.encrypt, hide_nonce);
}

/// The jobs that pass are left waiting for counter mode, which needs their nonces back.
fn open<H: Hmac>(jobs: &mut [Job<'_>], config: &Config) {
    let nonces: ArrayVec<_, HORIZON> = AeadJob::all(jobs).iter().map(AeadJob::nonce).collect();
    encrypt_then_mac::open::<H>(jobs, config, Ctr::check, AES_128_CTR.whole.decrypt, hide_nonce);
    jobs.iter_mut().zip(&nonces).for_each(|(job, &nonce)| job.set_nonce(nonce));
}

declare_constants! {
    /// AES-128-CTR, then HMAC-SHA-1. Tags have 10 to 20 bytes.
    AES_128_CTR_HMAC_SHA1 = ctr_hmac::<Sha1>("aes-128-ctr-hmac-sha1", &AES_128_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA1`], with a 24-byte key.
    AES_192_CTR_HMAC_SHA1 = ctr_hmac::<Sha1>("aes-192-ctr-hmac-sha1", &AES_192_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA1`], with a 32-byte key.
    AES_256_CTR_HMAC_SHA1 = ctr_hmac::<Sha1>("aes-256-ctr-hmac-sha1", &AES_256_CTR);
    /// AES-128-CTR, then HMAC-SHA-256. Tags have 10 to 32 bytes.
    AES_128_CTR_HMAC_SHA256 = ctr_hmac::<Sha256>("aes-128-ctr-hmac-sha256", &AES_128_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA256`], with a 24-byte key.
    AES_192_CTR_HMAC_SHA256 = ctr_hmac::<Sha256>("aes-192-ctr-hmac-sha256", &AES_192_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA256`], with a 32-byte key.
    AES_256_CTR_HMAC_SHA256 = ctr_hmac::<Sha256>("aes-256-ctr-hmac-sha256", &AES_256_CTR);
    /// AES-128-CTR, then HMAC-SHA-384. Tags have 10 to 48 bytes.
    AES_128_CTR_HMAC_SHA384 = ctr_hmac::<Sha384>("aes-128-ctr-hmac-sha384", &AES_128_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA384`], with a 24-byte key.
    AES_192_CTR_HMAC_SHA384 = ctr_hmac::<Sha384>("aes-192-ctr-hmac-sha384", &AES_192_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA384`], with a 32-byte key.
    AES_256_CTR_HMAC_SHA384 = ctr_hmac::<Sha384>("aes-256-ctr-hmac-sha384", &AES_256_CTR);
    /// AES-128-CTR, then HMAC-SHA-512. Tags have 10 to 64 bytes.
    AES_128_CTR_HMAC_SHA512 = ctr_hmac::<Sha512>("aes-128-ctr-hmac-sha512", &AES_128_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA512`], with a 24-byte key.
    AES_192_CTR_HMAC_SHA512 = ctr_hmac::<Sha512>("aes-192-ctr-hmac-sha512", &AES_192_CTR);
    /// Like [`AES_128_CTR_HMAC_SHA512`], with a 32-byte key.
    AES_256_CTR_HMAC_SHA512 = ctr_hmac::<Sha512>("aes-256-ctr-hmac-sha512", &AES_256_CTR);
}
