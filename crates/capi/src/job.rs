//! The call that runs any mix of operations.

use std::cell::Cell;

use combcrypt::mac::Message;

use crate::batch::{self, Descriptor, Prepared, Slot, Slots};
use crate::config::combcrypt_config;
use crate::key::{Key, combcrypt_key};
use crate::op::*;
use crate::segments::{self, combcrypt_segment};
use crate::span::{Borrowed, Span, Spans, check_len};
use crate::status::*;

/// One message for combcrypt_run. Fill the fields that `op` names, and leave the others 0.
#[repr(C)]
pub struct combcrypt_job {
    /// From COMBCRYPT_OP_SEAL to COMBCRYPT_OP_QUIC_MASK.
    pub op: combcrypt_op,
    /// Set by the call.
    pub status: combcrypt_status,
    pub key: *const combcrypt_key,
    /// Also an IV, a first counter block or a tweak.
    pub nonce: *const u8,
    pub nonce_len: usize,
    /// Associated data: authenticated before the message, but not encrypted.
    pub aad: *const u8,
    pub aad_len: usize,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    /// The room at `output`, which may be more than the result needs.
    pub output_len: usize,
    /// Of the length that the key fixes. An operation that checks it does not write to it.
    pub tag: *mut u8,
    pub tag_len: usize,
    /// Authenticated after the message, but not encrypted.
    pub suffix: *const u8,
    pub suffix_len: usize,
    /// The message in parts, in place of `input` and `output`. For sealing and opening with GCM,
    /// CCM, the ChaCha20-Poly1305s and the ciphers with HMAC. The call does not change the array.
    pub segments: *mut combcrypt_segment,
    pub segment_count: usize,
    /// Set by the call: how many bytes of output hold the result, or 0 after an error.
    pub result_len: usize,
}

/// Runs jobs with any mix of operations, algorithms, keys and lengths. They have no order, so
/// none can use what another writes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn combcrypt_run(
    jobs: *mut combcrypt_job,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: the caller keeps the header's contract.
    unsafe { batch::run(jobs, count, config) }
}

/// A MAC's message.
#[inline(always)]
pub(crate) fn message<'a>(prefix: &'a [u8], input: &'a [u8], suffix: &'a [u8]) -> Message<'a> {
    let message = Message::new(input).with_prefix(prefix);
    if suffix.is_empty() { message } else { message.with_suffix(suffix) }
}

/// A MAC's message, from its prefix, body and suffix, and the tag to write.
///
/// # Safety
///
/// As for [`Spans::borrow`].
#[inline(always)]
pub(crate) unsafe fn signed<'a>(
    parts: [Span; 3],
    tag: Span,
) -> Checked<(Message<'a>, &'a mut [u8])> {
    // SAFETY: as the caller vouches.
    unsafe {
        // The usual job has two buffers to check, and not four.
        if parts[0].1 | parts[2].1 == 0 {
            let ([input], _, tag) = Spans::tagging([parts[1]], tag).borrow()?;
            return Ok((Message::new(input), tag));
        }
        let ([prefix, input, suffix], _, tag) = Spans::tagging(parts, tag).borrow()?;
        Ok((message(prefix, input, suffix), tag))
    }
}

/// Declares a method for each buffer, which gives its span.
macro_rules! spans {
    ($($pointer:ident $len:ident),+) => {$(
        #[inline(always)]
        fn $pointer(&self) -> Span {
            Span(self.$pointer, self.$len)
        }
    )+};
}

// Each `unsafe` method asks that the fields meet the header's contract.
impl combcrypt_job {
    spans!(nonce nonce_len, aad aad_len, input input_len, output output_len, tag tag_len, suffix suffix_len);

    /// The buffers of a job that seals or opens, in segments if `CHAINED`.
    #[inline(always)]
    unsafe fn buffers<const CHAINED: bool, const N: usize>(
        &mut self,
        reads: [Span; N],
        tag: Span,
    ) -> Checked<Borrowed<'static, N>> {
        // SAFETY: as the caller vouches.
        let (borrowed, len) = unsafe {
            if CHAINED {
                unused(self.input_len | self.output_len)?;
                segments::borrow(reads, tag, self.segments, self.segment_count)?
            } else {
                (Spans::sealing(reads, self.input(), self.output(), tag).borrow()?, self.input_len)
            }
        };
        self.result_len = len;
        Ok(borrowed)
    }

    #[inline(always)]
    unsafe fn seal_or_open<const CHAINED: bool>(
        &mut self,
        key: &'static Key,
        slot: Slot<'_>,
    ) -> Prepared {
        macro_rules! with_hmac {
            ($key:ident) => {
                if self.op == COMBCRYPT_OP_SEAL {
                    let reads = [self.nonce(), self.aad(), self.suffix()];
                    let ([nonce, aad, suffix], buffer, tag) =
                        self.buffers::<CHAINED, _>(reads, self.tag())?;
                    slot.fill($key.seal_job(nonce, aad, buffer, suffix, tag))
                } else {
                    let reads = [self.nonce(), self.aad(), self.suffix(), self.tag()];
                    let ([nonce, aad, suffix, tag], buffer, _) =
                        self.buffers::<CHAINED, _>(reads, Span::NONE)?;
                    slot.fill($key.open_job(nonce, aad, buffer, suffix, tag))
                }
            };
        }
        // SAFETY: as the caller vouches.
        unsafe {
            match key {
                Key::Aead(key) if self.op == COMBCRYPT_OP_SEAL => {
                    unused(self.suffix_len)?;
                    let ([nonce, aad], buffer, tag) =
                        self.buffers::<CHAINED, _>([self.nonce(), self.aad()], self.tag())?;
                    slot.fill(key.seal_job(nonce, aad, buffer, tag))
                }
                Key::Aead(key) => {
                    unused(self.suffix_len)?;
                    let reads = [self.nonce(), self.aad(), self.tag()];
                    let ([nonce, aad, tag], buffer, _) =
                        self.buffers::<CHAINED, _>(reads, Span::NONE)?;
                    slot.fill(key.open_job(nonce, aad, buffer, tag))
                }
                Key::CbcHmac(key) => with_hmac!(key),
                Key::CtrHmac(key) => with_hmac!(key),
                _ => Err(COMBCRYPT_ERROR_UNSUPPORTED),
            }
        }
    }

    /// Kept apart, so that whole messages do not pay for its registers.
    #[inline(never)]
    unsafe fn chained(&mut self, key: &'static Key, slot: Slot<'_>) -> Prepared {
        let takes_segments = matches!(self.op, COMBCRYPT_OP_SEAL | COMBCRYPT_OP_OPEN);
        require(takes_segments, COMBCRYPT_ERROR_UNSUPPORTED)?;
        // SAFETY: as the caller vouches.
        unsafe { self.seal_or_open::<true>(key, slot) }
    }

    /// Prepares a job without segments.
    #[inline(always)]
    unsafe fn whole(&mut self, key: &'static Key, unpads: &Cell<bool>, slot: Slot<'_>) -> Prepared {
        // SAFETY: the job only hands on its own fields, for which the caller vouches.
        unsafe {
            match (self.op, key) {
                (COMBCRYPT_OP_SEAL | COMBCRYPT_OP_OPEN, _) => self.seal_or_open::<false>(key, slot),
                (COMBCRYPT_OP_SIGN, Key::Mac(key)) => {
                    self.reads_only()?;
                    let (message, tag) =
                        signed([self.aad(), self.input(), self.suffix()], self.tag())?;
                    slot.fill(key.sign_job(message, tag))
                }
                (COMBCRYPT_OP_VERIFY, Key::Mac(key)) => {
                    self.reads_only()?;
                    let message =
                        message(self.aad().read()?, self.input().read()?, self.suffix().read()?);
                    slot.fill(key.verify_job(message, self.tag().read()?))
                }
                (COMBCRYPT_OP_DIGEST, Key::Hash(algorithm)) => {
                    self.reads_only()?;
                    unused(self.aad_len | self.suffix_len)?;
                    let ([input], _, digest) =
                        Spans::tagging([self.input()], self.tag()).borrow()?;
                    slot.fill(algorithm.digest_job(input, digest))
                }
                (COMBCRYPT_OP_HAZMAT_ENCRYPT, Key::Cipher(key)) => {
                    let ([nonce], buffer, _) = self.untagged(self.input_len)?;
                    slot.fill(key.encrypt_job(nonce, buffer))
                }
                (COMBCRYPT_OP_HAZMAT_DECRYPT, Key::Cipher(key)) => {
                    let ([nonce], buffer, _) = self.untagged(self.input_len)?;
                    slot.fill(key.decrypt_job(nonce, buffer))
                }
                (COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED, Key::Cipher(key)) => {
                    let ([nonce], buffer, _) =
                        self.untagged((self.input_len | 15).saturating_add(1))?;
                    slot.fill(key.encrypt_padded_job(nonce, buffer))
                }
                (COMBCRYPT_OP_HAZMAT_DECRYPT_PADDED, Key::Cipher(key)) => {
                    let ([nonce], buffer, _) = self.untagged(self.input_len)?;
                    unpads.set(true);
                    slot.fill(key.decrypt_padded_job(nonce, buffer))
                }
                (COMBCRYPT_OP_QUIC_MASK, Key::Cipher(key)) => {
                    const MASK_LEN: usize = 5;
                    unused(self.aad_len | self.input_len | self.tag_len | self.suffix_len)?;
                    check_len(self.output_len)?;
                    let room = Span(self.output, self.output_len.min(MASK_LEN));
                    let ([sample], _, mask) = Spans::tagging([self.nonce()], room).borrow()?;
                    let mask = mask.try_into().or(Err(COMBCRYPT_ERROR_OUTPUT_LENGTH))?;
                    self.result_len = MASK_LEN;
                    slot.fill(key.quic_mask_job(sample, mask))
                }
                _ => Err(COMBCRYPT_ERROR_UNSUPPORTED),
            }
        }
    }

    /// The buffers of a cipher without a tag, which writes `written` bytes.
    #[inline(always)]
    unsafe fn untagged(&mut self, written: usize) -> Checked<Borrowed<'static, 1>> {
        unused(self.aad_len | self.tag_len | self.suffix_len)?;
        self.result_len = written;
        // SAFETY: as the caller vouches.
        unsafe { Spans::new([self.nonce()], self.input(), self.output()).borrow_writing(written) }
    }

    /// Checks a job that writes no output.
    #[inline(always)]
    fn reads_only(&mut self) -> Checked<()> {
        self.result_len = 0;
        unused(self.nonce_len | self.output_len)
    }
}

impl Descriptor for combcrypt_job {
    /// Whether a job removes padding. Every other length is known beforehand.
    type Shared = Cell<bool>;

    #[inline(always)]
    fn status(&mut self) -> &mut combcrypt_status {
        &mut self.status
    }

    #[inline(always)]
    fn handle(&self) -> Option<*const u8> {
        Some(self.key.cast())
    }

    #[inline(always)]
    unsafe fn prepare(&mut self, unpads: &Cell<bool>, slot: Slot<'_>) -> Prepared {
        // SAFETY: as the caller vouches.
        unsafe {
            let key = Key::at(self.key)?;
            match self.segment_count {
                0 => self.whole(key, unpads, slot),
                _ => self.chained(key, slot),
            }
        }
    }

    /// Neighbours in a burst are mostly alike, so each usual pair of an operation and a kind of
    /// key has a loop of its own, in which the compiler knows both.
    #[inline(always)]
    unsafe fn prepare_usual(all: &mut [Self], unpads: &Cell<bool>, slots: Slots) -> usize {
        macro_rules! loops {
            ($($op:ident: $($kind:ident)+;)+) => {
                match all {
                    // A job without a like neighbour would only pay for the call.
                    [first, second, ..] if first.op == second.op && first.segment_count == 0 => {
                        match (first.op, Key::at(first.key)) {
                            $($(($op, Ok(Key::$kind(_))) => batch::fill_while(all, slots, |it, slot| {
                                require(it.op == $op && it.segment_count == 0, COMBCRYPT_ERROR_UNSUPPORTED)?;
                                match Key::at(it.key)? {
                                    key @ Key::$kind(_) => it.whole(key, unpads, slot),
                                    _ => Err(COMBCRYPT_ERROR_UNSUPPORTED),
                                }
                            }),)+)+
                            _ => 0,
                        }
                    }
                    _ => 0,
                }
            };
        }
        // SAFETY: as the caller vouches.
        unsafe {
            loops! {
                COMBCRYPT_OP_SEAL: Aead CbcHmac CtrHmac;
                COMBCRYPT_OP_OPEN: Aead CbcHmac CtrHmac;
                COMBCRYPT_OP_SIGN: Mac;
                COMBCRYPT_OP_VERIFY: Mac;
                COMBCRYPT_OP_DIGEST: Hash;
                COMBCRYPT_OP_HAZMAT_ENCRYPT: Cipher;
                COMBCRYPT_OP_HAZMAT_DECRYPT: Cipher;
                COMBCRYPT_OP_QUIC_MASK: Cipher;
            }
        }
    }

    fn wants_lengths(unpads: &Cell<bool>) -> bool {
        unpads.get()
    }

    fn conclude(&mut self, result: Checked<usize>) {
        self.status = code(result.map(drop));
        if result.is_err() || self.op == COMBCRYPT_OP_HAZMAT_DECRYPT_PADDED {
            self.result_len = result.unwrap_or(0);
        }
    }
}
