//! Hashes.

use std::ffi::c_char;
use std::ptr;

use combcrypt::hash;

use super::descriptor;
use crate::algorithm::{Algorithm, combcrypt_algorithm_by_name};
use crate::batch;
use crate::span::{Span, Spans, handle};
use crate::status::*;

/// A hash algorithm. It is static, and never freed.
// The pointers are really to a `hash::Algorithm`, which cbindgen does not see.
pub struct combcrypt_hash_algorithm(());

/// Finds a hash, such as "sha256". Any other name gives NULL.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hash_by_name(
    name: *const c_char,
) -> *const combcrypt_hash_algorithm {
    // SAFETY: the caller keeps the header's contract.
    match unsafe { Algorithm::at(combcrypt_algorithm_by_name(name)) } {
        Some(Algorithm::Hash(algorithm)) => ptr::from_ref(algorithm).cast(),
        _ => ptr::null(),
    }
}

/// One message for combcrypt_hash_digest.
#[repr(C)]
pub struct combcrypt_hash_digest_job {
    pub algorithm: *const combcrypt_hash_algorithm,
    pub input: *const u8,
    pub input_len: usize,
    /// Of the algorithm's length.
    pub digest: *mut u8,
    pub digest_len: usize,
    pub status: combcrypt_status,
}

descriptor!(combcrypt_hash_digest_job, algorithm, |it| {
    let spans = Spans::tagging([Span(it.input, it.input_len)], Span(it.digest, it.digest_len));
    let ([input], _, digest) = spans.borrow()?;
    handle(it.algorithm.cast::<hash::Algorithm>())?.digest_job(input, digest)
});

/// Writes the digest of each job's input.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_hash_digest(
    jobs: *mut combcrypt_hash_digest_job,
    count: usize,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, ptr::null()) }
}
