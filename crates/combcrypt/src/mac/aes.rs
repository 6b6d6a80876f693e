//! The MACs built on AES.

use super::Algorithm;
use crate::declare::declare_constants;
use crate::engine::operation;
use crate::modes::cmac::{self, Cmac};

const fn cmac(name: &'static str, len: usize) -> Algorithm {
    let (finish, update) = (operation::<Cmac>, cmac::update);
    Algorithm { name, key: cmac::key(len), finish, begin: |_, _| {}, update }
}

declare_constants! {
    /// AES-128-CMAC (NIST SP 800-38B). Tags have 4 to 16 bytes.
    AES_128_CMAC = cmac("aes-128-cmac", 16);
    /// Like [`AES_128_CMAC`], with a 24-byte key.
    AES_192_CMAC = cmac("aes-192-cmac", 24);
    /// Like [`AES_128_CMAC`], with a 32-byte key.
    AES_256_CMAC = cmac("aes-256-cmac", 32);
}
