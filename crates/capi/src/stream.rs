//! Messages that arrive in pieces.

use std::alloc::{self, Layout};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use combcrypt::{hash, hazmat, mac};

use crate::batch::{self, Descriptor, NEXT_ROUND, Prepared, Slot};
use crate::config::combcrypt_config;
use crate::key::{Key, combcrypt_key};
use crate::op::*;
use crate::span::{Span, Spans};
use crate::status::*;

/// A message that is hashed, authenticated, encrypted or decrypted in pieces. One call at a time
/// may use it.
pub struct combcrypt_stream {
    key: *const combcrypt_key,
    /// The last round that had a job for it.
    round: u64,
    stream: Stream,
}

enum Stream {
    Hash(hash::Stream),
    Mac(mac::Stream<&'static mac::Key>),
    Cipher(hazmat::Stream<&'static hazmat::Key>),
}

impl Stream {
    fn new(key: &'static Key, op: combcrypt_op, nonce: &[u8]) -> Checked<Self> {
        let stream = match (op, key) {
            (COMBCRYPT_OP_DIGEST, Key::Hash(algorithm)) => {
                unused(nonce.len())?;
                hash::Stream::try_new(algorithm).map(Self::Hash)
            }
            (COMBCRYPT_OP_SIGN | COMBCRYPT_OP_VERIFY, Key::Mac(key)) => {
                unused(nonce.len())?;
                mac::Stream::try_new(key).map(Self::Mac)
            }
            (COMBCRYPT_OP_HAZMAT_ENCRYPT, Key::Cipher(key)) => {
                hazmat::Stream::encrypting(key, nonce).map(Self::Cipher)
            }
            (COMBCRYPT_OP_HAZMAT_DECRYPT, Key::Cipher(key)) => {
                hazmat::Stream::decrypting(key, nonce).map(Self::Cipher)
            }
            _ => return Err(COMBCRYPT_ERROR_UNSUPPORTED),
        };
        stream.map_err(status_of)
    }
}

/// Begins a stream on the heap. `*out` receives it, or NULL after an error.
///
/// `op` is COMBCRYPT_OP_DIGEST, _SIGN or _VERIFY, or with a nonce _HAZMAT_ENCRYPT or
/// _HAZMAT_DECRYPT. The key must outlive the stream, and not be rekeyed meanwhile.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_stream_new(
    op: combcrypt_op,
    key: *const combcrypt_key,
    nonce: *const u8,
    nonce_len: usize,
    out: *mut *mut combcrypt_stream,
) -> combcrypt_status {
    if out.is_null() {
        return COMBCRYPT_ERROR_NULL;
    }
    // SAFETY: the caller keeps the header's contract, and the layout is not empty.
    unsafe {
        let made = contain(|| {
            let stream = Stream::new(Key::at(key)?, op, Span(nonce, nonce_len).read()?)?;
            let place = alloc::alloc(Layout::new::<combcrypt_stream>()).cast::<combcrypt_stream>();
            require(!place.is_null(), COMBCRYPT_ERROR_OUT_OF_MEMORY)?;
            place.write(combcrypt_stream { key, round: 0, stream });
            Ok(place)
        });
        out.write(made.unwrap_or(ptr::null_mut()));
        code(made.map(drop))
    }
}

/// Wipes and frees a stream that no call is using. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_stream_free(stream: *mut combcrypt_stream) {
    if !stream.is_null() {
        // SAFETY: it was allocated with its type's layout, as a box is, and is not used again.
        drop(unsafe { Box::from_raw(stream) });
    }
}

/// One step of a stream, for combcrypt_stream_run. If it fails, the stream stays where it was.
#[repr(C)]
pub struct combcrypt_stream_job {
    /// COMBCRYPT_OP_UPDATE, with `input` and a cipher's `output`. Or _DIGEST, _SIGN or _VERIFY,
    /// with only the `tag` of all pieces so far, after which the stream can go on.
    pub op: combcrypt_op,
    /// Set by the call.
    pub status: combcrypt_status,
    pub stream: *mut combcrypt_stream,
    /// Of any length, but whole blocks for ECB and CBC.
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
    pub tag: *mut u8,
    pub tag_len: usize,
}

/// Advances streams side by side. The jobs of one stream run in their order in the array, which
/// is fastest if it has the first job of every stream, then the second of every stream, and so on.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_stream_run(
    jobs: *mut combcrypt_stream_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, config) }
}

/// A number that no other round has. It shows when a round meets a stream for the second time.
pub(crate) struct Round(u64);

impl Default for Round {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Descriptor for combcrypt_stream_job {
    type Shared = Round;

    fn status(&mut self) -> &mut combcrypt_status {
        &mut self.status
    }

    unsafe fn prepare(&mut self, &Round(round): &Round, slot: Slot<'_>) -> Prepared {
        require(!self.stream.is_null(), COMBCRYPT_ERROR_NULL)?;
        let (input, tag) = (Span(self.input, self.input_len), Span(self.tag, self.tag_len));
        let output = Span(self.output, self.output_len);
        // SAFETY: the caller vouches for the fields. A job borrows only the handle's `stream`,
        // and its `round` shows that no other job of this round has done so.
        unsafe {
            let handle = self.stream;
            require((&raw mut (*handle).round).replace(round) != round, NEXT_ROUND)?;
            Key::at((*handle).key)?;
            let job = match (self.op, &mut (*handle).stream) {
                (COMBCRYPT_OP_UPDATE, Stream::Cipher(stream)) => {
                    unused(tag.1)?;
                    stream.update_job(Spans::new([], input, output).borrow()?.1)
                }
                (COMBCRYPT_OP_UPDATE, Stream::Hash(stream)) => {
                    unused(output.1 | tag.1)?;
                    stream.update_job(input.read()?)
                }
                (COMBCRYPT_OP_UPDATE, Stream::Mac(stream)) => {
                    unused(output.1 | tag.1)?;
                    stream.update_job(input.read()?)
                }
                (COMBCRYPT_OP_DIGEST, Stream::Hash(stream)) => {
                    unused(input.1 | output.1)?;
                    stream.digest_job(Spans::tagging([], tag).borrow()?.2)
                }
                (COMBCRYPT_OP_SIGN, Stream::Mac(stream)) => {
                    unused(input.1 | output.1)?;
                    stream.sign_job(Spans::tagging([], tag).borrow()?.2)
                }
                (COMBCRYPT_OP_VERIFY, Stream::Mac(stream)) => {
                    unused(input.1 | output.1)?;
                    stream.verify_job(tag.read()?)
                }
                _ => return Err(COMBCRYPT_ERROR_UNSUPPORTED),
            };
            slot.fill(job)
        }
    }
}
