//! Tells a caller which back end runs which algorithms.

use crate::arch::{AesUnit, Backend};
use crate::batch::Config;
use crate::{digests, keystreams};

/// Algorithms that share a choice of back end.
///
/// A back end is the code for one instruction set. [`Config::backend`] tells which one runs a
/// family on this CPU, and how many messages it advances side by side.
///
/// ```
/// use combcrypt::{Config, Family, Feature, mac};
///
/// let family = mac::HMAC_SHA256.family();
/// assert_eq!(family, Family::Sha256);
///
/// let backend = Config::new().disable(Feature::All).backend(family);
/// assert_eq!((backend.name, backend.lanes), ("portable", 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Every mode of AES.
    Aes,
    /// SHA-1 and its HMAC.
    Sha1,
    /// SHA-224, SHA-256 and their HMACs.
    Sha256,
    /// SHA-384, SHA-512, their HMACs, and SHA-512/256.
    Sha512,
    /// The stream ciphers.
    StreamCipher,
    /// MD5 and its HMAC.
    Md5,
    /// SHA-3 and Keccak-256.
    Sha3,
}

impl Config {
    /// What this configuration uses for a family of algorithms on this CPU.
    pub fn backend(&self, family: Family) -> Backend {
        let features = self.features();
        let Backend { name, lanes } = match family {
            Family::Aes => AesUnit::best(features).backend(),
            Family::Md5 => digests::MD5.backend(self),
            Family::Sha1 => digests::SHA1.backend(self),
            Family::Sha256 => digests::SHA256.backend(self),
            Family::Sha512 => digests::SHA512.backend(self),
            Family::Sha3 => digests::sha3::backend(features),
            Family::StreamCipher => keystreams::backend(features),
        };
        Backend { name, lanes: lanes.min(self.lane_cap()) }
    }
}
