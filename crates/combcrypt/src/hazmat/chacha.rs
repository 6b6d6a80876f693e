//! ChaCha20 without a tag.

use super::{Algorithm, Directions, NonceKind};
use crate::declare::declare_constants;
use crate::family::Family;
use crate::keystreams::chacha20;

declare_constants! {
    /// ChaCha20 (RFC 8439), with a key of 32 bytes. The nonce has 16, as in OpenSSL and QUIC: the
    /// first block's counter as a little-endian 32-bit number, and then the RFC's nonce.
    ///
    /// Never use the last 12 bytes twice with one key, unless the counters of the two messages
    /// stay apart. A message or piece that would take the counter past 2^32 - 1 is refused, so
    /// start the counter at 0 or 1, and do not pick it at random.
    CHACHA20 = Algorithm {
        name: "chacha20",
        family: Family::StreamCipher,
        key: chacha20::KEY,
        nonce_len: 16,
        nonce_kind: NonceKind::AfterCounter(4),
        block_len: 1,
        whole: Directions::both(chacha20::apply),
        padded: Directions::UNPADDED,
        begin: chacha20::begin,
        pieces: Directions::both(chacha20::apply),
    };
}
