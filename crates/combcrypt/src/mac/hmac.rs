//! HMAC over each hash.

use super::Algorithm;
use crate::declare::declare_constants;
use crate::sha::{self, Hash};

const fn hmac<H: Hash<B>, const B: usize>(name: &'static str) -> Algorithm {
    let (key, begin) = (sha::hmac::key::<H, B>(), sha::hmac::begin::<B>);
    Algorithm { name, key, finish: sha::mac::<H, B>, begin, update: sha::update::<H, B> }
}

declare_constants! {
    /// Like [`HMAC_SHA256`], with tags of 10 to 20 bytes. SHA-1's collisions do not break
    /// it, but new designs should not use it.
    HMAC_SHA1 = hmac::<sha::Sha1, _>("hmac-sha1");
    /// Like [`HMAC_SHA256`], with tags of 10 to 28 bytes.
    HMAC_SHA224 = hmac::<sha::Sha224, _>("hmac-sha224");
    /// HMAC-SHA-256 (RFC 2104). Tags have 10 to 32 bytes. A key may have any length, and
    /// should be random and as long as a full tag.
    HMAC_SHA256 = hmac::<sha::Sha256, _>("hmac-sha256");
    /// Like [`HMAC_SHA256`], with tags of 10 to 48 bytes.
    HMAC_SHA384 = hmac::<sha::Sha384, _>("hmac-sha384");
    /// Like [`HMAC_SHA256`], with tags of 10 to 64 bytes.
    HMAC_SHA512 = hmac::<sha::Sha512, _>("hmac-sha512");
}
