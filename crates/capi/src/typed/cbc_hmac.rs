//! CBC encryption followed by HMAC, as one job.

use std::ffi::c_char;
use std::ptr;

use super::{descriptor, key_of, new_key};
use crate::algorithm::Algorithm;
use crate::batch;
use crate::key::{Key, combcrypt_key_free};
use crate::span::{Span, Spans};
use crate::status::*;

/// The two expanded keys for CBC encryption followed by HMAC.
///
/// The tag covers `aad`, the IV, the ciphertext and `suffix`, but not their lengths, so the
/// protocol must fix those of `aad` and `suffix`.
pub struct combcrypt_hazmat_cbc_hmac_key(());

/// Makes a key for "aes-N-cbc-hmac-sha1", "-sha256", "-sha384" or "-sha512".
///
/// The key writes and accepts only tags of `tag_len` bytes; 0 means the full length.
/// `*out` receives the key, or NULL after an error.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_cbc_hmac_key_new(
    algorithm: *const c_char,
    key: *const u8,
    key_len: usize,
    mac_key: *const u8,
    mac_key_len: usize,
    tag_len: usize,
    out: *mut *mut combcrypt_hazmat_cbc_hmac_key,
) -> combcrypt_status {
    let fits = |algorithm| matches!(algorithm, Algorithm::CbcHmac(_));
    // This call takes an empty `mac_key`, which HMAC pads with zeros like any other.
    let mac_key = if mac_key_len == 0 { Span(&0, 1) } else { Span(mac_key, mac_key_len) };
    // SAFETY: the caller keeps the header's contract.
    unsafe { new_key(algorithm, fits, [Span(key, key_len), mac_key], tag_len, out.cast()) }
}

/// Wipes and frees a key that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_cbc_hmac_key_free(
    key: *mut combcrypt_hazmat_cbc_hmac_key,
) {
    // SAFETY: the caller keeps the header's contract.
    unsafe { combcrypt_key_free(key.cast()) }
}

/// One message of whole blocks for combcrypt_hazmat_cbc_hmac_seal.
#[repr(C)]
pub struct combcrypt_hazmat_cbc_hmac_seal_job {
    pub key: *const combcrypt_hazmat_cbc_hmac_key,
    /// The IV, which must be unpredictable.
    pub nonce: *const u8,
    pub nonce_len: usize,
    /// Authenticated before the IV.
    pub aad: *const u8,
    pub aad_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    /// Authenticated after the ciphertext.
    pub suffix: *const u8,
    pub suffix_len: usize,
    /// Of the length that the key fixes.
    pub tag: *mut u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_hazmat_cbc_hmac_seal_job, key, |it| {
    let reads =
        [Span(it.nonce, it.nonce_len), Span(it.aad, it.aad_len), Span(it.suffix, it.suffix_len)];
    let (input, output) = (Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce, aad, suffix], buffer, tag) =
        Spans::sealing(reads, input, output, Span(it.tag, it.tag_len)).borrow()?;
    key_of!(it, CbcHmac).seal_job(nonce, aad, buffer, suffix, tag)
});

/// Encrypts each job's input and writes its tag.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_cbc_hmac_seal(
    jobs: *mut combcrypt_hazmat_cbc_hmac_seal_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}

/// One message of whole blocks for combcrypt_hazmat_cbc_hmac_open.
#[repr(C)]
pub struct combcrypt_hazmat_cbc_hmac_open_job {
    pub key: *const combcrypt_hazmat_cbc_hmac_key,
    /// The IV, which must be unpredictable.
    pub nonce: *const u8,
    pub nonce_len: usize,
    /// Authenticated before the IV.
    pub aad: *const u8,
    pub aad_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    /// Authenticated after the ciphertext.
    pub suffix: *const u8,
    pub suffix_len: usize,
    /// Of the length that the key fixes.
    pub tag: *const u8,
    pub tag_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_hazmat_cbc_hmac_open_job, key, |it| {
    let reads = [
        Span(it.nonce, it.nonce_len),
        Span(it.aad, it.aad_len),
        Span(it.suffix, it.suffix_len),
        Span(it.tag, it.tag_len),
    ];
    let spans = Spans::new(reads, Span(it.input, it.input_len), Span(it.output, it.output_len));
    let ([nonce, aad, suffix, tag], buffer, _) = spans.borrow()?;
    key_of!(it, CbcHmac).open_job(nonce, aad, buffer, suffix, tag)
});

/// Checks each job's tag and decrypts its input. A wrong tag zeroes that job's output.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hazmat_cbc_hmac_open(
    jobs: *mut combcrypt_hazmat_cbc_hmac_open_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}
