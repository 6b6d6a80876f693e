//! ChaCha20's block function, on one vector's worth of blocks.
//!
//! A block comes from a grid of four rows: constants, two rows of key, and the counter with the
//! nonce. There are two ways to lay grids out in vectors:
//!
//! - *By words*, each of 16 vectors holds one word of every grid. This does the most work for
//!   each instruction, and makes as many blocks as there are lanes.
//! - *By rows*, each of 4 vectors holds one row of a grid in each four lanes. This makes a quarter
//!   as many blocks in half the time, so it serves short messages and the end of a batch.

use std::cell::Cell;

use super::Key;
use crate::arch::words::CipherWords;
use crate::arch::{Block, Bytes, hint};
use crate::keystreams::Keystream;

pub(super) const CONSTANTS: Block = Block::new(*b"expand 32-byte k");

const DOUBLE_ROUNDS: usize = 10;

/// Consecutive blocks of one keystream. They take the lanes from `lane` up to the next start's.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    pub key: &'a Key,
    /// Four zeros, and then the nonce.
    pub nonce: Block,
    /// The counter of the first block.
    pub counter: u32,
    pub lane: u32,
}

#[inline(always)]
pub(super) fn word(block: &Block, index: usize) -> u32 {
    u32::from_le_bytes(Bytes::from(Block::flatten(std::slice::from_ref(block))).array(4 * index))
}

/// Computes at least the first `blocks` lanes, each into its row. The starts are in the order of
/// their lanes, from lane 0.
#[inline(always)]
pub(super) fn generate<V: CipherWords>(
    token: V::Token,
    starts: &[Start<'_>],
    blocks: usize,
    keystream: &mut Keystream,
) {
    if V::LANES >= 4 && blocks <= V::LANES / 4 {
        by_rows::<V, 1>(token, starts, keystream);
    } else if V::LANES >= 4 && blocks <= V::LANES / 2 {
        by_rows::<V, 2>(token, starts, keystream);
    } else {
        V::store_lanes(by_words(token, starts), &mut keystream.0);
    }
}

/// The quarter round, on `N` independent sets of words that take turns.
#[inline(always)]
fn quarter_rounds<V: CipherWords, const N: usize>(sets: &mut [[V; 4]; N]) {
    unrolled!(half in [0 1] {
        let (bytes, bits) = [(16, 12), (8, 7)][half];
        for [a, b, _, d] in &mut *sets {
            *a = *a + *b;
            *d = (*d ^ *a).rotate_bytes(bytes);
        }
        for [_, b, c, d] in &mut *sets {
            *c = *c + *d;
            *b = (*b ^ *c).rotate_left(bits);
        }
    });
}

/// The last three rows of a start's grids, for every lane, less the lane's number in the counter.
#[inline(always)]
fn splat_words<V: CipherWords>(token: V::Token, start: &Start<'_>) -> [V; 12] {
    let mut words = [V::splat(token, start.counter.wrapping_sub(start.lane)); 12];
    for i in 0..8 {
        words[i] = V::splat(token, word(&start.key[i / 4], i % 4));
    }
    for i in 1..4 {
        words[8 + i] = V::splat(token, word(&start.nonce, i));
    }
    words
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn by_words<V: CipherWords>(token: V::Token, starts: &[Start<'_>]) -> [V; 16] {
    let lanes = V::from_fn(token, |lane| lane as u32);
    let mut words = splat_words::<V>(token, &starts[0]);
    for start in &starts[1..] {
        let (earlier, own) = (lanes.below(V::splat(token, start.lane)), splat_words(token, start));
        for i in 0..12 {
            words[i] = earlier.choose(words[i], own[i]);
        }
    }
    let mut grid = [lanes; 16];
    for i in 0..16 {
        grid[i] = if i < 4 { V::splat(token, word(&CONSTANTS, i)) } else { words[i - 4] };
    }
    grid[12] = grid[12] + lanes;

    let mut x = grid;
    let third = [Cell::new(x[8]), Cell::new(x[9]), Cell::new(x[10]), Cell::new(x[11])];
    for _ in 0..DOUBLE_ROUNDS {
        unrolled!(slant in [0 1] {
            if V::FEW_REGISTERS {
                mix::<V, 2>(&mut x, hint::opaque(&third), 0, slant);
                mix::<V, 2>(&mut x, hint::opaque(&third), 2, slant);
            } else {
                mix::<V, 4>(&mut x, &third, 0, slant);
            }
        });
    }
    for i in 0..16 {
        x[i] = grid[i] + if i / 4 == 2 { third[i % 4].get() } else { x[i] };
    }
    x
}

/// Mixes `N` lines from the `first`: columns if `slant` is 0, and diagonals if it is 1. The third
/// row is apart from the others, so that it can stay in memory where registers are few.
#[inline(always)]
fn mix<V: CipherWords, const N: usize>(
    x: &mut [V; 16],
    third: &[Cell<V>; 4],
    first: usize,
    slant: usize,
) {
    let column = |line: usize, row: usize| (first + line + slant * row) % 4;
    let mut sets = [[x[0]; 4]; N];
    for line in 0..N {
        let c = third[column(line, 2)].get();
        sets[line] = [x[column(line, 0)], x[4 + column(line, 1)], c, x[12 + column(line, 3)]];
    }
    quarter_rounds(&mut sets);
    for line in 0..N {
        let c;
        [x[column(line, 0)], x[4 + column(line, 1)], c, x[12 + column(line, 3)]] = sets[line];
        third[column(line, 2)].set(c);
    }
}

/// Computes `N` quarters of a vector's blocks.
#[cfg_attr(not(debug_assertions), inline(always))]
fn by_rows<V: CipherWords, const N: usize>(
    token: V::Token,
    starts: &[Start<'_>],
    keystream: &mut Keystream,
) {
    let counters = V::splat_block(token, Block::from_le(u32::MAX.into()));
    let mut grids = [[V::splat_block(token, CONSTANTS); 4]; N];
    for start in starts {
        let (key, lane) = (start.key, V::splat(token, start.lane));
        for n in 0..N {
            let blocks = V::from_fn(token, |lane| ((n * V::LANES + lane) / 4) as u32);
            let counter = V::splat(token, start.counter.wrapping_sub(start.lane)) + blocks;
            let last = V::splat_block(token, start.nonce) | counter & counters;
            let own = [V::splat_block(token, key[0]), V::splat_block(token, key[1]), last];
            for row in 1..4 {
                grids[n][row] = blocks.below(lane).choose(grids[n][row], own[row - 1]);
            }
        }
    }

    let mut x = grids;
    for _ in 0..DOUBLE_ROUNDS {
        // Turning the rows makes columns of the diagonals, and back. The second row is the last
        // to be ready, so it is the one that stays.
        unrolled!(turn in [1 3] {
            quarter_rounds(&mut x);
            for [a, _, c, d] in &mut x {
                (*a, *c, *d) = (a.slide(*a, 4 - turn), c.slide(*c, turn), d.slide(*d, 2));
            }
        });
    }
    for n in 0..N {
        for row in 0..4 {
            x[n][row] = x[n][row] + grids[n][row];
        }
        V::store_blocks(x[n], &mut keystream.0[n * V::LANES / 4..]);
    }
}
