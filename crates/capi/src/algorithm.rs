//! Finding algorithms, and asking for their lengths.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::LazyLock;

use arrayvec::ArrayVec;
use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::{Family, aead, hash, hazmat, kdf, mac};

use crate::config::{self, combcrypt_config};

/// What an algorithm does, which decides the operations that it offers. Later versions may add
/// kinds.
pub type combcrypt_kind = u32;

/// Authenticated encryption, such as "aes-256-gcm". Start here to protect messages.
pub const COMBCRYPT_KIND_AEAD: combcrypt_kind = 1;
/// A message authentication code, such as "hmac-sha256".
pub const COMBCRYPT_KIND_MAC: combcrypt_kind = 2;
/// A hash, such as "sha256". Collisions for "md5" and "sha1" are practical.
pub const COMBCRYPT_KIND_HASH: combcrypt_kind = 3;
/// A cipher that does not detect tampering, such as "aes-256-ctr". CFB feeds back 128 bits, and
/// CTR counts over all 128. HC-128 indexes tables by secret data, which can leak through cache
/// timing.
pub const COMBCRYPT_KIND_CIPHER: combcrypt_kind = 4;
/// A cipher followed by HMAC, such as "aes-128-cbc-hmac-sha256". The tag covers `aad`, the IV of
/// CBC (but not the counter block of CTR), the ciphertext and `suffix`. It does not cover their
/// lengths, so the protocol must fix those of `aad` and `suffix`.
pub const COMBCRYPT_KIND_CIPHER_HMAC: combcrypt_kind = 5;
/// A key derivation, such as "hkdf-sha256" or "pbkdf2-sha256".
pub const COMBCRYPT_KIND_KDF: combcrypt_kind = 6;

/// An algorithm of any kind. It is static, and never freed.
pub struct combcrypt_algorithm {
    algorithm: Algorithm,
    /// With a zero at its end.
    name: [u8; 32],
}

/// The library's own constant. `research` has no place here.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Algorithm {
    Aead(&'static aead::Algorithm),
    Mac(&'static mac::Algorithm),
    Hash(&'static hash::Algorithm),
    Cipher(&'static hazmat::Algorithm),
    CbcHmac(&'static cbc_hmac::Algorithm),
    CtrHmac(&'static ctr_hmac::Algorithm),
    Hkdf(&'static kdf::Hkdf),
    Pbkdf2(&'static kdf::Pbkdf2),
}

/// What the queries answer.
pub(crate) struct Properties {
    name: &'static str,
    family: Family,
    pub kind: combcrypt_kind,
    key_len: usize,
    nonce_len: usize,
    pub tag_len: usize,
    block_len: usize,
}

impl Algorithm {
    pub fn all() -> impl Iterator<Item = Self> {
        (aead::Algorithm::all().map(Self::Aead))
            .chain(mac::Algorithm::all().map(Self::Mac))
            .chain(hash::Algorithm::all().map(Self::Hash))
            .chain(hazmat::Algorithm::all().map(Self::Cipher))
            .chain(cbc_hmac::Algorithm::all().map(Self::CbcHmac))
            .chain(ctr_hmac::Algorithm::all().map(Self::CtrHmac))
            .chain(kdf::Hkdf::all().map(Self::Hkdf))
            .chain(kdf::Pbkdf2::all().map(Self::Pbkdf2))
    }

    /// # Safety
    ///
    /// `handle` is null, or came from this module.
    #[inline]
    pub unsafe fn at(handle: *const combcrypt_algorithm) -> Option<Self> {
        // SAFETY: as the caller vouches.
        unsafe { handle.as_ref() }.map(|entry| entry.algorithm)
    }

    pub fn properties(self) -> Properties {
        macro_rules! of {
            ($it:ident, $kind:ident $(, $field:ident: $value:expr)*) => {{
                let (name, family, kind) = ($it.name(), $it.family(), $kind);
                let plain = Properties { name, family, kind, key_len: 0, nonce_len: 0, tag_len: 0, block_len: 1 };
                Properties { $($field: $value,)* ..plain }
            }};
        }
        macro_rules! with_hmac {
            ($it:ident) => {{
                let (name, kind) = ($it.name(), COMBCRYPT_KIND_CIPHER_HMAC);
                let cipher = Self::Cipher($it.cipher()).properties();
                Properties { name, kind, tag_len: $it.tag_len(), ..cipher }
            }};
        }
        match self {
            Self::Aead(it) => {
                of!(it, COMBCRYPT_KIND_AEAD, key_len: it.key_len(), nonce_len: it.nonce_len(), tag_len: it.tag_len())
            }
            Self::Mac(it) => {
                of!(it, COMBCRYPT_KIND_MAC, key_len: it.key_len(), tag_len: it.tag_len())
            }
            Self::Hash(it) => of!(it, COMBCRYPT_KIND_HASH, tag_len: it.digest_len()),
            Self::Cipher(it) => {
                of!(it, COMBCRYPT_KIND_CIPHER, key_len: it.key_len(), nonce_len: it.nonce_len(), block_len: it.block_len())
            }
            Self::CbcHmac(it) => with_hmac!(it),
            Self::CtrHmac(it) => with_hmac!(it),
            Self::Hkdf(it) => of!(it, COMBCRYPT_KIND_KDF, tag_len: it.digest_len()),
            Self::Pbkdf2(it) => of!(it, COMBCRYPT_KIND_KDF, tag_len: it.digest_len()),
        }
    }
}

/// Every handle. It is not on the heap, so finding an algorithm cannot run out of memory.
static TABLE: LazyLock<ArrayVec<combcrypt_algorithm, 160>> = LazyLock::new(|| {
    let entry = |algorithm: Algorithm| {
        let (mut name, text) = ([0; 32], algorithm.properties().name);
        name[..31][..text.len()].copy_from_slice(text.as_bytes());
        combcrypt_algorithm { algorithm, name }
    };
    Algorithm::all().map(entry).collect()
});

/// Finds an algorithm by its name, in any letter case. An unknown name gives NULL.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_algorithm_by_name(
    name: *const c_char,
) -> *const combcrypt_algorithm {
    if name.is_null() {
        return ptr::null();
    }
    // SAFETY: it is not null, so it is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes_with_nul();
    let named = |entry: &&combcrypt_algorithm| {
        entry.name.get(name.len() - 1) == Some(&0)
            && entry.name[..name.len()].eq_ignore_ascii_case(name)
    };
    TABLE.iter().find(named).map_or(ptr::null(), ptr::from_ref)
}

/// Lists the algorithms from index 0, and gives NULL after the last. Versions differ in order.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_at(index: usize) -> *const combcrypt_algorithm {
    TABLE.get(index).map_or(ptr::null(), ptr::from_ref)
}

/// The name, in lower case. The string is static. This and the next queries answer NULL with
/// NULL or 0.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_name(
    algorithm: Option<&combcrypt_algorithm>,
) -> *const c_char {
    algorithm.map_or(ptr::null(), |entry| entry.name.as_ptr().cast())
}

fn query<T: Default>(entry: Option<&combcrypt_algorithm>, field: impl Fn(Properties) -> T) -> T {
    entry.map(|entry| field(entry.algorithm.properties())).unwrap_or_default()
}

/// What the algorithm does.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_kind(
    algorithm: Option<&combcrypt_algorithm>,
) -> combcrypt_kind {
    query(algorithm, |it| it.kind)
}

/// The length of a key's `secret` in bytes: the usual one if the algorithm takes several, and 0
/// for a hash or key derivation.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_key_len(algorithm: Option<&combcrypt_algorithm>) -> usize {
    query(algorithm, |it| it.key_len)
}

/// The usual length of a nonce, IV or tweak, or 0 if the algorithm takes none.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_nonce_len(algorithm: Option<&combcrypt_algorithm>) -> usize {
    query(algorithm, |it| it.nonce_len)
}

/// The full length of a tag or digest, or 0 if there is none. For a key derivation, that of
/// its hash.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_tag_len(algorithm: Option<&combcrypt_algorithm>) -> usize {
    query(algorithm, |it| it.tag_len)
}

/// What the length of an unpadded message must be a multiple of: 16 with ECB and CBC, and
/// otherwise 1.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_algorithm_block_len(algorithm: Option<&combcrypt_algorithm>) -> usize {
    query(algorithm, |it| it.block_len)
}

/// How many of its messages advance side by side on this CPU. Later versions may choose
/// differently.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_algorithm_lanes(
    algorithm: Option<&combcrypt_algorithm>,
    config: *const combcrypt_config,
) -> usize {
    // SAFETY: the caller keeps the header's contract.
    let config = unsafe { config::read(config) };
    query(algorithm, |it| config.backend(it.family).lanes)
}
