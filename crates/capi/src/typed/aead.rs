//! Authenticated encryption.

use std::ffi::c_char;
use std::ptr;

use super::{descriptor, key_of, new_key};
use crate::algorithm::Algorithm;
use crate::batch;
use crate::key::{Key, combcrypt_key_free};
use crate::span::{Span, Spans};
use crate::status::*;

/// An expanded key for authenticated encryption.
pub struct combcrypt_aead_key(());

/// Makes a key for an algorithm of COMBCRYPT_KIND_AEAD, such as "aes-256-gcm".
///
/// The key writes and accepts only tags of `tag_len` bytes; 0 means the full length.
/// `*out` receives the key, or NULL after an error.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_aead_key_new(
    algorithm: *const c_char,
    key: *const u8,
    key_len: usize,
    tag_len: usize,
    out: *mut *mut combcrypt_aead_key,
) -> combcrypt_status {
    let fits = |algorithm| matches!(algorithm, Algorithm::Aead(_));
    // SAFETY: the caller keeps the header's contract.
    unsafe { new_key(algorithm, fits, [Span(key, key_len), Span::NONE], tag_len, out.cast()) }
}

/// Wipes and frees a key that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_aead_key_free(key: *mut combcrypt_aead_key) {
    // SAFETY: the caller keeps the header's contract.
    unsafe { combcrypt_key_free(key.cast()) }
}

/// One message for combcrypt_aead_seal.
#[repr(C)]
pub struct combcrypt_aead_seal_job {
    pub key: *const combcrypt_aead_key,
    pub nonce: *const u8,
    pub nonce_len: usize,
    /// Associated data: authenticated, but not encrypted.
    pub aad: *const u8,
    pub aad_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    /// Of the length that the key fixes.
    pub tag: *mut u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_aead_seal_job, key, |it| {
    let reads = [Span(it.nonce, it.nonce_len), Span(it.aad, it.aad_len)];
    let (input, output) = (Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce, aad], buffer, tag) =
        Spans::sealing(reads, input, output, Span(it.tag, it.tag_len)).borrow()?;
    key_of!(it, Aead).seal_job(nonce, aad, buffer, tag)
});

/// Encrypts each job's input and writes its tag.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_aead_seal(
    jobs: *mut combcrypt_aead_seal_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}

/// One message for combcrypt_aead_open.
#[repr(C)]
pub struct combcrypt_aead_open_job {
    pub key: *const combcrypt_aead_key,
    pub nonce: *const u8,
    pub nonce_len: usize,
    /// Associated data: authenticated, but not encrypted.
    pub aad: *const u8,
    pub aad_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    /// Of the length that the key fixes.
    pub tag: *const u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_aead_open_job, key, |it| {
    let reads = [Span(it.nonce, it.nonce_len), Span(it.aad, it.aad_len), Span(it.tag, it.tag_len)];
    let spans = Spans::new(reads, Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce, aad, tag], buffer, _) = spans.borrow()?;
    key_of!(it, Aead).open_job(nonce, aad, buffer, tag)
});

/// Checks each job's tag and decrypts its input. A wrong tag zeroes that job's output.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_aead_open(
    jobs: *mut combcrypt_aead_open_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}
