//! Keystream on its way from a cipher to the messages.

use std::ops::Range;

use super::{BLOCK, Cipher};
use crate::arch::words::{CipherWords, MAX_LANES, Scalar, Words};
use crate::arch::{Bytes, Output, Span, hint};

/// One block for each lane, or consecutive blocks of one keystream.
#[repr(align(64))]
pub(crate) struct Keystream<const ROWS: usize = MAX_LANES>(pub [[u8; BLOCK]; ROWS]);

impl<const ROWS: usize> Keystream<ROWS> {
    pub const EMPTY: Self = Self([[0; BLOCK]; ROWS]);

    /// All the rows, one after another.
    #[inline(always)]
    pub fn bytes(&self) -> Bytes<'_> {
        self.0.as_flattened().into()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Bytes<'_> {
        self.0[row][..].into()
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> Output<'_> {
        (&mut self.0[row][..]).into()
    }

    /// Fills rows with the next blocks of one keystream, in scalar code.
    #[inline(always)]
    pub fn fill_by_words<C: Cipher>(
        &mut self,
        cipher: C,
        state: &mut C::State<Scalar<u32>>,
        rows: Range<usize>,
    ) {
        for row in rows {
            let row = self.row_mut(row);
            Scalar::store_rows(cipher.next(state), |_| row);
        }
    }
}

impl Span<'_> {
    /// Encrypts all of the span with the start of `keystream`, which must be long enough.
    #[inline(always)]
    pub(super) fn xor<V: CipherWords>(self, token: V::Token, keystream: Bytes<'_>) {
        let (len, step) = (self.input.len(), size_of::<V>());
        let (input, output) = (self.input, self.output.slice(0, len));
        let keystream = keystream.slice(0, len);
        if let Some(last) = len.checked_sub(step) {
            // The last two vectors may overlap the others and each other, so they are read first.
            let before = last.saturating_sub(step);
            let [first, second] =
                [sum::<V>(token, input, keystream, before), sum(token, input, keystream, last)];
            let mut at = 0;
            while len >= 2 * step && at < len - 2 * step {
                let (input, keystream) = (input.slice(at, 2 * step), keystream.slice(at, 2 * step));
                let output = output.slice(at, 2 * step);
                for at in [0, step] {
                    sum::<V>(token, input, keystream, at).store_bytes(output.skip(at));
                }
                // Unrolled further, the loop would have several exits that cannot be predicted.
                at = hint::hide(at + 2 * step);
            }
            first.store_bytes(output.slice(before, step));
            second.store_bytes(output.slice(last, step));
        } else if V::MASKED && len > 16 {
            // Shorter messages often lie side by side, and a masked store would hold up the load
            // of the next one.
            (V::load_masked(token, input) ^ V::load_masked(token, keystream)).store_masked(output);
        } else {
            self.xor_part(0, len, keystream);
        }
    }

    /// Encrypts the whole block from byte `at`.
    #[inline(always)]
    pub(super) fn xor_block<V: CipherWords>(
        self,
        token: V::Token,
        at: usize,
        keystream: Bytes<'_>,
    ) {
        let (input, output) = (self.input.slice(at, BLOCK), self.output.slice(at, BLOCK));
        for part in 0..BLOCK / size_of::<V>() {
            let at = part * size_of::<V>();
            sum::<V>(token, input, keystream, at).store_bytes(output.skip(at));
        }
    }

    /// Encrypts `len` bytes from byte `at`, at most a block.
    #[inline(always)]
    pub(super) fn xor_part(self, at: usize, len: usize, keystream: Bytes<'_>) {
        let (input, output) = (self.input.slice(at, len), self.output.slice(at, len));
        let keystream = keystream.slice(0, len);
        if len < 8 {
            let sum = input.padded_le() ^ keystream.padded_le();
            return output.fill_from(&sum.to_le_bytes());
        }
        // Two words finish the whole 16-byte blocks. They may overlap those and each
        // other, so they are read before anything is written.
        let offsets = [(len / 16 * 16).min(len - 8), len - 8];
        let words =
            [word_sum(input, keystream, offsets[0]), word_sum(input, keystream, offsets[1])];
        for at in [0, 16, 32, 48] {
            if at + 16 > len {
                break;
            }
            output.set_block(at, input.block(at) ^ keystream.block(at));
        }
        output.set_array(offsets[0], words[0]);
        output.set_array(offsets[1], words[1]);
    }
}

/// The XOR of the two words from byte `at`.
#[inline(always)]
fn word_sum(a: Bytes<'_>, b: Bytes<'_>, at: usize) -> [u8; 8] {
    (u64::from_ne_bytes(a.array(at)) ^ u64::from_ne_bytes(b.array(at))).to_ne_bytes()
}

/// The XOR of the two vectors from byte `at`.
#[inline(always)]
fn sum<V: CipherWords>(token: V::Token, a: Bytes<'_>, b: Bytes<'_>, at: usize) -> V {
    let len = size_of::<V>();
    V::load_bytes(token, a.slice(at, len)) ^ V::load_bytes(token, b.slice(at, len))
}
