//! Keystream on its way from a cipher to the packets.

use std::ops::Range;

use super::{BLOCK, Cipher};
use crate::arch::words::{CipherWords, MAX_LANES, Scalar, Words};
use crate::arch::{Bytes, Output};
use crate::batch::Job;

/// One block for each lane, or consecutive blocks of one keystream.
#[repr(align(64))]
pub(crate) struct Keystream(pub [[u8; BLOCK]; MAX_LANES]);

impl Keystream {
    pub const EMPTY: Self = Self([[0; BLOCK]; MAX_LANES]);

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

/// What is left to encrypt of a job.
#[derive(Clone, Copy)]
pub(super) struct Packet<'a> {
    pub input: Bytes<'a>,
    pub output: Output<'a>,
}

impl<'a> Packet<'a> {
    pub const EMPTY: Self = Self { input: Bytes::EMPTY, output: Output::EMPTY };

    #[inline(always)]
    pub fn of(job: &Job<'a>) -> Self {
        Self { input: job.input, output: job.output }
    }

    #[inline(always)]
    pub fn blocks(self) -> usize {
        self.input.len().div_ceil(BLOCK)
    }

    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self { input: self.input.skip(count), output: self.output.skip(count) }
    }

    /// Encrypts all of the packet with the start of `keystream`, which must be long enough.
    #[inline(always)]
    pub fn xor<V: CipherWords>(self, token: V::Token, keystream: Bytes<'_>) {
        let len = self.input.len();
        let (this, keystream) =
            (Self { output: self.output.slice(0, len), ..self }, keystream.slice(0, len));
        let whole = len / BLOCK * BLOCK;
        for block in 0..len / BLOCK {
            this.xor_block::<V>(token, block * BLOCK, keystream.skip(block * BLOCK));
        }
        let (rest, keystream) = (this.skip(whole), keystream.skip(whole));
        if rest.input.is_empty() {
            return;
        }
        // Very short packets often lie side by side, and a masked store would hold up the
        // load of the next one.
        if V::MASKED && len > 16 {
            let sum = V::load_masked(token, rest.input) ^ V::load_masked(token, keystream);
            sum.store_masked(rest.output);
        } else {
            rest.xor_part(0, rest.input.len(), keystream);
        }
    }

    /// Encrypts the whole block from byte `at`.
    #[inline(always)]
    pub fn xor_block<V: CipherWords>(self, token: V::Token, at: usize, keystream: Bytes<'_>) {
        let (input, output) = (self.input.slice(at, BLOCK), self.output.slice(at, BLOCK));
        for part in 0..BLOCK / size_of::<V>() {
            let at = part * size_of::<V>();
            let sum =
                V::load_bytes(token, input.skip(at)) ^ V::load_bytes(token, keystream.skip(at));
            sum.store_bytes(output.skip(at));
        }
    }

    /// Encrypts `len` bytes from byte `at`, at most a block.
    #[inline(always)]
    pub fn xor_part(self, at: usize, len: usize, keystream: Bytes<'_>) {
        let (input, output) = (self.input.slice(at, len), self.output.slice(at, len));
        let keystream = keystream.slice(0, len);
        if len < 8 {
            let sum = input.padded_le() ^ keystream.padded_le();
            return output.fill_from(&sum.to_le_bytes());
        }
        let word = |at| {
            let sum = u64::from_ne_bytes(input.array(at)) ^ u64::from_ne_bytes(keystream.array(at));
            sum.to_ne_bytes()
        };
        // Two words finish the whole 16-byte blocks. They may overlap those and each
        // other, so they are read before anything is written.
        let ends = [(len / 16 * 16).min(len - 8), len - 8];
        let words = [word(ends[0]), word(ends[1])];
        for at in [0, 16, 32, 48] {
            if at + 16 > len {
                break;
            }
            output.set_block(at, input.block(at) ^ keystream.block(at));
        }
        output.set_array(ends[0], words[0]);
        output.set_array(ends[1], words[1]);
    }
}
