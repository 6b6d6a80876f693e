//! The MACs built on AES.

use super::Algorithm;
use crate::declare::declare_constants;
use crate::drive::across::across;
use crate::drive::along::along;
use crate::family::Family;
use crate::modes::cmac::{self, Cmac};
use crate::modes::pmac::{self, Pmac};
use crate::modes::xcbc;

const fn cmac(name: &'static str, len: usize) -> Algorithm {
    let (finish, update) = (across::<Cmac>, cmac::update);
    Algorithm { name, family: Family::Aes, key: cmac::key(len), finish, begin: |_, _| {}, update }
}

const fn pmac(name: &'static str, len: usize) -> Algorithm {
    let (finish, update) = (along::<Pmac>, pmac::update);
    Algorithm { name, family: Family::Aes, key: pmac::key(len), finish, begin: |_, _| {}, update }
}

declare_constants! {
    /// AES-128-CMAC (NIST SP 800-38B). Tags have 4 to 16 bytes.
    AES_128_CMAC = cmac("aes-128-cmac", 16);
    /// Like [`AES_128_CMAC`], with a 24-byte key.
    AES_192_CMAC = cmac("aes-192-cmac", 24);
    /// Like [`AES_128_CMAC`], with a 32-byte key.
    AES_256_CMAC = cmac("aes-256-cmac", 32);

    /// AES-XCBC-MAC (RFC 3566), for IPsec. Tags have 4 to 16 bytes, and ESP and AH use 12.
    AES_128_XCBC = Algorithm { key: xcbc::KEY, ..cmac("aes-128-xcbc", 16) };

    /// AES-128-PMAC, in Black and Rogaway's version of 2002. Tags have 4 to 16 bytes. Unlike
    /// CMAC, it is fast on a lone long message.
    AES_128_PMAC = pmac("aes-128-pmac", 16);
    /// Like [`AES_128_PMAC`], with a 24-byte key.
    AES_192_PMAC = pmac("aes-192-pmac", 24);
    /// Like [`AES_128_PMAC`], with a 32-byte key.
    AES_256_PMAC = pmac("aes-256-pmac", 32);
}
