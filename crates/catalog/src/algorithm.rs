//! The list of algorithms, and their usual sizes.

use std::fmt;

use combcrypt::hazmat::{cbc_hmac, ctr_hmac};
use combcrypt::research::{self, expanding};
use combcrypt::{Family, aead, hash, hazmat, mac};

/// Any algorithm. Each variant holds the library's own constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// An unauthenticated cipher.
    Cipher(&'static hazmat::Algorithm),
    /// An authenticated cipher with a separate tag.
    Aead(&'static aead::Algorithm),
    /// A message authentication code.
    Mac(&'static mac::Algorithm),
    /// A hash.
    Hash(&'static hash::Algorithm),
    /// AES-CBC, then HMAC.
    CbcHmac(&'static cbc_hmac::Algorithm),
    /// AES-CTR, then HMAC.
    CtrHmac(&'static ctr_hmac::Algorithm),
    /// An authenticated cipher whose output is longer than its message.
    Expanding(&'static expanding::Algorithm),
}

/// The variants of [`Algorithm`], without their contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Encrypts, and has no tag.
    Cipher,
    /// Encrypts, and has a tag.
    Aead,
    /// Has only a tag.
    Mac,
    /// Has only a tag, which is the digest, and no key.
    Hash,
    /// Encrypts and has a tag, with a second key for the tag.
    CbcHmac,
    /// Like [`CbcHmac`](Self::CbcHmac), with a tag that does not cover the nonce.
    CtrHmac,
    /// Authenticates by making its output longer than the message, and has no separate tag.
    Expanding,
}

impl Algorithm {
    /// Every algorithm, research included.
    pub fn all() -> impl Iterator<Item = Self> {
        (hazmat::Algorithm::all().map(Self::Cipher))
            .chain(aead::Algorithm::all().map(Self::Aead))
            .chain(mac::Algorithm::all().map(Self::Mac))
            .chain(hash::Algorithm::all().map(Self::Hash))
            .chain(cbc_hmac::Algorithm::all().map(Self::CbcHmac))
            .chain(ctr_hmac::Algorithm::all().map(Self::CtrHmac))
            .chain(research::aeads().map(Self::Aead))
            .chain(expanding::Algorithm::all().map(Self::Expanding))
            .chain([Self::Cipher(&research::RC4)])
    }

    /// Finds an algorithm by its name, in any letter case.
    pub fn by_name(name: &str) -> Option<Self> {
        Self::all().find(|algorithm| algorithm.name().eq_ignore_ascii_case(name))
    }

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cipher(algorithm) => algorithm.name(),
            Self::Aead(algorithm) => algorithm.name(),
            Self::Mac(algorithm) => algorithm.name(),
            Self::Hash(algorithm) => algorithm.name(),
            Self::CbcHmac(algorithm) => algorithm.name(),
            Self::CtrHmac(algorithm) => algorithm.name(),
            Self::Expanding(algorithm) => algorithm.name(),
        }
    }

    /// Which variant this is.
    pub fn kind(self) -> Kind {
        match self {
            Self::Cipher(_) => Kind::Cipher,
            Self::Aead(_) => Kind::Aead,
            Self::Mac(_) => Kind::Mac,
            Self::Hash(_) => Kind::Hash,
            Self::CbcHmac(_) => Kind::CbcHmac,
            Self::CtrHmac(_) => Kind::CtrHmac,
            Self::Expanding(_) => Kind::Expanding,
        }
    }

    /// The family whose back end runs it. For a cipher with HMAC, that of the cipher.
    pub fn family(self) -> Family {
        match self {
            Self::Cipher(algorithm) => algorithm.family(),
            Self::Aead(algorithm) => algorithm.family(),
            Self::Mac(algorithm) => algorithm.family(),
            Self::Hash(algorithm) => algorithm.family(),
            Self::CbcHmac(algorithm) => algorithm.family(),
            Self::CtrHmac(algorithm) => algorithm.family(),
            Self::Expanding(algorithm) => algorithm.family(),
        }
    }

    /// Whether it is unstandardised or broken, and only there for study.
    pub fn is_research(self) -> bool {
        match self {
            Self::Cipher(algorithm) => hazmat::Algorithm::by_name(algorithm.name()).is_none(),
            Self::Aead(algorithm) => aead::Algorithm::by_name(algorithm.name()).is_none(),
            _ => self.kind() == Kind::Expanding,
        }
    }

    /// Whether its jobs write an output; MACs and hashes do not.
    pub fn encrypts(self) -> bool {
        !matches!(self.kind(), Kind::Mac | Kind::Hash)
    }

    /// Whether its jobs take associated data.
    pub fn takes_aad(self) -> bool {
        matches!(self.kind(), Kind::Aead | Kind::CbcHmac | Kind::CtrHmac | Kind::Expanding)
    }

    /// The usual length of a key, or 0 for a hash.
    pub fn key_len(self) -> usize {
        match self {
            Self::Cipher(algorithm) => algorithm.key_len(),
            Self::Aead(algorithm) => algorithm.key_len(),
            Self::Mac(algorithm) => algorithm.key_len(),
            Self::Hash(_) => 0,
            Self::CbcHmac(algorithm) => algorithm.key_len(),
            Self::CtrHmac(algorithm) => algorithm.key_len(),
            Self::Expanding(algorithm) => algorithm.key_len(),
        }
    }

    /// The HMAC of a cipher with HMAC, which also takes a second key and a suffix.
    pub fn hmac(self) -> Option<&'static mac::Algorithm> {
        match self {
            Self::CbcHmac(algorithm) => Some(algorithm.mac()),
            Self::CtrHmac(algorithm) => Some(algorithm.mac()),
            _ => None,
        }
    }

    /// The usual length of the second key of a cipher with HMAC, and otherwise 0.
    pub fn mac_key_len(self) -> usize {
        self.hmac().map_or(0, mac::Algorithm::key_len)
    }

    /// The usual length of a nonce, IV or tweak, or 0 if it takes none.
    pub fn nonce_len(self) -> usize {
        match self {
            Self::Cipher(algorithm) => algorithm.nonce_len(),
            Self::Aead(algorithm) => algorithm.nonce_len(),
            Self::Mac(_) | Self::Hash(_) => 0,
            Self::CbcHmac(_) | Self::CtrHmac(_) => 16,
            Self::Expanding(algorithm) => algorithm.nonce_len(),
        }
    }

    /// The full length of a separate tag or digest, or 0 if it has none.
    pub fn tag_len(self) -> usize {
        match self {
            Self::Cipher(_) | Self::Expanding(_) => 0,
            Self::Aead(algorithm) => algorithm.tag_len(),
            Self::Mac(algorithm) => algorithm.tag_len(),
            Self::Hash(algorithm) => algorithm.digest_len(),
            Self::CbcHmac(algorithm) => algorithm.tag_len(),
            Self::CtrHmac(algorithm) => algorithm.tag_len(),
        }
    }

    /// What the length of a message must be a multiple of.
    pub fn block_len(self) -> usize {
        match self {
            Self::Cipher(algorithm) => algorithm.block_len(),
            Self::CbcHmac(_) => 16,
            _ => 1,
        }
    }

    /// The length of the output for a message of `len` bytes: 0 for MACs and hashes, more
    /// than `len` for [`Kind::Expanding`], and otherwise `len`.
    pub fn output_len(self, len: usize) -> usize {
        match self {
            Self::Expanding(algorithm) => algorithm.sealed_len(len),
            _ if self.encrypts() => len,
            _ => 0,
        }
    }

    /// How many bytes at the end of the output the designers' vectors list as the tag:
    /// 17 for COPA, and otherwise 0.
    pub fn trailing_tag_len(self) -> usize {
        if self == Self::Expanding(&expanding::AES_128_COPA) { 17 } else { 0 }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
