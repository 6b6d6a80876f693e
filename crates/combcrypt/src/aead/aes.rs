//! The standard authenticated AES modes.

use super::Algorithm;
use crate::declare::declare_constants;
use crate::engine::operation;
use crate::modes::ccm::{self, Ccm};

const fn ccm(name: &'static str, len: usize) -> Algorithm {
    let (seal, open) = (operation::<Ccm<false>>, operation::<Ccm<true>>);
    Algorithm { name, key: ccm::key(len), nonce_len: 12, seal, open }
}

declare_constants! {
    /// AES-128-CCM (NIST SP 800-38C). Nonces have 7 to 13 bytes and tags an even number from
    /// 4 to 16. With a nonce of n bytes, a message must have fewer than 256^(15-n).
    AES_128_CCM = ccm("aes-128-ccm", 16);
    /// Like [`AES_128_CCM`], with a 24-byte key.
    AES_192_CCM = ccm("aes-192-ccm", 24);
    /// Like [`AES_128_CCM`], with a 32-byte key.
    AES_256_CCM = ccm("aes-256-ccm", 32);
}
