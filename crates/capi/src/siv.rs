//! AES-SIV with a list of strings.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use crate::batch::{self, Descriptor, NEXT_ROUND, Prepared, Slot};
use crate::config::combcrypt_config;
use crate::key::{Key, combcrypt_key};
use crate::op::*;
use crate::span::{Span, Spans};
use crate::status::*;

/// One string of associated data.
#[repr(C)]
pub struct combcrypt_string {
    pub bytes: *const u8,
    pub len: usize,
}

/// One message for combcrypt_siv_run.
#[repr(C)]
pub struct combcrypt_siv_job {
    /// COMBCRYPT_OP_SEAL or _OPEN.
    pub op: combcrypt_op,
    /// Set by the call.
    pub status: combcrypt_status,
    /// For "aes-N-siv".
    pub key: *const combcrypt_key,
    /// Up to 126. Empty strings count, and a nonce, if there is one, is the last.
    pub strings: *const combcrypt_string,
    pub string_count: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    /// RFC 5297's V, of 16 bytes, which is stored before the ciphertext.
    pub tag: *mut u8,
    pub tag_len: usize,
}

/// Seals and opens with AES-SIV and a list of strings, as RFC 5297 defines it. combcrypt_run
/// has only `aad` and `nonce` for that list, and leaves out whichever is empty.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_siv_run(
    jobs: *mut combcrypt_siv_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, config) }
}

/// How many strings a round has room for. That is more than any one job may have.
const ROOM: usize = 128;

/// The strings of a round as Rust's slices, whose layout C cannot rely on.
pub(crate) struct Strings {
    slices: UnsafeCell<MaybeUninit<[&'static [u8]; ROOM]>>,
    used: Cell<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { slices: UnsafeCell::new(MaybeUninit::uninit()), used: Cell::new(0) }
    }
}

impl Strings {
    /// Takes in a job's strings, which must lie apart from what it writes.
    ///
    /// # Safety
    ///
    /// The job meets the header's contract, `written` has passed its checks, and the result is
    /// not used after the round.
    unsafe fn add(
        &self,
        job: &combcrypt_siv_job,
        written: [Span; 2],
    ) -> Checked<&'static [&'static [u8]]> {
        let (count, used) = (job.string_count, self.used.get());
        require(count <= ROOM, COMBCRYPT_ERROR_AAD_LENGTH)?;
        require(count == 0 || !job.strings.is_null(), COMBCRYPT_ERROR_NULL)?;
        require(used + count <= ROOM, NEXT_ROUND)?;
        // SAFETY: the caller vouches for the strings. The slices from `used` on are lent to no
        // other job, and have room for them.
        unsafe {
            let start = self.slices.get().cast::<&[u8]>().add(used);
            for index in 0..count {
                let combcrypt_string { bytes, len } = job.strings.add(index).read();
                start.add(index).write(Span(bytes, len).read()?);
                written.into_iter().try_for_each(|span| span.apart_from(Span(bytes, len)))?;
            }
            self.used.set(used + count);
            Ok(std::slice::from_raw_parts(start, count))
        }
    }
}

impl Descriptor for combcrypt_siv_job {
    type Shared = Strings;

    fn status(&mut self) -> &mut combcrypt_status {
        &mut self.status
    }

    unsafe fn prepare(&mut self, strings: &Strings, slot: Slot<'_>) -> Prepared {
        let (input, tag) = (Span(self.input, self.input_len), Span(self.tag, self.tag_len));
        let (output, written) = (Span(self.output, self.output_len), Span(self.output, input.1));
        // SAFETY: the caller vouches for the fields.
        unsafe {
            match (self.op, Key::at(self.key)?) {
                (COMBCRYPT_OP_SEAL, Key::Aead(key)) => {
                    let ([], buffer, room) = Spans::sealing([], input, output, tag).borrow()?;
                    slot.fill(key.seal_strings_job(
                        strings.add(self, [written, tag])?,
                        buffer,
                        room,
                    ))
                }
                (COMBCRYPT_OP_OPEN, Key::Aead(key)) => {
                    let ([tag], buffer, _) = Spans::new([tag], input, output).borrow()?;
                    let strings = strings.add(self, [written, Span::NONE])?;
                    slot.fill(key.open_strings_job(strings, buffer, tag))
                }
                _ => Err(COMBCRYPT_ERROR_UNSUPPORTED),
            }
        }
    }
}
