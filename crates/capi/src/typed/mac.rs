//! Message authentication codes.

use std::ffi::c_char;
use std::ptr;

use super::{descriptor, key_of, new_key};
use crate::algorithm::Algorithm;
use crate::batch;
use crate::job::{message, signed};
use crate::key::{Key, combcrypt_key_free};
use crate::span::Span;
use crate::status::*;

/// An expanded key for a message authentication code.
pub struct combcrypt_mac_key(());

/// Makes a key for an algorithm of COMBCRYPT_KIND_MAC, such as "hmac-sha256".
///
/// The key writes and accepts only tags of `tag_len` bytes; 0 means the full length.
/// `*out` receives the key, or NULL after an error.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_mac_key_new(
    algorithm: *const c_char,
    key: *const u8,
    key_len: usize,
    tag_len: usize,
    out: *mut *mut combcrypt_mac_key,
) -> combcrypt_status {
    let fits = |algorithm| matches!(algorithm, Algorithm::Mac(_));
    // This call takes an empty key, which HMAC pads with zeros like any other.
    let key = if key_len == 0 { Span(&0, 1) } else { Span(key, key_len) };
    // SAFETY: the caller keeps the header's contract.
    unsafe { new_key(algorithm, fits, [key, Span::NONE], tag_len, out.cast()) }
}

/// Wipes and frees a key that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_mac_key_free(key: *mut combcrypt_mac_key) {
    // SAFETY: the caller keeps the header's contract.
    unsafe { combcrypt_key_free(key.cast()) }
}

/// One message for combcrypt_mac_sign.
#[repr(C)]
pub struct combcrypt_mac_sign_job {
    pub key: *const combcrypt_mac_key,
    /// Authenticated before the input; usually empty.
    pub prefix: *const u8,
    pub prefix_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    /// Authenticated after the input; usually empty.
    pub suffix: *const u8,
    pub suffix_len: usize,
    /// Of the length that the key fixes.
    pub tag: *mut u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_mac_sign_job, key, |it| {
    let (prefix, suffix) = (Span(it.prefix, it.prefix_len), Span(it.suffix, it.suffix_len));
    let (message, tag) =
        signed([prefix, Span(it.input, it.input_len), suffix], Span(it.tag, it.tag_len))?;
    key_of!(it, Mac).sign_job(message, tag)
});

/// Writes each job's tag.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_mac_sign(
    jobs: *mut combcrypt_mac_sign_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}

/// One message for combcrypt_mac_verify.
#[repr(C)]
pub struct combcrypt_mac_verify_job {
    pub key: *const combcrypt_mac_key,
    /// Authenticated before the input; usually empty.
    pub prefix: *const u8,
    pub prefix_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    /// Authenticated after the input; usually empty.
    pub suffix: *const u8,
    pub suffix_len: usize,
    /// Of the length that the key fixes.
    pub tag: *const u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_mac_verify_job, key, |it| {
    let (prefix, suffix) =
        (Span(it.prefix, it.prefix_len).read()?, Span(it.suffix, it.suffix_len).read()?);
    let message = message(prefix, Span(it.input, it.input_len).read()?, suffix);
    key_of!(it, Mac).verify_job(message, Span(it.tag, it.tag_len).read()?)
});

/// Checks each job's tag in constant time.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_mac_verify(
    jobs: *mut combcrypt_mac_verify_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}
