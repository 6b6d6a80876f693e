//! Each algorithm's stored layout, as the jobs for a batch of rows.

mod aead;
mod cbc_hmac;
mod cipher;
mod fernet;
mod hash;
mod keys;
mod mac;
mod random;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub use aead::Aead;
pub use cbc_hmac::CbcHmac;
pub use cipher::Cipher;
pub use fernet::Fernet;
pub use hash::digest;
pub use mac::Mac;

use crate::columns::Fault;

const TOO_SHORT: Fault = Fault::Layout("the value is too short to be a ciphertext");

/// Finds an algorithm of one of the library's fronts, or lists those that it has.
macro_rules! find {
    ($front:path, $name:expr) => {{
        use $front as front;
        let known = || front::Algorithm::all().map(|algorithm| algorithm.name()).collect();
        front::Algorithm::by_name($name).ok_or_else(|| $crate::kernels::unknown(known()))
    }};
}

use find;

/// The name is not echoed: with arguments in the wrong order, it would be a message.
fn unknown(known: Vec<&str>) -> PyErr {
    PyValueError::new_err(format!("unknown algorithm; the choices are {}", known.join(", ")))
}

/// The length of `len` bytes after PKCS#7 padding.
fn padded(len: usize) -> usize {
    len / 16 * 16 + 16
}
