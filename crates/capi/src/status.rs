//! The one result type.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use combcrypt::{Error, ErrorKind};

/// COMBCRYPT_OK, or why a call or job failed. Later versions may add errors.
pub type combcrypt_status = i32;

/// Success.
pub const COMBCRYPT_OK: combcrypt_status = 0;
/// The tag is wrong. The job's output has been zeroed.
pub const COMBCRYPT_ERROR_AUTHENTICATION: combcrypt_status = 1;
/// A key, algorithm or job array is NULL, or a pointer whose length is not 0.
pub const COMBCRYPT_ERROR_NULL: combcrypt_status = 2;
/// What the job writes overlaps another of its buffers, and not as `output == input`.
pub const COMBCRYPT_ERROR_OVERLAP: combcrypt_status = 3;
/// A length or count exceeds PTRDIFF_MAX bytes, as a negative number does.
pub const COMBCRYPT_ERROR_TOO_LONG: combcrypt_status = 4;
/// This kind of key has no algorithm of that name.
pub const COMBCRYPT_ERROR_ALGORITHM: combcrypt_status = 5;
/// The algorithm does not take a key of this length.
pub const COMBCRYPT_ERROR_KEY_LENGTH: combcrypt_status = 6;
/// The key has a form that the algorithm's standard forbids.
pub const COMBCRYPT_ERROR_WEAK_KEY: combcrypt_status = 7;
/// The algorithm does not take a nonce, IV or tweak of this length.
pub const COMBCRYPT_ERROR_NONCE_LENGTH: combcrypt_status = 8;
/// The algorithm, or this key, does not take a tag of this length.
pub const COMBCRYPT_ERROR_TAG_LENGTH: combcrypt_status = 9;
/// The algorithm does not take a message of this length.
pub const COMBCRYPT_ERROR_MESSAGE_LENGTH: combcrypt_status = 10;
/// The algorithm does not take this much associated data.
pub const COMBCRYPT_ERROR_AAD_LENGTH: combcrypt_status = 11;
/// The output is shorter than the input, or a digest's buffer has the wrong length.
pub const COMBCRYPT_ERROR_OUTPUT_LENGTH: combcrypt_status = 12;
/// A bug in the library. Discard the job's output.
pub const COMBCRYPT_ERROR_INTERNAL: combcrypt_status = 13;

/// Describes any status in English. The string is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_status_text(status: combcrypt_status) -> *const c_char {
    let text = match status {
        COMBCRYPT_OK => c"success",
        COMBCRYPT_ERROR_AUTHENTICATION => c"authentication failed",
        COMBCRYPT_ERROR_NULL => c"a required pointer is NULL",
        COMBCRYPT_ERROR_OVERLAP => c"a buffer that the job writes overlaps another of its buffers",
        COMBCRYPT_ERROR_TOO_LONG => c"a length exceeds PTRDIFF_MAX",
        COMBCRYPT_ERROR_ALGORITHM => c"this kind of key has no algorithm of that name",
        COMBCRYPT_ERROR_KEY_LENGTH => c"the algorithm does not take a key of this length",
        COMBCRYPT_ERROR_WEAK_KEY => c"the algorithm's standard forbids this key",
        COMBCRYPT_ERROR_NONCE_LENGTH => c"the algorithm does not take a nonce of this length",
        COMBCRYPT_ERROR_TAG_LENGTH => c"the algorithm or key does not take a tag of this length",
        COMBCRYPT_ERROR_MESSAGE_LENGTH => c"the algorithm does not take a message of this length",
        COMBCRYPT_ERROR_AAD_LENGTH => c"the algorithm does not take this much associated data",
        COMBCRYPT_ERROR_OUTPUT_LENGTH => c"the output's length does not fit the result",
        COMBCRYPT_ERROR_INTERNAL => c"internal error in combcrypt",
        _ => c"unknown status",
    };
    text.as_ptr()
}

pub(crate) fn status_of(error: Error) -> combcrypt_status {
    match error.kind() {
        ErrorKind::Authentication => COMBCRYPT_ERROR_AUTHENTICATION,
        ErrorKind::KeyLength => COMBCRYPT_ERROR_KEY_LENGTH,
        ErrorKind::WeakKey => COMBCRYPT_ERROR_WEAK_KEY,
        ErrorKind::NonceLength => COMBCRYPT_ERROR_NONCE_LENGTH,
        ErrorKind::TagLength => COMBCRYPT_ERROR_TAG_LENGTH,
        ErrorKind::MessageLength => COMBCRYPT_ERROR_MESSAGE_LENGTH,
        ErrorKind::AadLength => COMBCRYPT_ERROR_AAD_LENGTH,
        ErrorKind::OutputLength => COMBCRYPT_ERROR_OUTPUT_LENGTH,
        // The other kinds belong to operations that C does not offer.
        _ => COMBCRYPT_ERROR_INTERNAL,
    }
}

/// Keeps a panic from reaching C.
#[inline]
pub(crate) fn contain<T>(
    work: impl FnOnce() -> Result<T, combcrypt_status>,
) -> Result<T, combcrypt_status> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(COMBCRYPT_ERROR_INTERNAL))
}
