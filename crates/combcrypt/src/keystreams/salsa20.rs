//! Salsa20 with 8, 12 or 20 rounds (Bernstein, 2005).
//!
//! Every block depends on its number alone, so a single message fills the lanes with
//! consecutive blocks. The state is the starting grid of the next block, row by row.

use std::cell::Cell;

use super::{BLOCK, Cipher, Keystream, keys, short_nonce};
use crate::arch::words::{CipherWords, Scalar, WordToken, Words};
use crate::arch::{Block, Bytes, hint};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::saved::SavedKeystream;
use crate::error::{Error, require};

/// Where the grid has the low and the high half of the block number.
const LOW: usize = 8;
const HIGH: usize = 9;

/// The lines that a round mixes, each from its cell on the diagonal.
const COLUMNS: [[usize; 4]; 4] = [[0, 4, 8, 12], [5, 9, 13, 1], [10, 14, 2, 6], [15, 3, 7, 11]];
const ROWS: [[usize; 4]; 4] = [[0, 1, 2, 3], [5, 6, 7, 4], [10, 11, 8, 9], [15, 12, 13, 14]];

#[derive(Clone, Copy)]
pub(crate) struct Salsa20 {
    pub rounds: usize,
}

impl Salsa20 {
    pub const KEY: KeySpec = keys::spec(
        32,
        |n| require!(n == 16 || n == 32, KeyLength, "Salsa20 takes a key of 16 or 32 bytes", n),
        3,
        expand,
    );

    /// Moves a stream to the start of the block that holds `position`, and returns how
    /// many bytes are still to skip.
    pub fn seek(saved: &SavedKeystream, position: u128) -> Result<usize, Error> {
        let block = saved.seek_block(position)?;
        saved.state[LOW].set(block as u32);
        saved.state[HIGH].set((block >> 32) as u32);
        Ok(position as usize % BLOCK)
    }

    #[inline(always)]
    fn block<V: CipherWords>(self, grid: &[V; 16]) -> [V; 16] {
        let mut x = *grid;
        let thirds = [Cell::new(x[8]), Cell::new(x[13]), Cell::new(x[2]), Cell::new(x[7])];
        // Much of the first round is the same for every block. Outside the loop, the
        // compiler can do that part once.
        mix(&mut x, &thirds, COLUMNS);
        for _ in 1..self.rounds / 2 {
            mix(&mut x, pinned(&thirds), ROWS);
            mix(&mut x, pinned(&thirds), COLUMNS);
        }
        mix(&mut x, &thirds, ROWS);
        [x[8], x[13], x[2], x[7]] = thirds.map(Cell::into_inner);
        for i in 0..16 {
            x[i] = x[i] + grid[i];
        }
        x
    }
}

/// An expanded key is the two halves of the key, then the grid's diagonal.
fn expand(setup: &mut Setup<'_, '_>) {
    setup.each(|key, blocks| {
        let diagonal = if key.len() == 32 { b"expand 32-byte k" } else { b"expand 16-byte k" };
        let key = Bytes::from(key);
        blocks.copy_from_slice(&[key.block(0), key.last_block(), Block::new(*diagonal)]);
    });
}

/// One round.
///
/// The third cell of a line is in `thirds`, by its column. It has the longest rest
/// between rounds, so where registers are few it is the one to keep in memory.
#[cfg_attr(not(debug_assertions), inline(always))]
fn mix<V: CipherWords>(x: &mut [V; 16], thirds: &[Cell<V>; 4], lines: [[usize; 4]; 4]) {
    // The lines are interleaved, so that the CPU finds independent work close together.
    for [a, b, _, d] in lines {
        x[b] = x[b].xor_rotated(x[a] + x[d], 7);
    }
    for [a, b, c, _] in lines {
        x[c] = thirds[c % 4].get().xor_rotated(x[b] + x[a], 9);
        thirds[c % 4].set(x[c]);
    }
    for [_, b, c, d] in lines {
        x[d] = x[d].xor_rotated(x[c] + x[b], 13);
    }
    for [a, _, c, d] in lines {
        x[a] = x[a].xor_rotated(x[d] + x[c], 18);
    }
}

/// Keeps cells in memory, if registers are few.
#[inline(always)]
fn pinned<V: CipherWords>(cells: &[Cell<V>; 4]) -> &[Cell<V>; 4] {
    if V::FEW_REGISTERS { hint::opaque(cells) } else { cells }
}

/// Adds to each lane's 64-bit block number.
#[inline(always)]
fn advance<V: CipherWords>(grid: &mut [V; 16], blocks: V) {
    grid[LOW] = grid[LOW] + blocks;
    grid[HIGH] = grid[HIGH].wrapping_sub(grid[LOW].below(blocks));
}

impl Cipher for Salsa20 {
    type State<V: CipherWords> = [V; 16];

    #[inline(always)]
    fn check_nonce(self, len: usize) -> Result<(), Error> {
        require!(len == 8, NonceLength, "Salsa20 takes a nonce of 8 bytes", len)
    }

    #[inline(always)]
    fn start<'a, V: CipherWords>(
        self,
        grid: &mut [V; 16],
        key: impl Fn(usize) -> Bytes<'a> + Copy,
        nonce: impl Fn(usize) -> Bytes<'a> + Copy,
    ) {
        let token = grid[0].token();
        let [k0, k1, k2, k3, k4, k5, k6, k7, d0, d1, d2, d3] = V::load_rows(token, key);
        let ([n0, n1], zero) = (short_nonce(token, nonce), V::splat(token, 0));
        *grid = [d0, k0, k1, k2, k3, d1, n0, n1, zero, zero, d2, k4, k5, k6, k7, d3];
    }

    #[inline(always)]
    fn next<V: CipherWords>(self, grid: &mut [V; 16]) -> [V; 16] {
        let block = self.block(grid);
        advance(grid, V::splat(grid[0].token(), 1));
        block
    }

    #[inline(always)]
    fn next_alone<T: WordToken>(
        self,
        token: T,
        grid: &mut [Scalar<u32>; 16],
        keystream: &mut Keystream,
        blocks: usize,
    ) {
        let lanes = T::U32::LANES;
        let mut row = 0;
        // A single block is quicker in scalar code.
        while lanes > 1 && row + 1 < blocks {
            let mut grids = [T::U32::splat(token, 0); 16];
            for i in 0..16 {
                grids[i] = T::U32::splat(token, grid[i].0);
            }
            advance(&mut grids, T::U32::from_fn(token, |lane| lane as u32));
            T::U32::store_lanes(self.block(&grids), &mut keystream.0[row..]);
            let made = lanes.min(blocks - row);
            advance(grid, Scalar(made as u32));
            row += made;
        }
        keystream.fill_by_words(self, grid, row..blocks);
    }

    #[inline(always)]
    fn cost_across(self, blocks: usize) -> usize {
        blocks * 25 * self.rounds
    }

    #[inline(always)]
    fn cost_alone(self, blocks: usize, lanes: usize) -> usize {
        // The lanes are a power of two, and a division would take too long.
        let vectors = (blocks + lanes - 1) >> lanes.trailing_zeros();
        50 + self.cost_across(vectors)
    }
}
