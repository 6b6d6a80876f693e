//! HKDF (RFC 5869) and PBKDF2 (RFC 8018), over the hash of a given name.

use crate::xor_bytes;

fn hmac(hash: &str, key: &[u8], message: &[u8]) -> Vec<u8> {
    super::hmac(hash, key, message).expect("a hash with a model")
}

/// The pseudorandom key (RFC 5869, section 2.2).
pub fn hkdf_extract(hash: &str, secret: &[u8], salt: &[u8]) -> Vec<u8> {
    hmac(hash, salt, secret)
}

/// The first `len` bytes of `T(1) || T(2) || ...` (RFC 5869, section 2.3).
pub fn hkdf_expand(hash: &str, prk: &[u8], info: &[u8], len: usize) -> Vec<u8> {
    let mut t = Vec::new();
    let blocks = (1..=255).flat_map(|i: u8| {
        t = hmac(hash, prk, &[&t, info, &[i]].concat());
        t.clone()
    });
    blocks.take(len).collect()
}

/// The first `len` bytes of `T(1) || T(2) || ...` (RFC 8018, section 5.2).
pub fn pbkdf2(hash: &str, password: &[u8], salt: &[u8], iterations: u32, len: usize) -> Vec<u8> {
    let blocks = (1..=u32::MAX).flat_map(|i| {
        let mut u = hmac(hash, password, &[salt, &i.to_be_bytes()].concat());
        let mut t = u.clone();
        for _ in 1..iterations {
            u = hmac(hash, password, &u);
            t = xor_bytes(&t, &u);
        }
        t
    });
    blocks.take(len).collect()
}
