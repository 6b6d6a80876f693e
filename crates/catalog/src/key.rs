//! Keys of any family, and their jobs.

use std::ptr;

use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::research::expanding;
use combcrypt::{Config, Error, Job, aead, hash, hazmat, mac};

use crate::Direction::{Decrypt, Encrypt};
use crate::{Algorithm, Data, Direction};

/// An expanded key of any [`Algorithm`]. Each variant holds the library's own key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Key {
    /// For [`Algorithm::Cipher`].
    Cipher(hazmat::Key),
    /// For [`Algorithm::Aead`].
    Aead(aead::Key),
    /// For [`Algorithm::Mac`].
    Mac(mac::Key),
    /// For [`Algorithm::Hash`], which needs no key.
    Hash(&'static hash::Algorithm),
    /// For [`Algorithm::CbcHmac`].
    CbcHmac(cbc_hmac::Key),
    /// For [`Algorithm::CtrHmac`].
    CtrHmac(ctr_hmac::Key),
    /// For [`Algorithm::Expanding`].
    Expanding(expanding::Key),
}

impl Key {
    /// Expands a key. Only a cipher with HMAC looks at `mac_key`, and a hash looks at neither.
    pub fn new(algorithm: Algorithm, key: &[u8], mac_key: &[u8]) -> Result<Self, Error> {
        match algorithm {
            Algorithm::Cipher(algorithm) => hazmat::Key::new(algorithm, key).map(Self::Cipher),
            Algorithm::Aead(algorithm) => aead::Key::new(algorithm, key).map(Self::Aead),
            Algorithm::Mac(algorithm) => mac::Key::new(algorithm, key).map(Self::Mac),
            Algorithm::Hash(algorithm) => Ok(Self::Hash(algorithm)),
            Algorithm::CbcHmac(a) => cbc_hmac::Key::new(a, key, mac_key).map(Self::CbcHmac),
            Algorithm::CtrHmac(a) => ctr_hmac::Key::new(a, key, mac_key).map(Self::CtrHmac),
            Algorithm::Expanding(a) => expanding::Key::new(a, key).map(Self::Expanding),
        }
    }

    /// Expands each pair of `key` and `mac_key`, side by side.
    pub fn new_batch(
        algorithm: Algorithm,
        pairs: &[(&[u8], &[u8])],
        config: &Config,
    ) -> Vec<Result<Self, Error>> {
        fn wrap<K>(keys: Vec<Result<K, Error>>, variant: fn(K) -> Key) -> Vec<Result<Key, Error>> {
            keys.into_iter().map(|key| key.map(variant)).collect()
        }
        let keys: Vec<&[u8]> = pairs.iter().map(|pair| pair.0).collect();
        match algorithm {
            Algorithm::Cipher(a) => wrap(hazmat::Key::new_batch(a, &keys, config), Self::Cipher),
            Algorithm::Aead(a) => wrap(aead::Key::new_batch(a, &keys, config), Self::Aead),
            Algorithm::Mac(a) => wrap(mac::Key::new_batch(a, &keys, config), Self::Mac),
            Algorithm::Expanding(a) => {
                wrap(expanding::Key::new_batch(a, &keys, config), Self::Expanding)
            }
            Algorithm::CbcHmac(a) => {
                wrap(cbc_hmac::Key::new_batch(a, pairs, config), Self::CbcHmac)
            }
            Algorithm::CtrHmac(a) => {
                wrap(ctr_hmac::Key::new_batch(a, pairs, config), Self::CtrHmac)
            }
            Algorithm::Hash(a) => vec![Ok(Self::Hash(a)); pairs.len()],
        }
    }

    /// Fixes the length of this key's tags. A key whose tags cannot be cut stays as it is,
    /// so compare [`tag_len`](Self::tag_len) afterwards if `len` comes from outside.
    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        match self {
            Self::Aead(key) => key.with_tag_len(len).map(Self::Aead),
            Self::Mac(key) => key.with_tag_len(len).map(Self::Mac),
            Self::CbcHmac(key) => key.with_tag_len(len).map(Self::CbcHmac),
            Self::CtrHmac(key) => key.with_tag_len(len).map(Self::CtrHmac),
            _ => Ok(self),
        }
    }

    /// Like [`with_tag_len`](Self::with_tag_len), but lets an HMAC's tags be as short as 4 bytes.
    pub fn with_short_tag_len(self, len: usize) -> Result<Self, Error> {
        match self {
            Self::Mac(key) => hazmat::with_short_tag_len(key, len).map(Self::Mac),
            Self::CbcHmac(key) => key.with_short_tag_len(len).map(Self::CbcHmac),
            Self::CtrHmac(key) => key.with_short_tag_len(len).map(Self::CtrHmac),
            _ => self.with_tag_len(len),
        }
    }

    /// The length of this key's tags, or 0 if it has none.
    pub fn tag_len(&self) -> usize {
        match self {
            Self::Aead(key) => key.tag_len(),
            Self::Mac(key) => key.tag_len(),
            Self::CbcHmac(key) => key.tag_len(),
            Self::CtrHmac(key) => key.tag_len(),
            _ => self.algorithm().tag_len(),
        }
    }

    /// The algorithm that this key is for.
    pub fn algorithm(&self) -> Algorithm {
        match self {
            Self::Cipher(key) => Algorithm::Cipher(key.algorithm()),
            Self::Aead(key) => Algorithm::Aead(key.algorithm()),
            Self::Mac(key) => Algorithm::Mac(key.algorithm()),
            Self::Hash(algorithm) => Algorithm::Hash(algorithm),
            Self::CbcHmac(key) => Algorithm::CbcHmac(key.algorithm()),
            Self::CtrHmac(key) => Algorithm::CtrHmac(key.algorithm()),
            Self::Expanding(key) => Algorithm::Expanding(key.algorithm()),
        }
    }

    /// A job, from arguments of which the algorithm ignores those that it has no use for.
    ///
    /// The output needs [`Algorithm::output_len`] bytes to encrypt, and the input's length
    /// to decrypt. Rabbit with an empty nonce skips its IV set-up.
    #[inline(always)]
    pub fn job<'a>(
        &'a self,
        direction: Direction,
        nonce: &'a [u8],
        aad: &'a [u8],
        data: Data<'a>,
        tag: &'a mut [u8],
    ) -> Job<'a> {
        match (self, direction) {
            (Self::Cipher(key), _)
                if nonce.is_empty() && ptr::eq(key.algorithm(), &hazmat::RABBIT) =>
            {
                key.apply_without_nonce_job(data.buffer())
            }
            (Self::Cipher(key), Encrypt) => key.encrypt_job(nonce, data.buffer()),
            (Self::Cipher(key), Decrypt) => key.decrypt_job(nonce, data.buffer()),
            (Self::Aead(key), Encrypt) => key.seal_job(nonce, aad, data.buffer(), tag),
            (Self::Aead(key), Decrypt) => key.open_job(nonce, aad, data.buffer(), tag),
            (Self::Mac(key), Encrypt) => key.sign_job(data.input(), tag),
            (Self::Mac(key), Decrypt) => key.verify_job(data.input(), tag),
            (Self::Hash(algorithm), _) => algorithm.digest_job(data.input(), tag),
            (Self::CbcHmac(key), Encrypt) => key.seal_job(nonce, aad, data.buffer(), &[], tag),
            (Self::CtrHmac(key), Encrypt) => key.seal_job(nonce, aad, data.buffer(), &[], tag),
            (Self::CbcHmac(key), Decrypt) => key.open_job(nonce, aad, data.buffer(), &[], tag),
            (Self::CtrHmac(key), Decrypt) => key.open_job(nonce, aad, data.buffer(), &[], tag),
            (Self::Expanding(key), Encrypt) => key.seal_job(nonce, aad, data.buffer()),
            (Self::Expanding(key), Decrypt) => key.open_job(nonce, aad, data.buffer()),
        }
    }
}
