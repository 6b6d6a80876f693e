//! AES-CBC followed by HMAC as one job, in the layout of IPsec's ESP and of Fernet.
//!
//! The tag is the HMAC of `aad`, the IV, the ciphertext and a `suffix`, one after another.
//! Messages are whole 16-byte blocks, since each format has its own padding.
//!
//! # Security
//!
//! The tag does not cover the lengths of those parts, so it stays valid when bytes move
//! from one into its neighbour. The format must fix the lengths of `aad` and `suffix`;
//! where it does not, use [`aead`](crate::aead). Each IV must be unpredictable, and the
//! two keys independent. Opening decrypts only after the tag has passed.
//!
//! ```
//! use combcrypt::Buffer;
//! use combcrypt::hazmat::cbc_hmac::{AES_128_CBC_HMAC_SHA256, Key};
//!
//! let key = Key::new(&AES_128_CBC_HMAC_SHA256, &[7; 16], &[8; 32])?.with_tag_len(16)?;
//! let (iv, mut packet, mut tag) = ([9; 16], *b"one whole block.", [0; 16]);
//! key.seal(&iv, b"header", Buffer::in_place(&mut packet), &[], &mut tag)?;
//! key.open(&iv, b"header", Buffer::in_place(&mut packet), &[], &tag)?;
//! assert_eq!(&packet, b"one whole block.");
//! # Ok::<(), combcrypt::Error>(())
//! ```

use super::chained::Pairing;
use super::encrypt_then_mac::{Hmac, declare_encrypt_then_mac, open, seal};
use super::{AES_128_CBC, AES_192_CBC, AES_256_CBC};
use crate::declare::declare_constants;
use crate::digests::{Sha1, Sha256, Sha384, Sha512};
use crate::drive::across::Across;
use crate::modes::cbc;

/// Both expanded keys. It can be shared between threads, and wipes itself on drop.
#[derive(Clone)]
pub struct Key {
    algorithm: &'static Algorithm,
    /// The cipher's blocks, and then the HMAC's.
    secret: Secret,
}

declare_encrypt_then_mac!();

/// The operations of AES-128 serve every key size.
const fn cbc_hmac<H: Hmac>(name: &'static str, cipher: &'static super::Algorithm) -> Algorithm {
    Algorithm::new::<H>(
        name,
        cipher,
        |jobs, config| {
            seal::<H>(jobs, config, cbc::Encrypt::check, AES_128_CBC.whole.encrypt, |_| {});
        },
        |jobs, config| {
            open::<H>(jobs, config, cbc::Encrypt::check, AES_128_CBC.whole.decrypt, |_| {});
        },
        |jobs, config| {
            Pairing { cipher: &AES_128_CBC, mac: H::MAC, covers_nonce: true }.run(jobs, config)
        },
    )
}

declare_constants! {
    /// AES-128-CBC, then HMAC-SHA-1. Tags have 10 to 20 bytes.
    AES_128_CBC_HMAC_SHA1 = cbc_hmac::<Sha1>("aes-128-cbc-hmac-sha1", &AES_128_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA1`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA1 = cbc_hmac::<Sha1>("aes-192-cbc-hmac-sha1", &AES_192_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA1`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA1 = cbc_hmac::<Sha1>("aes-256-cbc-hmac-sha1", &AES_256_CBC);
    /// AES-128-CBC, then HMAC-SHA-256. Tags have 10 to 32 bytes.
    AES_128_CBC_HMAC_SHA256 = cbc_hmac::<Sha256>("aes-128-cbc-hmac-sha256", &AES_128_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA256`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA256 = cbc_hmac::<Sha256>("aes-192-cbc-hmac-sha256", &AES_192_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA256`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA256 = cbc_hmac::<Sha256>("aes-256-cbc-hmac-sha256", &AES_256_CBC);
    /// AES-128-CBC, then HMAC-SHA-384. Tags have 10 to 48 bytes.
    AES_128_CBC_HMAC_SHA384 = cbc_hmac::<Sha384>("aes-128-cbc-hmac-sha384", &AES_128_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA384`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA384 = cbc_hmac::<Sha384>("aes-192-cbc-hmac-sha384", &AES_192_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA384`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA384 = cbc_hmac::<Sha384>("aes-256-cbc-hmac-sha384", &AES_256_CBC);
    /// AES-128-CBC, then HMAC-SHA-512. Tags have 10 to 64 bytes.
    AES_128_CBC_HMAC_SHA512 = cbc_hmac::<Sha512>("aes-128-cbc-hmac-sha512", &AES_128_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA512`], with a 24-byte key.
    AES_192_CBC_HMAC_SHA512 = cbc_hmac::<Sha512>("aes-192-cbc-hmac-sha512", &AES_192_CBC);
    /// Like [`AES_128_CBC_HMAC_SHA512`], with a 32-byte key.
    AES_256_CBC_HMAC_SHA512 = cbc_hmac::<Sha512>("aes-256-cbc-hmac-sha512", &AES_256_CBC);
}
