//! Loads and stores that stop where a message does, for back ends without masked ones.
//!
//! They touch nothing outside the message, and for messages of a block or more they have
//! no branch on the length, which no predictor could guess.

use super::{Block, Blocks, Bytes, Output, Register};

/// Sixteen bytes at `len` move `len` bytes up to the end of a block, and at `32 - len`
/// down from its end.
static SHIFTS: [u8; 48] = {
    let (mut table, mut i) = ([0x80; 48], 0);
    while i < 16 {
        table[16 + i] = i as u8;
        i += 1;
    }
    table
};

/// The shuffle that moves the last `len` bytes of a block to its start, and zeroes the rest.
#[inline(always)]
pub(crate) fn shift_down(len: usize) -> Block {
    Bytes::from(&SHIFTS[16..]).block(16 - len)
}

#[inline(always)]
fn shuffle<R: Register>(token: R::Token, block: Block, control: Block) -> Block {
    R::splat(token, block).shuffle(R::splat(token, control)).block(0)
}

/// For each length, a window of 16 bytes at `16 - at` is the shuffle that takes a string from
/// the form that [`place`] loads it in to byte `at`.
static PLACES: [[u8; 32]; 17] = {
    let (mut table, mut len) = ([[0x80; 32]; 17], 0);
    while len <= 16 {
        let mut i = 0;
        while i < len {
            table[len][16 + i] = if i < 8 { i } else { 16 - len + i } as u8;
            i += 1;
        }
        len += 1;
    }
    table
};

/// A block with the start of `bytes` from byte `at`, at most 16, and zeros around it. This
/// spares short nonces and headers the shifts of 128-bit numbers.
#[inline(always)]
pub(crate) fn place<R: Register>(token: R::Token, bytes: Bytes<'_>, at: usize) -> Block {
    let bytes = bytes.take(16);
    let ends = match bytes.len().checked_sub(8) {
        Some(last) => Block::from_halves(bytes.array(0), bytes.array(last)),
        None => Block::from_le(bytes.padded_le()),
    };
    shuffle::<R>(token, ends, Bytes::from(&PLACES[bytes.len()][..]).block(16 - at))
}

/// See [`Register::store_end`].
#[inline(always)]
pub(super) fn store_end<R: Register>(
    token: R::Token,
    output: Output<'_>,
    len: usize,
    block: &Block,
) {
    let start = output.len() - len;
    match start.checked_sub(16) {
        // A whole block is stored, and what it overwrote is put back.
        Some(before) => {
            let kept = output.as_bytes().block(before);
            output.set_block(
                before + len,
                shuffle::<R>(token, *block, Bytes::from(&SHIFTS[..32]).block(len)),
            );
            output.set_block(before, kept);
        }
        None => output.skip(start).fill_from(Block::flatten(std::slice::from_ref(block))),
    }
}

impl<R: Register, const N: usize> Blocks<R, N> {
    /// Like [`load`](Self::load) when fewer bytes are left, and for a message that is not
    /// empty. Lanes past the end are meaningless. Without `ragged`, so is a partial block.
    #[inline(always)]
    pub fn load_rest(token: R::Token, bytes: Bytes<'_>, at: usize, ragged: bool) -> Self {
        Self::load_rest_with(token, bytes, at, Self::load_tail(token, bytes, ragged))
    }

    /// What [`load_rest_with`](Self::load_rest_with) needs. This load overlaps the block
    /// before, so it is best done before that block is stored.
    #[inline(always)]
    pub fn load_tail(token: R::Token, bytes: Bytes<'_>, ragged: bool) -> Block {
        if R::MASKED || !ragged {
            return Block::ZERO;
        }
        shuffle::<R>(token, bytes.last_block(), shift_down(bytes.len() % 16))
    }

    #[inline(always)]
    pub fn load_rest_with(token: R::Token, bytes: Bytes<'_>, at: usize, tail: Block) -> Self {
        let rest = bytes.skip(at);
        let mut all = Self::splat(token, Block::ZERO);
        if const { R::MASKED } {
            unroll!(n < N => {
                all.0[n] = R::load_masked(token, rest.skip(16 * R::BLOCKS * n));
            });
            return all;
        }
        Self::from_fn(token, |lane| {
            let within = 16 * (lane + 1) <= rest.len();
            let from = std::hint::select_unpredictable(
                within,
                rest.as_ptr().wrapping_add(16 * lane).cast(),
                &raw const tail,
            );
            // SAFETY: the pointer is to a block within `rest`, or to `tail`.
            unsafe { from.read_unaligned() }
        })
    }

    /// Like [`store`](Self::store) when fewer bytes are left. Without `ragged`, they must
    /// be whole blocks.
    #[inline(always)]
    pub fn store_rest(self, output: Output<'_>, at: usize, ragged: bool) {
        let rest = output.skip(at);
        if const { R::MASKED } {
            unroll!(n < N => {
                self.0[n].store_masked(rest.skip(16 * R::BLOCKS * n));
            });
            return;
        }
        // Of the lanes that do not fit, the first is stored last, and is the tail.
        let (all, mut tail) = (self.pin(), Block::ZERO);
        for lane in (0..Self::LANES).rev() {
            let within = 16 * (lane + 1) <= rest.len();
            let to = std::hint::select_unpredictable(
                within,
                rest.as_ptr().wrapping_add(16 * lane).cast(),
                &raw mut tail,
            );
            // SAFETY: the pointer is to a block of cells within `rest`, or to `tail`.
            unsafe { to.write_unaligned(all.0[lane / R::BLOCKS].block(lane % R::BLOCKS)) }
        }
        if ragged {
            R::store_end(self.token(), output, output.len() % 16, &tail);
        }
    }
}
