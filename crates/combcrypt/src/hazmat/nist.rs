//! The five AES modes of NIST SP 800-38A.

use super::{Algorithm, Directions};
use crate::arch::Bytes;
use crate::declare::declare_constants;
use crate::engine::{Mode, operation};
use crate::key::Secret;
use crate::modes::ecb::{Ecb, check_no_iv};
use crate::modes::{cbc, cfb, check_iv_len, ctr::Ctr, forward_key, ofb::Ofb, pkcs7, two_way_key};
use crate::pieces::{self, Progress};
use crate::{Config, Error, Job};

/// A mode that takes whole blocks.
const fn block_mode<E: Mode, D: Mode>(name: &'static str, len: usize) -> Algorithm {
    let whole = Directions { encrypt: operation::<E>, decrypt: operation::<D> };
    let padded = Directions { encrypt: pkcs7::encrypt::<E>, decrypt: pkcs7::decrypt::<D> };
    let key = two_way_key(len);
    Algorithm { name, key, nonce_len: 16, block_len: 16, whole, padded, begin, pieces: whole }
}

/// A mode that XORs with a keystream.
const fn keystream_mode<E: Mode, D: Mode>(name: &'static str, len: usize) -> Algorithm {
    let whole = Directions { encrypt: operation::<E>, decrypt: operation::<D> };
    let pieces = Directions { encrypt: update::<E>, decrypt: update::<D> };
    let (key, padded) = (forward_key(len), Directions::UNPADDED);
    Algorithm { name, key, nonce_len: 16, block_len: 1, whole, padded, begin, pieces }
}

fn begin(_: &Secret, iv: &[u8], progress: &mut Progress) -> Result<(), Error> {
    check_iv_len(iv.len()).map(|()| progress.chain[0].set(Bytes::from(iv).block(0)))
}

fn update<M: Mode>(jobs: &mut [Job<'_>], config: &Config) {
    pieces::transform(jobs, config, operation::<M>);
}

const fn ecb(name: &'static str, len: usize) -> Algorithm {
    let ecb = block_mode::<Ecb<false>, Ecb<true>>(name, len);
    Algorithm { nonce_len: 0, begin: |_, iv, _| check_no_iv(iv.len()), ..ecb }
}

const fn cbc(name: &'static str, len: usize) -> Algorithm {
    block_mode::<cbc::Encrypt, cbc::Decrypt>(name, len)
}

const fn cfb(name: &'static str, len: usize) -> Algorithm {
    keystream_mode::<cfb::Encrypt, cfb::Decrypt>(name, len)
}

const fn ofb(name: &'static str, len: usize) -> Algorithm {
    keystream_mode::<Ofb, Ofb>(name, len)
}

const fn ctr(name: &'static str, len: usize) -> Algorithm {
    keystream_mode::<Ctr, Ctr>(name, len)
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
