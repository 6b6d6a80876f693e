//! The five AES modes of NIST SP 800-38A.

use super::{Algorithm, Directions, NonceKind};
use crate::arch::Bytes;
use crate::batch::key::Secret;
use crate::batch::pieces::{self, Progress};
use crate::declare::declare_constants;
use crate::drive::across::{Across, across};
use crate::drive::along::{Untagged, along};
use crate::error::Error;
use crate::family::Family;
use crate::modes::ctr::Ctr;
use crate::modes::ecb::{Ecb, check_no_iv};
use crate::modes::ofb::Ofb;
use crate::modes::{cbc, cfb, check_iv_len, forward_key, pkcs7, two_way_key};

/// A mode that takes whole blocks.
macro_rules! block_mode {
    ($name:expr, $len:expr, $check:expr, $encrypt:expr, $decrypt:expr) => {
        Algorithm {
            name: $name,
            family: Family::Aes,
            key: two_way_key($len),
            nonce_len: 16,
            nonce_kind: NonceKind::Plain,
            block_len: 16,
            whole: Directions { encrypt: $encrypt, decrypt: $decrypt },
            padded: Directions {
                encrypt: |jobs, config| pkcs7::encrypt(jobs, config, $check, $encrypt),
                decrypt: |jobs, config| pkcs7::decrypt(jobs, config, $decrypt),
            },
            begin,
            pieces: Directions { encrypt: $encrypt, decrypt: $decrypt },
        }
    };
}

/// A mode that XORs with a keystream.
macro_rules! keystream_mode {
    ($name:expr, $len:expr, $encrypt:expr, $decrypt:expr) => {
        Algorithm {
            name: $name,
            family: Family::Aes,
            key: forward_key($len),
            nonce_len: 16,
            nonce_kind: NonceKind::Plain,
            block_len: 1,
            whole: Directions { encrypt: $encrypt, decrypt: $decrypt },
            padded: Directions::UNPADDED,
            begin,
            pieces: Directions {
                encrypt: |jobs, config| pieces::transform(jobs, config, $encrypt),
                decrypt: |jobs, config| pieces::transform(jobs, config, $decrypt),
            },
        }
    };
}

fn begin(_: &Secret, iv: &[u8], progress: &mut Progress) -> Result<(), Error> {
    check_iv_len(iv.len()).map(|()| progress.aes.set(Bytes::from(iv).block(0)))
}

const fn ecb(name: &'static str, len: usize) -> Algorithm {
    let ecb = block_mode!(name, len, Ecb::<false>::check, along::<Ecb<false>>, along::<Ecb<true>>);
    Algorithm { nonce_len: 0, begin: |_, iv, _| check_no_iv(iv.len()), ..ecb }
}

const fn cbc(name: &'static str, len: usize) -> Algorithm {
    block_mode!(name, len, cbc::Encrypt::check, across::<cbc::Encrypt>, along::<cbc::Decrypt>)
}

const fn cfb(name: &'static str, len: usize) -> Algorithm {
    keystream_mode!(name, len, across::<cfb::Encrypt>, along::<cfb::Decrypt>)
}

const fn ofb(name: &'static str, len: usize) -> Algorithm {
    keystream_mode!(name, len, across::<Ofb>, across::<Ofb>)
}

const fn ctr(name: &'static str, len: usize) -> Algorithm {
    keystream_mode!(name, len, along::<Ctr>, along::<Ctr>)
}

declare_constants! {
    /// AES-128 in ECB mode, which takes no nonce. Equal blocks give equal ciphertext, so it
    /// hides no patterns.
    AES_128_ECB = ecb("aes-128-ecb", 16);
    /// Like [`AES_128_ECB`], with a 24-byte key.
    AES_192_ECB = ecb("aes-192-ecb", 24);
    /// Like [`AES_128_ECB`], with a 32-byte key.
    AES_256_ECB = ecb("aes-256-ecb", 32);
    /// AES-128 in CBC mode. Each 16-byte IV must be unpredictable.
    AES_128_CBC = cbc("aes-128-cbc", 16);
    /// Like [`AES_128_CBC`], with a 24-byte key.
    AES_192_CBC = cbc("aes-192-cbc", 24);
    /// Like [`AES_128_CBC`], with a 32-byte key.
    AES_256_CBC = cbc("aes-256-cbc", 32);
    /// AES-128 in CFB mode with 128-bit feedback. Each 16-byte IV must be unpredictable.
    AES_128_CFB = cfb("aes-128-cfb", 16);
    /// Like [`AES_128_CFB`], with a 24-byte key.
    AES_192_CFB = cfb("aes-192-cfb", 24);
    /// Like [`AES_128_CFB`], with a 32-byte key.
    AES_256_CFB = cfb("aes-256-cfb", 32);
    /// AES-128 in OFB mode. A 16-byte IV must never repeat under one key.
    AES_128_OFB = ofb("aes-128-ofb", 16);
    /// Like [`AES_128_OFB`], with a 24-byte key.
    AES_192_OFB = ofb("aes-192-ofb", 24);
    /// Like [`AES_128_OFB`], with a 32-byte key.
    AES_256_OFB = ofb("aes-256-ofb", 32);
    /// AES-128 in counter mode. The nonce is the whole first counter block, which counts up as
    /// one big-endian number of 128 bits. No counter value may repeat under one key.
    AES_128_CTR = ctr("aes-128-ctr", 16);
    /// Like [`AES_128_CTR`], with a 24-byte key.
    AES_192_CTR = ctr("aes-192-ctr", 24);
    /// Like [`AES_128_CTR`], with a 32-byte key.
    AES_256_CTR = ctr("aes-256-ctr", 32);
}
