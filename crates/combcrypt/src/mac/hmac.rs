//! HMAC over each hash.

use super::Algorithm;
use crate::declare::declare_constants;
use crate::digests::{self, Hash};
use crate::family::Family;

const fn hmac<H: Hash<B>, const B: usize>(name: &'static str, family: Family) -> Algorithm {
    let (key, begin) = (digests::hmac::key::<H, B>(), digests::hmac::begin::<B>);
    Algorithm {
        name,
        family,
        key,
        finish: digests::mac::<H, B>,
        begin,
        update: digests::update::<H, B>,
    }
}

declare_constants! {
    /// Like [`HMAC_SHA256`], with tags of 10 to 20 bytes. SHA-1's collisions do not break
    /// it, but new designs should not use it.
    HMAC_SHA1 = hmac::<digests::Sha1, _>("hmac-sha1", Family::Sha1);
    /// Like [`HMAC_SHA256`], with tags of 10 to 28 bytes.
    HMAC_SHA224 = hmac::<digests::Sha224, _>("hmac-sha224", Family::Sha256);
    /// HMAC-SHA-256 (RFC 2104). Tags have 10 to 32 bytes. A key may have any length, and
    /// should be random and as long as a full tag.
    HMAC_SHA256 = hmac::<digests::Sha256, _>("hmac-sha256", Family::Sha256);
    /// Like [`HMAC_SHA256`], with tags of 10 to 48 bytes.
    HMAC_SHA384 = hmac::<digests::Sha384, _>("hmac-sha384", Family::Sha512);
    /// Like [`HMAC_SHA256`], with tags of 10 to 64 bytes.
    HMAC_SHA512 = hmac::<digests::Sha512, _>("hmac-sha512", Family::Sha512);
    /// **Only for protocols that require it**, such as RADIUS. MD5 is broken, although no
    /// practical forgery of its HMAC is known. Like [`HMAC_SHA256`], with tags of 10 to 16 bytes.
    HMAC_MD5 = hmac::<digests::Md5, _>("hmac-md5", Family::Md5);
}
