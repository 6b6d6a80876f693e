//! The sizes that each algorithm's standard allows, written down apart from the library.

use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_reference::aes_mode;

/// The name without its AES key size: `cbc`, `hmac-sha1` or `rabbit`.
pub fn mode(algorithm: Algorithm) -> &'static str {
    aes_mode(algorithm.name()).unwrap_or(algorithm.name())
}

/// Whether a key may have `len` bytes.
pub fn takes_key(algorithm: Algorithm, len: usize) -> bool {
    match mode(algorithm) {
        name if name.starts_with("hmac-") => true,
        name if name.starts_with("salsa20") => len == 16 || len == 32,
        "rc4" => (1..=256).contains(&len),
        "sosemanuk" => (16..=32).contains(&len),
        _ => len == algorithm.key_len(),
    }
}

/// Whether a nonce may have `len` bytes.
pub fn takes_nonce(algorithm: Algorithm, len: usize) -> bool {
    match mode(algorithm) {
        "ccm" | "ccm-star-no-tag" => (7..=13).contains(&len),
        "gcm" => len >= 1,
        "ocb" => (6..=15).contains(&len),
        "siv" => true,
        "otr" | "otr-serial" => (1..=15).contains(&len),
        "cloc" | "silc" => len == 8 || len == 12,
        "rabbit" => len == 0 || len == 8,
        _ => len == algorithm.nonce_len(),
    }
}

/// Whether a key may fix its tags at `len` bytes.
pub fn takes_tag(algorithm: Algorithm, len: usize) -> bool {
    match mode(algorithm) {
        "ccm" => (4..=16).contains(&len) && len.is_multiple_of(2),
        "gcm" => matches!(len, 4 | 8 | 12..=16),
        "ocb" => (8..=16).contains(&len),
        "cmac" | "xcbc" | "pmac" | "otr" | "otr-serial" => (4..=16).contains(&len),
        name if name.contains("hmac-") => (10..=algorithm.tag_len()).contains(&len),
        _ => len == algorithm.tag_len(),
    }
}

/// Whether only `hazmat` can fix a key's tags at `len` bytes.
pub fn is_short_tag(algorithm: Algorithm, len: usize) -> bool {
    mode(algorithm).contains("hmac-") && (4..10).contains(&len)
}

/// Whether a message may have `len` bytes, if that is under 65536.
pub fn takes_message(algorithm: Algorithm, len: usize) -> bool {
    match mode(algorithm) {
        "xts" => len >= 16,
        "ecb" | "cbc" => len.is_multiple_of(16),
        _ => algorithm.kind() != Kind::CbcHmac || len.is_multiple_of(16),
    }
}

/// Whether a message may be a list of segments.
pub fn takes_segments(algorithm: Algorithm) -> bool {
    matches!(mode(algorithm), "gcm" | "ccm" | "chacha20-poly1305" | "xchacha20-poly1305")
        || algorithm.mac_key_len() > 0
}

/// The shortest allowed message of at least `len` bytes.
pub fn fit_message(algorithm: Algorithm, len: usize) -> usize {
    (len..).find(|&len| takes_message(algorithm, len)).expect("some length fits")
}
