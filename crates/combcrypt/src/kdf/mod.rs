//! Key derivation: [`Hkdf`] for secrets that are already strong, and [`Pbkdf2`] for passwords.
//!
//! A derivation needs no expanded key. Its job takes the secret as bytes, and fills the whole
//! of its output, whose length is the job's [result](crate::Job::result).
//!
//! # Security
//!
//! HKDF does nothing to slow down guessing, so never give it a password. PBKDF2 does, but it
//! needs almost no memory, and graphics cards run it far more cheaply than a server. Unless a
//! format or a regulation requires it, prefer a memory-hard function such as Argon2id or scrypt.
//! Timing depends on lengths and iteration counts alone. Wiping the output is up to the caller.
//!
//! ```
//! use combcrypt::kdf::{HKDF_SHA256, PBKDF2_SHA256};
//!
//! let (secret, mut sending, mut receiving, mut login) = ([7; 32], [0; 32], [0; 32], [0; 32]);
//! combcrypt::run(&mut [
//!     HKDF_SHA256.derive_job(&secret, b"salt", b"client to server", &mut sending),
//!     HKDF_SHA256.derive_job(&secret, b"salt", b"server to client", &mut receiving),
//!     PBKDF2_SHA256.derive_job(b"password", b"salt", 4096, &mut login),
//! ])?;
//! assert_ne!(sending, receiving);
//! assert_eq!(login[..4], [0xc5, 0xe4, 0x78, 0xd5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hkdf;
mod pbkdf2;

pub use hkdf::*;
pub use pbkdf2::*;

use crate::arch::Span;
use crate::batch::Job;
use crate::batch::job::Operation;
use crate::batch::key::NO_KEY;

/// A job that fills `output` from a secret of any length.
#[inline]
fn job<'a>(operation: Operation, secret: &'a [u8], output: &'a mut [u8]) -> Job<'a> {
    let (len, span) = (output.len(), Span { input: secret.into(), output: output.into() });
    Job::reading(operation, &NO_KEY, span.input).with_span(span).yielding(len)
}
