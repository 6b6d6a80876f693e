//! Making and freeing the opaque keys.

use std::ffi::{CStr, c_char};
use std::ptr;

use combcrypt::Error;

use crate::span::Checked;
use crate::status::*;

/// Looks an algorithm up with its front's `by_name`, which knows nothing of `research`.
///
/// # Safety
///
/// `name` is null or a C string.
pub(crate) unsafe fn find<A>(name: *const c_char, by_name: fn(&str) -> Option<A>) -> Checked<A> {
    if name.is_null() {
        return Err(COMBCRYPT_ERROR_NULL);
    }
    // SAFETY: it is not null, so it is a C string.
    let name = unsafe { CStr::from_ptr(name) };
    name.to_str().ok().and_then(by_name).ok_or(COMBCRYPT_ERROR_ALGORITHM)
}

/// Fixes a key's tag length, where 0 stands for the full one.
pub(crate) fn tagged<K>(
    key: Result<K, Error>,
    tag_len: usize,
    with_tag_len: fn(K, usize) -> Result<K, Error>,
) -> Checked<K> {
    key.and_then(|key| if tag_len == 0 { Ok(key) } else { with_tag_len(key, tag_len) })
        .map_err(status_of)
}

/// Stores a new key in `*out`, or null after an error.
///
/// # Safety
///
/// `out` is null or writable.
pub(crate) unsafe fn create<K>(
    out: *mut *mut K,
    make: impl FnOnce() -> Checked<K>,
) -> combcrypt_status {
    if out.is_null() {
        return COMBCRYPT_ERROR_NULL;
    }
    let (key, status) = match contain(make) {
        Ok(key) => (Box::into_raw(Box::new(key)), COMBCRYPT_OK),
        Err(status) => (ptr::null_mut(), status),
    };
    // SAFETY: it is not null, so it is writable.
    unsafe { out.write(key) };
    status
}

/// # Safety
///
/// `key` is null, or came from [`create`] and is not used again.
pub(crate) unsafe fn free<K>(key: *mut K) {
    if !key.is_null() {
        // SAFETY: `create` made it from a box, which the caller gives back.
        drop(unsafe { Box::from_raw(key) });
    }
}
