//! Unstandardised and broken algorithms, for study and measurement. **Do not protect data
//! with them**; use [`aead`](crate::aead) instead.
//!
//! Only parameter sets that have test vectors are offered. Patents were not checked.
//! Timing of the authenticated modes depends on lengths alone. [`RC4`] makes no such promise.
//!
//! The constants here are the modes that keep a message's length, and [`expanding`] has the others.
//! Sizes are in bytes, the default first.
//!
//! | Name | Designers | Key, nonce, tag | A repeated nonce | Known attacks | Outside answers |
//! |---|---|---|---|---|---|
//! | `aes-N-otr`, `aes-N-otr-serial` (v3) | Minematsu | N/8; 12 or 1 to 15; 16 or 4 to 15 | is fatal | none within its claims | the designer's code |
//! | `aes-128-cloc` (v3) | Iwata, Minematsu, Guo, Morioka | 16; 12 or 8; 8 | breaks privacy | none within its claims | the designers' code |
//! | `aes-128-silc` (v3) | the same, and Kobayashi | 16; 12 or 8; 8 | breaks privacy | none within its claims | the designers' code |
//! | `aes-128-jambu` (v2) | Wu, Huang | 16; 8; 8 | breaks privacy | 2^32 queries with a repeated nonce | the designers' code |
//! | `aes-128-poet` (v2) | Abed and others | 16; 16; 16 | shows common prefixes | none on this variant | the designers' code |
//! | `aes-128-cobra` | Andreeva, Luykx, Mennink, Yasuda | 16; 16; 16 | is fatal | **forgeable** | none |
//! | `aes-128-mcoe-g` | Fleischmann, Forler, Lucks | 32; 12; 16 | shows common prefixes | **forgeable** | none |
//!
//! COBRA and McOE-G are partly reconstructed, and no interoperability is claimed for them.
//!
//! ```
//! use combcrypt::{Buffer, aead, research};
//!
//! let key = aead::Key::new(&research::AES_128_CLOC, &[7; 16])?;
//! let (mut packet, mut tag) = (*b"23.5 C", [0; 8]);
//! key.seal(&[1; 12], b"sensor 4", Buffer::in_place(&mut packet), &mut tag)?;
//! key.open(&[1; 12], b"sensor 4", Buffer::in_place(&mut packet), &tag)?;
//! assert_eq!(&packet, b"23.5 C");
//! # Ok::<(), combcrypt::Error>(())
//! ```

pub mod expanding;

use crate::aead::Algorithm;
use crate::batch::key::KeySpec;
use crate::declare::declare_constants;
use crate::drive::across::{Across, across};
use crate::family::Family;
use crate::hazmat::{self, Directions};
use crate::keystreams::rc4;
use crate::modes::research::cloc::{self, Cloc};
use crate::modes::research::cobra::{self, Cobra};
use crate::modes::research::jambu::{self, Jambu};
use crate::modes::research::mcoe_g::{self, McoeG};
use crate::modes::research::otr::{self, Otr};
use crate::modes::research::poet::{self, Poet};
use crate::modes::research::silc::Silc;

/// RC4. **It is broken, and it reads a table at secret indices**: it is here only as a
/// baseline to compare speeds with.
///
/// It takes a key of 1 to 256 bytes and no nonce, so a key may encrypt only one message.
/// No keystream is dropped.
pub static RC4: hazmat::Algorithm = hazmat::Algorithm {
    name: "rc4",
    family: Family::StreamCipher,
    key: rc4::KEY,
    nonce_len: 0,
    nonce_kind: hazmat::NonceKind::Plain,
    block_len: 1,
    whole: Directions::both(rc4::apply),
    padded: Directions::UNPADDED,
    begin: rc4::begin,
    pieces: Directions::both(rc4::apply),
};

const fn mode<Seal: Across, Open: Across>(
    name: &'static str,
    key: KeySpec,
    nonce_len: usize,
) -> Algorithm {
    Algorithm { nonce_len, ..Algorithm::new(name, key, across::<Seal>, across::<Open>) }
}

const fn otr<const SERIAL: bool>(name: &'static str, key_len: usize) -> Algorithm {
    mode::<Otr<false>, Otr<true>>(name, otr::key::<SERIAL>(key_len), 12)
}

declare_constants! {
    /// AES-128-OTR v3, with parallel associated data.
    AES_128_OTR = otr::<false>("aes-128-otr", 16);
    /// Like [`AES_128_OTR`], with a 24-byte key.
    AES_192_OTR = otr::<false>("aes-192-otr", 24);
    /// Like [`AES_128_OTR`], with a 32-byte key.
    AES_256_OTR = otr::<false>("aes-256-otr", 32);
    /// AES-128-OTR v3, with serial associated data.
    AES_128_OTR_SERIAL = otr::<true>("aes-128-otr-serial", 16);
    /// Like [`AES_128_OTR_SERIAL`], with a 24-byte key.
    AES_192_OTR_SERIAL = otr::<true>("aes-192-otr-serial", 24);
    /// Like [`AES_128_OTR_SERIAL`], with a 32-byte key.
    AES_256_OTR_SERIAL = otr::<true>("aes-256-otr-serial", 32);
    /// CLOC v3.
    AES_128_CLOC = mode::<Cloc<false>, Cloc<true>>("aes-128-cloc", cloc::KEY, 12);
    /// SILC v3.
    AES_128_SILC = mode::<Silc<false>, Silc<true>>("aes-128-silc", cloc::KEY, 12);
    /// JAMBU v2.
    AES_128_JAMBU = mode::<Jambu<false>, Jambu<true>>("aes-128-jambu", jambu::KEY, 8);
    /// COBRA. **It is forgeable**, and partly reconstructed.
    AES_128_COBRA = mode::<Cobra<false>, Cobra<true>>("aes-128-cobra", cobra::KEY, 16);
    /// McOE-G. **It is forgeable**, and partly reconstructed.
    AES_128_MCOE_G = mode::<McoeG<false>, McoeG<true>>("aes-128-mcoe-g", mcoe_g::KEY, 12);
    /// POET v2.
    AES_128_POET = mode::<Poet<false>, Poet<true>>("aes-128-poet", poet::KEY, 16);
}

/// The research modes that work through [`aead::Key`](crate::aead::Key).
/// [`Algorithm::by_name`] does not find them, so that a name from outside never selects one
/// by accident.
///
/// ```
/// use combcrypt::{aead, research};
///
/// assert!(research::aeads().any(|algorithm| algorithm.name() == "aes-128-cloc"));
/// assert!(aead::Algorithm::by_name("aes-128-cloc").is_none());
/// ```
pub fn aeads() -> impl Iterator<Item = &'static Algorithm> {
    ALL.iter().copied()
}
