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
/// A key, stream, algorithm or job array is NULL, or a pointer whose length is not 0.
pub const COMBCRYPT_ERROR_NULL: combcrypt_status = 2;
/// What the job writes overlaps another of its buffers, and not as `output == input`.
pub const COMBCRYPT_ERROR_OVERLAP: combcrypt_status = 3;
/// A length or count exceeds PTRDIFF_MAX bytes, as a negative number does, or a job has more
/// than COMBCRYPT_MAX_SEGMENTS segments.
pub const COMBCRYPT_ERROR_TOO_LONG: combcrypt_status = 4;
/// There is no such algorithm, or it does not belong to this call or key.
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
/// The output cannot hold the result, or a digest or derived key cannot have this length.
pub const COMBCRYPT_ERROR_OUTPUT_LENGTH: combcrypt_status = 12;
/// A bug in the library. Discard the job's output.
pub const COMBCRYPT_ERROR_INTERNAL: combcrypt_status = 13;
/// There is not enough memory for a key or a stream.
pub const COMBCRYPT_ERROR_OUT_OF_MEMORY: combcrypt_status = 14;
/// The algorithm does not offer this operation or take segments, or an op or flag is unknown.
pub const COMBCRYPT_ERROR_UNSUPPORTED: combcrypt_status = 15;
/// The job fills a field that its operation does not use, and would otherwise ignore.
pub const COMBCRYPT_ERROR_UNUSED_FIELD: combcrypt_status = 16;
/// The key has been wiped or moved, or was never made.
pub const COMBCRYPT_ERROR_INVALID_KEY: combcrypt_status = 17;
/// The memory for a key is too small, or not aligned.
pub const COMBCRYPT_ERROR_KEY_MEMORY: combcrypt_status = 18;
/// The padding is wrong. The job's output has been zeroed.
pub const COMBCRYPT_ERROR_PADDING: combcrypt_status = 19;
/// The key derivation does not take this number of iterations.
pub const COMBCRYPT_ERROR_ITERATIONS: combcrypt_status = 20;

pub(crate) type Checked<T> = Result<T, combcrypt_status>;

/// Describes any status in English. The string is static, and never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn combcrypt_status_text(status: combcrypt_status) -> *const c_char {
    let text = match status {
        COMBCRYPT_OK => c"success",
        COMBCRYPT_ERROR_AUTHENTICATION => c"authentication failed",
        COMBCRYPT_ERROR_NULL => c"a required pointer is NULL",
        COMBCRYPT_ERROR_OVERLAP => c"a buffer that the job writes overlaps another of its buffers",
        COMBCRYPT_ERROR_TOO_LONG => c"a length exceeds PTRDIFF_MAX, or there are too many segments",
        COMBCRYPT_ERROR_ALGORITHM => c"no such algorithm for this call or key",
        COMBCRYPT_ERROR_KEY_LENGTH => c"the algorithm does not take a key of this length",
        COMBCRYPT_ERROR_WEAK_KEY => c"the algorithm's standard forbids this key",
        COMBCRYPT_ERROR_NONCE_LENGTH => c"the algorithm does not take a nonce of this length",
        COMBCRYPT_ERROR_TAG_LENGTH => c"the algorithm or key does not take a tag of this length",
        COMBCRYPT_ERROR_MESSAGE_LENGTH => c"the algorithm does not take a message of this length",
        COMBCRYPT_ERROR_AAD_LENGTH => c"the algorithm does not take this much associated data",
        COMBCRYPT_ERROR_OUTPUT_LENGTH => c"the output's length does not fit the result",
        COMBCRYPT_ERROR_INTERNAL => c"internal error in combcrypt",
        COMBCRYPT_ERROR_OUT_OF_MEMORY => c"there is not enough memory",
        COMBCRYPT_ERROR_UNSUPPORTED => c"the algorithm does not offer this op, flag or segments",
        COMBCRYPT_ERROR_UNUSED_FIELD => c"the job fills a field that its operation does not use",
        COMBCRYPT_ERROR_INVALID_KEY => c"the key has been wiped or moved, or was never made",
        COMBCRYPT_ERROR_KEY_MEMORY => c"the memory for the key is too small or not aligned",
        COMBCRYPT_ERROR_PADDING => c"the padding is wrong",
        COMBCRYPT_ERROR_ITERATIONS => c"the algorithm does not take this number of iterations",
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
        ErrorKind::OutOfMemory => COMBCRYPT_ERROR_OUT_OF_MEMORY,
        ErrorKind::Unsupported => COMBCRYPT_ERROR_UNSUPPORTED,
        ErrorKind::Padding => COMBCRYPT_ERROR_PADDING,
        ErrorKind::Iterations => COMBCRYPT_ERROR_ITERATIONS,
        // No argument from C can cause the other kinds.
        _ => COMBCRYPT_ERROR_INTERNAL,
    }
}

/// COMBCRYPT_OK, or the error.
pub(crate) fn code(result: Checked<()>) -> combcrypt_status {
    result.err().unwrap_or(COMBCRYPT_OK)
}

#[inline(always)]
pub(crate) fn require(holds: bool, otherwise: combcrypt_status) -> Checked<()> {
    if !holds {
        cold();
        return Err(otherwise);
    }
    Ok(())
}

/// Requires that the lengths of the fields that a job does not use, ORed together, are 0.
#[inline(always)]
pub(crate) fn unused(lengths: usize) -> Checked<()> {
    require(lengths == 0, COMBCRYPT_ERROR_UNUSED_FIELD)
}

/// Marks the path that calls it as rare.
#[cold]
pub(crate) fn cold() {}

/// Keeps a panic from reaching C.
#[inline]
pub(crate) fn contain<T>(work: impl FnOnce() -> Checked<T>) -> Checked<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(COMBCRYPT_ERROR_INTERNAL))
}
