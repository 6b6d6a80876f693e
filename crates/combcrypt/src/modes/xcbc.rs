//! AES-XCBC-MAC (RFC 3566), from which CMAC descends.
//!
//! The two differ only in where their AES key and their two subkeys come from. So this is a key
//! in CMAC's layout, and [`Cmac`](super::cmac::Cmac) runs it.

use super::cmac::{K1, K2};
use crate::arch::Block;
use crate::batch::key::{KeySpec, Setup};
use crate::error::require;

/// Where the RFC's K1, the key of the CBC-MAC, waits to be expanded. The schedule of AES-128
/// ends before this block.
const DERIVED: usize = K1 - 1;

pub(crate) const KEY: KeySpec = KeySpec::aes(16, K2 + 1, expand).with_tag(16, |len| {
    require!(matches!(len, 4..=16), TagLength, "AES-XCBC-MAC takes a tag of 4 to 16 bytes", len)
});

/// The RFC's K2 and K3 are what CMAC calls K1 and K2.
fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    for (byte, at) in [(1, DERIVED), (2, K1), (3, K2)] {
        setup.encrypt(0, Block::new([byte; 16]), at);
    }
    setup.expand_derived(DERIVED, 0);
}
