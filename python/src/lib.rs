//! The extension module behind the Python package.
//!
//! Each layer uses only those below it:
//!
//! - `kernels` turns a batch of rows into the library's jobs, in each algorithm's stored layout;
//! - `columns` runs a kernel over whole columns, and builds the result;
//! - `input` reads Python's objects and Arrow's arrays as byte strings;
//! - `types` holds the encoding of values that are not strings;
//! - `fault` and `memory` say why a row, or a whole call, has no result.
//!
//! Public names, defaults and documentation are in `python/combcrypt`.

#![deny(clippy::undocumented_unsafe_blocks)]

mod columns;
mod fault;
mod input;
mod kernels;
mod memory;
mod types;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::columns::{Cancel, Output};
    #[pymodule_export]
    use crate::input::encode;
    #[pymodule_export]
    use crate::kernels::{
        Aead, Cipher, CipherHmac, Cobblestone, Fernet, Keyset, Mac, Stream, digest, hkdf,
        hkdf_expand, hkdf_extract, pbkdf2,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
