//! The authenticated ciphers that are built on ChaCha20.

use super::Algorithm;
use crate::batch::job::Operation;
use crate::declare::declare_constants;
use crate::family::Family;
use crate::keystreams::chacha20_poly1305::{Direction, KEY, Nonce, run};

macro_rules! algorithm {
    ($name:literal, $nonce:expr) => {{
        let seal: Operation = |jobs, config| run($nonce, Direction::Seal, jobs, config);
        let open: Operation = |jobs, config| run($nonce, Direction::Open, jobs, config);
        Algorithm {
            family: Family::StreamCipher,
            nonce_len: $nonce as usize,
            chained: [Some(seal), Some(open)],
            ..Algorithm::new($name, KEY, seal, open)
        }
    }};
}

declare_constants! {
    /// ChaCha20-Poly1305 (RFC 8439), as in TLS, QUIC, WireGuard and ESP. The key has 32 bytes, the
    /// nonce 12 and the tag 16. A message has at most 2^38 - 64 bytes.
    ///
    /// A repeated nonce reveals the XOR of its messages, and lets anyone forge messages with that
    /// nonce. Count nonces, or use [`XCHACHA20_POLY1305`] to pick them at random.
    CHACHA20_POLY1305 = algorithm!("chacha20-poly1305", Nonce::Plain);
    /// Like [`CHACHA20_POLY1305`], with a nonce of 24 bytes, which is long enough to be picked at
    /// random for any number of messages. This is the construction of libsodium and Tink.
    XCHACHA20_POLY1305 = algorithm!("xchacha20-poly1305", Nonce::Extended);
}
