//! ChaCha20's block function, on a block in each of many lanes.
//!
//! A block comes from a grid of four rows: constants, two rows of key, and the counter with the
//! nonce. How grids are laid out depends on how many there are:
//!
//! - *By words*, each of 16 vectors holds one word of every grid. This does the most work for
//!   each instruction, and makes as many blocks as a vector has lanes.
//! - *By rows*, each of 4 vectors holds one row of a grid in each four lanes. This makes a quarter
//!   as many blocks in half the time, so it serves short messages and the end of a batch.
//! - *In memory*, up to three sets of 16 vectors are laid out by words, and each quarter round
//!   loads and stores its own. Where registers are few, one set does not fit them anyway, and the
//!   other sets give the CPU work while it waits. On Zen 3 a block then takes a fifth less time.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::Key;
use crate::arch::words::CipherWords;
use crate::arch::{Block, Bytes, Output, hint};
use crate::keystreams::{BLOCK, Keystream};

pub(super) const CONSTANTS: Block = Block::new(*b"expand 32-byte k");

const DOUBLE_ROUNDS: usize = 10;

/// The most blocks that any back end makes at a time.
pub(super) const MOST: usize = 24;

/// Room for them.
pub(super) type Blocks = Keystream<MOST>;

/// How many blocks [`generate`] can make at a time.
#[inline(always)]
pub(super) const fn lanes<V: CipherWords>() -> usize {
    if V::FEW_REGISTERS { 3 * V::LANES } else { V::LANES }
}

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
    keystream: &mut Blocks,
) {
    if V::FEW_REGISTERS && blocks > V::LANES {
        in_memory::<V>(token, starts, blocks.div_ceil(V::LANES).min(3), keystream);
    } else if V::LANES >= 4 && blocks <= V::LANES / 4 {
        by_rows::<V, 1>(token, starts, keystream);
    } else if V::LANES >= 4 && blocks <= V::LANES / 2 {
        by_rows::<V, 2>(token, starts, keystream);
    } else {
        V::store_lanes(by_words(token, starts), &mut keystream.0);
    }
}

/// The quarter round, on `N` independent lines, interleaved.
#[inline(always)]
fn quarter_rounds<V: CipherWords, const N: usize>(lines: &mut [[V; 4]; N]) {
    unrolled!(half in [0 1] {
        let (bytes, bits) = [(16, 12), (8, 7)][half];
        for [a, b, _, _] in &mut *lines {
            *a = *a + *b;
        }
        for [a, _, _, d] in &mut *lines {
            *d = (*d ^ *a).rotate_bytes(bytes);
        }
        for [_, _, c, d] in &mut *lines {
            *c = *c + *d;
        }
        for [_, b, c, _] in &mut *lines {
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

/// The grids of the lanes from `first`, by words. The first start must have that lane, or else the
/// one before. This moves `starts` on to the one that has the last lane.
#[inline(always)]
fn grid<V: CipherWords>(token: V::Token, starts: &mut &[Start<'_>], first: usize) -> [V; 16] {
    if starts.get(1).is_some_and(|next| next.lane as usize == first) {
        *starts = &starts[1..];
    }
    let lanes = V::from_fn(token, |lane| lane as u32) + V::splat(token, first as u32);
    let mut words = splat_words::<V>(token, &starts[0]);
    while let Some(start) = starts.get(1)
        && (start.lane as usize) < first + V::LANES
    {
        let (earlier, own) = (lanes.below(V::splat(token, start.lane)), splat_words(token, start));
        for i in 0..12 {
            words[i] = earlier.choose(words[i], own[i]);
        }
        *starts = &starts[1..];
    }
    let mut grid = [lanes; 16];
    for i in 0..16 {
        grid[i] = if i < 4 { V::splat(token, word(&CONSTANTS, i)) } else { words[i - 4] };
    }
    grid[12] = grid[12] + lanes;
    grid
}

/// Which word of the grid a line has in a row. The lines are columns if `slant` is 0, and diagonals
/// if it is 1.
#[inline(always)]
fn place(line: usize, slant: usize, row: usize) -> usize {
    4 * row + (line + slant * row) % 4
}

/// Computes two or three `sets` of vectors. Each lies where its blocks will be.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_memory<V: CipherWords>(
    token: V::Token,
    starts: &[Start<'_>],
    sets: usize,
    keystream: &mut Blocks,
) {
    hint::escape(keystream);
    let (size, mut later) = (size_of::<V>(), starts);
    let memory = Output::from(keystream.0.as_flattened_mut());
    // The grids of a single start cost less to make again than to keep.
    let mut kept = ArrayVec::<_, 3>::new();
    for set in 0..sets {
        let grid = grid::<V>(token, &mut later, set * V::LANES);
        let to = memory.slice(set * V::LANES * BLOCK, 16 * size);
        for i in 0..16 {
            grid[i].store_bytes(to.skip(i * size));
        }
        if starts.len() > 1 {
            kept.push(grid);
        }
    }
    for _ in 0..DOUBLE_ROUNDS {
        if sets == 3 {
            double_round::<V, 3>(token, memory);
        } else {
            double_round::<V, 2>(token, memory);
        }
    }
    for set in 0..sets {
        let mut x = match starts {
            [_] => grid::<V>(token, &mut &*starts, set * V::LANES),
            _ => kept[set],
        };
        let rows = &mut keystream.0[set * V::LANES..][..V::LANES];
        for i in 0..16 {
            x[i] = x[i] + V::load_bytes(token, Bytes::from(rows.as_flattened()).skip(i * size));
        }
        V::store_lanes(x, rows);
    }
}

/// Mixes the lines of `N` sets, `N` at a time. They go set by set, so that a word has long been
/// stored when the next round needs it.
#[inline(always)]
fn double_round<V: CipherWords, const N: usize>(token: V::Token, memory: Output<'_>) {
    unrolled!(step in 0..8 {
        let word = |n: usize, row: usize| {
            let line = step % 4 * N + n;
            memory.skip((line / 4 * 16 + place(line % 4, step / 4, row)) * size_of::<V>())
        };
        hint::forget_memory();
        let mut lines = [[V::splat(token, 0); 4]; N];
        for n in 0..N {
            for row in 0..4 {
                lines[n][row] = V::load_bytes(token, word(n, row).as_bytes());
            }
        }
        quarter_rounds(&mut lines);
        for n in 0..N {
            for row in 0..4 {
                lines[n][row].store_bytes(word(n, row));
            }
        }
    });
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn by_words<V: CipherWords>(token: V::Token, mut starts: &[Start<'_>]) -> [V; 16] {
    let grid = grid::<V>(token, &mut starts, 0);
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

/// Mixes `N` lines from the `first`. The third row is apart from the others, so that it can stay in
/// memory where registers are few.
#[inline(always)]
fn mix<V: CipherWords, const N: usize>(
    x: &mut [V; 16],
    third: &[Cell<V>; 4],
    first: usize,
    slant: usize,
) {
    let at = |n: usize, row: usize| place(first + n, slant, row);
    let mut lines = [[x[0]; 4]; N];
    for n in 0..N {
        lines[n] = [x[at(n, 0)], x[at(n, 1)], third[at(n, 2) % 4].get(), x[at(n, 3)]];
    }
    quarter_rounds(&mut lines);
    for n in 0..N {
        let c;
        [x[at(n, 0)], x[at(n, 1)], c, x[at(n, 3)]] = lines[n];
        third[at(n, 2) % 4].set(c);
    }
}

/// Computes `N` quarters of a vector's blocks.
#[cfg_attr(not(debug_assertions), inline(always))]
fn by_rows<V: CipherWords, const N: usize>(
    token: V::Token,
    starts: &[Start<'_>],
    keystream: &mut Blocks,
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
        // Sliding the rows makes columns of the diagonals, and back. The second row is the last
        // to be ready, so it is the one that stays.
        unrolled!(count in [1 3] {
            quarter_rounds(&mut x);
            for [a, _, c, d] in &mut x {
                (*a, *c, *d) = (a.slide(*a, 4 - count), c.slide(*c, count), d.slide(*d, 2));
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
