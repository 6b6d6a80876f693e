//! combcrypt as a C library. The comments on public items become `combcrypt.h`.
//!
//! Every `unsafe` function here has one contract, which the top of the header states: each
//! pointer is null or valid for its length, keys are live, and nothing that a job writes is
//! in use elsewhere.

#![deny(clippy::undocumented_unsafe_blocks)]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

pub mod aead;
pub mod cbc_hmac;
pub mod hash;
pub mod hazmat;
pub mod mac;
pub mod status;

mod batch;
mod key;
mod span;

/// The library's version, such as "1.2.3". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
