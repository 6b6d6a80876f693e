//! The version of the header, and that of the library.

use std::ffi::c_char;

/// The version of this header. combcrypt_version gives that of the library in use.
pub const COMBCRYPT_VERSION_MAJOR: u32 = 0;
pub const COMBCRYPT_VERSION_MINOR: u32 = 1;
pub const COMBCRYPT_VERSION_PATCH: u32 = 0;

/// The library's version, such as "1.2.3". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
