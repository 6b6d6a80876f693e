//! Ciphers that do not detect tampering.

use std::ffi::c_char;
use std::ptr;

use super::{descriptor, key_of, new_key};
use crate::algorithm::Algorithm;
use crate::batch;
use crate::key::{Key, combcrypt_key_free};
use crate::span::{Span, Spans};
use crate::status::*;

/// An expanded key for a cipher that does not detect tampering.
pub struct combcrypt_hazmat_key(());

/// Makes a key for an algorithm of COMBCRYPT_KIND_CIPHER, such as "aes-256-ctr".
///
/// `*out` receives the key, or NULL after an error.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_key_new(
    algorithm: *const c_char,
    key: *const u8,
    key_len: usize,
    out: *mut *mut combcrypt_hazmat_key,
) -> combcrypt_status {
    let fits = |algorithm| matches!(algorithm, Algorithm::Cipher(_));
    // SAFETY: the caller keeps the header's contract.
    unsafe { new_key(algorithm, fits, [Span(key, key_len), Span::NONE], 0, out.cast()) }
}

/// Wipes and frees a key that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_key_free(key: *mut combcrypt_hazmat_key) {
    // SAFETY: the caller keeps the header's contract.
    unsafe { combcrypt_key_free(key.cast()) }
}

/// One message for combcrypt_hazmat_encrypt.
#[repr(C)]
pub struct combcrypt_hazmat_encrypt_job {
    pub key: *const combcrypt_hazmat_key,
    /// The IV, first counter block or tweak; empty for ECB.
    pub nonce: *const u8,
    pub nonce_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_hazmat_encrypt_job, key, |it| {
    let (input, output) = (Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce], buffer, _) =
        Spans::new([Span(it.nonce, it.nonce_len)], input, output).borrow()?;
    key_of!(it, Cipher).encrypt_job(nonce, buffer)
});

/// Encrypts each job's input. ECB and CBC take whole blocks of 16 bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_encrypt(
    jobs: *mut combcrypt_hazmat_encrypt_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}

/// One message for combcrypt_hazmat_decrypt.
#[repr(C)]
pub struct combcrypt_hazmat_decrypt_job {
    pub key: *const combcrypt_hazmat_key,
    /// The IV, first counter block or tweak; empty for ECB.
    pub nonce: *const u8,
    pub nonce_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_hazmat_decrypt_job, key, |it| {
    let (input, output) = (Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce], buffer, _) =
        Spans::new([Span(it.nonce, it.nonce_len)], input, output).borrow()?;
    key_of!(it, Cipher).decrypt_job(nonce, buffer)
});

/// Decrypts each job's input. ECB and CBC take whole blocks of 16 bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_decrypt(
    jobs: *mut combcrypt_hazmat_decrypt_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}
