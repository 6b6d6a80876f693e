//! The extension module behind the Python package.
//!
//! `columns` moves rows between Python and batches, and `kernels` turns a batch into jobs.
//! Public names, defaults and documentation are in `python/combcrypt`.

#![deny(clippy::undocumented_unsafe_blocks)]

mod columns;
mod kernels;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::columns::Output;
    #[pymodule_export]
    use crate::kernels::{Aead, CbcHmac, Cipher, Fernet, Mac, digest};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
