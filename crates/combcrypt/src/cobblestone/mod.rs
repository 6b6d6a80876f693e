//! Cobblestone, the chunked encryption of <https://c2sp.org/chunked-encryption>. Start here to
//! protect files, or other messages that need not fit in memory.
//!
//! Each message gets an AES-GCM key and a base nonce of its own, which HKDF-Expand derives from
//! the [`Key`], a salt and a context. The message is cut into chunks of [`CHUNK_LEN`] bytes and
//! a last one that is shorter, perhaps empty. Each chunk is sealed under its number, so none can
//! be changed, moved, dropped or added. The sealed form is
//!
//! ```text
//! salt (24 bytes) | commitment (32) | chunk 0, tag (16) | chunk 1, tag | ... | last chunk, tag
//! ```
//!
//! [`Key::seal`] and [`Key::open`] take a whole message. A [`Stream`] takes one in pieces.
//! [`Key::streams`] derives the keys of many messages side by side, and [`run`] takes pieces of
//! all of them as one batch.
//!
//! # Security
//!
//! The key must be random bytes, never a password. **A salt must never repeat under one key**,
//! so draw each from the system's random source. The context is not stored, and must be given
//! again to open the message. The message's length is not hidden. Timing depends on lengths
//! alone.
//!
//! ```
//! use combcrypt::cobblestone::Key;
//!
//! # let (random_key, random_salt) = ([7; 16], [1; 24]);
//! let key = Key::new(&random_key)?;
//! let sealed = key.seal(&random_salt, b"invoices", b"pay 100")?;
//! assert_eq!(key.open(b"invoices", &sealed)?, b"pay 100");
//! assert!(key.open(b"invoices", &sealed[..sealed.len() - 1]).is_err());
//! # Ok::<(), combcrypt::Error>(())
//! ```

mod key;
mod stream;

pub use key::{Key, Start};
pub use stream::{Piece, Stream, run};

/// The length of a salt in bytes.
pub const SALT_LEN: usize = 24;
/// The bytes before the first chunk: the salt, and a commitment to the key and the context.
pub const HEADER_LEN: usize = 56;
/// The bytes of message in each chunk but the last.
pub const CHUNK_LEN: usize = 16 << 10;

const TAG_LEN: usize = 16;
const NONCE_LEN: usize = 12;

/// The length of a message of `len` bytes once it is sealed, with the header.
///
/// ```
/// use combcrypt::cobblestone::{CHUNK_LEN, HEADER_LEN, sealed_len};
///
/// assert_eq!(sealed_len(100), HEADER_LEN + 100 + 16);
/// // A full chunk is never the last, so an empty one follows it, with a tag of its own.
/// assert_eq!(sealed_len(CHUNK_LEN), HEADER_LEN + CHUNK_LEN + 2 * 16);
/// ```
pub fn sealed_len(len: usize) -> usize {
    len.saturating_add(HEADER_LEN + (len / CHUNK_LEN + 1) * TAG_LEN)
}
