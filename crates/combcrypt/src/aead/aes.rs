//! The standard authenticated AES modes.

use super::Algorithm;
use crate::batch::job::Operation;
use crate::declare::declare_constants;
use crate::drive::across::across;
use crate::drive::along::along;
use crate::modes::ccm::{self, Ccm};
use crate::modes::gcm::{self, Gcm};
use crate::modes::gcm_siv;
use crate::modes::ocb::{self, Ocb};
use crate::modes::siv::{self, Siv};

/// Selects a mode's kernel for chained buffers.
const CHAINED: bool = true;

const fn ccm(name: &'static str, len: usize) -> Algorithm {
    let (seal, open) = (across::<Ccm<false>>, across::<Ccm<true>>);
    let chained: [Option<Operation>; 2] =
        [Some(across::<Ccm<false, CHAINED>>), Some(across::<Ccm<true, CHAINED>>)];
    Algorithm { chained, ..Algorithm::new(name, ccm::key(len), seal, open) }
}

const fn gcm(name: &'static str, len: usize) -> Algorithm {
    let (seal, open) = (along::<Gcm<false>>, along::<Gcm<true>>);
    let chained: [Option<Operation>; 2] =
        [Some(along::<Gcm<false, CHAINED>>), Some(along::<Gcm<true, CHAINED>>)];
    Algorithm { chained, ..Algorithm::new(name, gcm::key(len), seal, open) }
}

const fn gcm_siv<const LEN: usize>(name: &'static str) -> Algorithm {
    Algorithm::new(name, gcm_siv::key(LEN), gcm_siv::run::<LEN>, gcm_siv::run::<LEN>)
}

const fn ocb(name: &'static str, len: usize) -> Algorithm {
    Algorithm::new(name, ocb::key(len), along::<Ocb<false>>, along::<Ocb<true>>)
}

const fn siv(name: &'static str, len: usize) -> Algorithm {
    let siv = Algorithm::new(name, siv::key(len), across::<Siv>, across::<Siv>);
    Algorithm { takes_strings: true, ..siv }
}

declare_constants! {
    /// AES-128-CCM (NIST SP 800-38C). Nonces have 7 to 13 bytes and tags an even number from
    /// 4 to 16. With a nonce of n bytes, a message must have fewer than 256^(15-n).
    AES_128_CCM = ccm("aes-128-ccm", 16);
    /// Like [`AES_128_CCM`], with a 24-byte key.
    AES_192_CCM = ccm("aes-192-ccm", 24);
    /// Like [`AES_128_CCM`], with a 32-byte key.
    AES_256_CCM = ccm("aes-256-ccm", 32);

    /// AES-128-GCM (NIST SP 800-38D). Nonces may have any length but 0, and 12 bytes is best.
    /// Tags have 12 to 16 bytes, or 4 or 8 for protocols that follow the standard's appendix C.
    /// A message has at most 2^36 - 32 bytes. GMAC is the empty message.
    ///
    /// One repeated nonce lets anyone forge messages under that key.
    AES_128_GCM = gcm("aes-128-gcm", 16);
    /// Like [`AES_128_GCM`], with a 24-byte key.
    AES_192_GCM = gcm("aes-192-gcm", 24);
    /// Like [`AES_128_GCM`], with a 32-byte key.
    AES_256_GCM = gcm("aes-256-gcm", 32);

    /// AES-128-GCM-SIV (RFC 8452). Nonces have 12 bytes and tags 16. A message and its
    /// associated data have at most 2^36 bytes each.
    ///
    /// If a nonce repeats, equal inputs give equal outputs, and nothing else is lost. Nonces
    /// should still be random or counted, because each one's keys take only so much data.
    AES_128_GCM_SIV = gcm_siv::<16>("aes-128-gcm-siv");
    /// Like [`AES_128_GCM_SIV`], with a 32-byte key.
    AES_256_GCM_SIV = gcm_siv::<32>("aes-256-gcm-siv");

    /// AES-128-OCB (OCB3, RFC 7253). Nonces have 6 to 15 bytes and tags 8 to 16. The tag length
    /// also changes the ciphertext.
    AES_128_OCB = ocb("aes-128-ocb", 16);
    /// Like [`AES_128_OCB`], with a 24-byte key.
    AES_192_OCB = ocb("aes-192-ocb", 24);
    /// Like [`AES_128_OCB`], with a 32-byte key.
    AES_256_OCB = ocb("aes-256-ocb", 32);

    /// AES-128-SIV (RFC 5297), with a 32-byte key. The tag is V, of 16 bytes, and the RFC stores
    /// it before the ciphertext.
    ///
    /// The nonce may have any length. If it is empty or repeats, equal inputs give equal
    /// outputs, and nothing else is lost. SIV's strings are the associated data and then the
    /// nonce, each left out if empty; [`Key::seal_strings`](super::Key::seal_strings) takes a list.
    /// A lone string is the same in either place, so under one key always pass a nonce, or never.
    AES_128_SIV = siv("aes-128-siv", 16);
    /// Like [`AES_128_SIV`], with a 48-byte key.
    AES_192_SIV = siv("aes-192-siv", 24);
    /// Like [`AES_128_SIV`], with a 64-byte key.
    AES_256_SIV = siv("aes-256-siv", 32);
}
