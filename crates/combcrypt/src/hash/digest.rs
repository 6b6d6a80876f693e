//! A digest as a value.

use std::fmt;
use std::ops::Deref;

use crate::error::Error;

/// The digest of any hash. It dereferences to its bytes, and prints in lower-case hex.
///
/// `==` does not take constant time, so check a secret's tag with [`mac`](crate::mac) instead.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[must_use]
pub struct Digest {
    /// Zeros after `len`.
    bytes: [u8; 64],
    len: usize,
}

impl Digest {
    /// What a digest job writes into `len` bytes. It can fail only if that length is wrong.
    #[inline]
    pub(super) fn written(len: usize, write: impl FnOnce(&mut [u8]) -> Result<(), Error>) -> Self {
        let mut bytes = [0; 64];
        write(&mut bytes[..len]).expect("the length is the algorithm's own");
        Self { bytes, len }
    }
}

impl Deref for Digest {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl AsRef<[u8]> for Digest {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::LowerHex for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::LowerHex::fmt(self, f)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self:x})")
    }
}
