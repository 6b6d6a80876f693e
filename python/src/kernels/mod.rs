//! Each algorithm's stored layout, as the jobs for a batch of rows.

mod aead;
mod cipher;
mod cipher_hmac;
mod cobblestone;
mod fernet;
mod hash;
mod kdf;
mod keys;
mod keyset;
mod mac;
mod random;

use combcrypt::ErrorKind;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub use aead::Aead;
pub use cipher::Cipher;
pub use cipher_hmac::CipherHmac;
pub use cobblestone::{Cobblestone, Stream};
pub use fernet::Fernet;
pub use hash::digest;
pub use kdf::{hkdf, hkdf_expand, hkdf_extract, pbkdf2};
pub use keyset::Keyset;
pub use mac::Mac;

use crate::fault::Fault;
use crate::memory;

const TOO_SHORT: Fault = Fault::Layout("the value is too short to be a ciphertext");

/// Finds an algorithm of one of the library's types, or lists those that it has.
macro_rules! find {
    ($algorithm:ty, $name:expr) => {{
        let known = || <$algorithm>::all().map(|algorithm| algorithm.name()).collect();
        <$algorithm>::by_name($name).ok_or_else(|| $crate::kernels::unknown(known()))
    }};
}

use find;

/// The name is not echoed: with arguments in the wrong order, it would be a message.
fn unknown(known: Vec<&str>) -> PyErr {
    PyValueError::new_err(format!("unknown algorithm; the choices are {}", known.join(", ")))
}

/// An error of the library that concerns a whole call.
fn refused(error: combcrypt::Error) -> PyErr {
    match error.kind() {
        ErrorKind::OutOfMemory => memory::exhausted(),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The length of `len` bytes after PKCS#7 padding.
fn padded(len: usize) -> usize {
    len / 16 * 16 + 16
}
