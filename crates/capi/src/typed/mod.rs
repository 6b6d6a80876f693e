//! The typed calls, which have a struct for each operation and a key type for each kind of
//! algorithm. Each of those keys is really a `combcrypt_key` on the heap.

pub mod aead;
pub mod cbc_hmac;
pub mod hash;
pub mod hazmat;
pub mod mac;

use std::ffi::c_char;
use std::ptr;

use crate::algorithm::{Algorithm, combcrypt_algorithm_by_name};
use crate::key::{combcrypt_key, combcrypt_key_job, combcrypt_key_new};
use crate::span::Span;
use crate::status::*;

/// Implements `Descriptor`, given how to make the job.
macro_rules! descriptor {
    ($type:ty, $handle:ident, |$this:ident| $job:expr) => {
        impl $crate::batch::Descriptor for $type {
            type Shared = ();

            #[inline(always)]
            fn status(&mut self) -> &mut combcrypt_status {
                &mut self.status
            }

            #[inline(always)]
            fn handle(&self) -> Option<*const u8> {
                Some(self.$handle.cast())
            }

            #[inline(always)]
            unsafe fn prepare(
                &mut self,
                _: &(),
                slot: $crate::batch::Slot<'_>,
            ) -> $crate::batch::Prepared {
                let $this = self;
                // SAFETY: the job only hands its own fields to `span.rs` and `key`, and the
                // caller vouches for the header's contract, which is all that they ask.
                slot.fill(unsafe { $job })
            }

            #[inline(always)]
            unsafe fn prepare_usual(
                all: &mut [Self],
                _: &(),
                slots: $crate::batch::Slots,
            ) -> usize {
                // SAFETY: as the caller vouches.
                unsafe { $crate::batch::fill_while(all, slots, |it, slot| it.prepare(&(), slot)) }
            }
        }
    };
}

/// The library's key behind a job's handle.
macro_rules! key_of {
    ($job:ident, $kind:ident) => {
        match Key::on_heap($job.key.cast())? {
            Key::$kind(key) => key,
            _ => return Err(COMBCRYPT_ERROR_ALGORITHM),
        }
    };
}

use {descriptor, key_of};

/// Stores a new key in `*out`, or null after an error.
///
/// # Safety
///
/// The arguments meet the header's contract.
unsafe fn new_key(
    name: *const c_char,
    fits: fn(Algorithm) -> bool,
    [Span(secret, secret_len), Span(mac_secret, mac_secret_len)]: [Span; 2],
    tag_len: usize,
    out: *mut *mut combcrypt_key,
) -> combcrypt_status {
    if out.is_null() {
        return COMBCRYPT_ERROR_NULL;
    }
    // SAFETY: `out` is not null, and the caller vouches for the rest.
    unsafe {
        let algorithm = combcrypt_algorithm_by_name(name);
        let mut job = combcrypt_key_job {
            flags: 0,
            status: COMBCRYPT_OK,
            key: ptr::null_mut(),
            key_size: 0,
            algorithm,
            secret,
            secret_len,
            mac_secret,
            mac_secret_len,
            tag_len,
        };
        let status = match Algorithm::at(algorithm).is_some_and(fits) {
            true => combcrypt_key_new(&mut job, 1, ptr::null()),
            false if name.is_null() => COMBCRYPT_ERROR_NULL,
            false => COMBCRYPT_ERROR_ALGORITHM,
        };
        out.write(job.key);
        status
    }
}
