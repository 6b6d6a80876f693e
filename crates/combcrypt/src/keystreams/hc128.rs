//! HC-128 (Wu, 2008).
//!
//! **It reads its tables at secret indices, so it is not constant time.**
//!
//! The state is the tables P and Q, and the index of the next entry to visit. All lanes
//! visit the same entry, so only the two look-ups in the other table need a gather.

use std::cell::Cell;

use super::{Cipher, keys};
use crate::arch::Bytes;
use crate::arch::words::{CipherWords, Scalar, WordToken, Words};
use crate::batch::key::KeySpec;
use crate::error::{Error, require};

/// The entries of one table.
const TABLE: usize = 512;
const NEXT: usize = 2 * TABLE;

#[derive(Clone, Copy)]
pub(crate) struct Hc128;

impl Hc128 {
    /// All of the set-up depends on the nonce, so the key stays as it is.
    pub const KEY: KeySpec = keys::spec(
        16,
        |n| require!(n == 16, KeyLength, "HC-128 takes a key of 16 bytes", n),
        1,
        keys::copy,
    );
}

/// Sixteen consecutive entries.
type Row<V> = [Cell<V>; 16];

#[inline(always)]
fn rows<V>(entries: &mut [V]) -> &[Row<V>] {
    Cell::from_mut(entries).as_slice_of_cells().as_chunks().0
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn f1<V: CipherWords>(x: V) -> V {
    x.rotate_right(7).xor3(x.rotate_right(18), x.shr(3))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn f2<V: CipherWords>(x: V) -> V {
    x.rotate_right(17).xor3(x.rotate_right(19), x.shr(10))
}

/// Fills both tables with words 256 to 1279 of the sequence W.
#[inline(always)]
fn fill<V: CipherWords>(tables: &mut [V], key: [V; 4], nonce: [V; 4]) {
    let (rows, token) = (rows(&mut tables[..2 * TABLE]), key[0].token());
    // The first 256 words pass through the end of Q, which is written again later.
    let row = |index: usize| &rows[(index + 48) % 64];
    for i in 0..16 {
        row(0)[i].set(if i < 8 { key[i % 4] } else { nonce[i % 4] });
    }
    let (mut latest, mut index) = ([nonce[2], nonce[3]], V::splat(token, 16));
    for at in 1..80 {
        let both = [row(at - 1), row(at)];
        unrolled!(i in 0..16 {
            let older = index + back(both, i, 16) + f1(back(both, i, 15)) + back(both, i, 7);
            latest[i % 2] = older + f2(latest[i % 2]);
            both[1][i].set(latest[i % 2]);
            index = index + V::splat(token, 1);
        });
    }
}

/// Like [`fill`] for one keystream, four steps at a time in the first four lanes.
#[inline(always)]
fn fill_by_fours<V: CipherWords>(tables: &mut [Scalar<u32>], key: V, nonce: V) {
    let (fours, token) = (tables[..2 * TABLE].as_chunks_mut::<4>().0, key.token());
    let (zero, mut index) = (V::splat(token, 0), V::from_fn(token, |lane| 16 + lane as u32));
    let [mut a, mut b, mut c, mut d] = [key, key, nonce, nonce];
    for at in 4..320 {
        // The last two words depend on the first two, and `f2` leaves zeros alone.
        let early = index + a + f1(a.slide(b, 1)) + c.slide(d, 1) + f2(d.slide(zero, 2));
        [a, b, c, d] = [b, c, d, early + f2(zero.slide(early, 2))];
        let words = d.to_array();
        fours[(at + 192) % 256] = [words[0], words[1], words[2], words[3]].map(Scalar);
        index = index + V::splat(token, 4);
    }
}

/// The rest of the set-up, once the tables are filled.
#[inline(always)]
fn stir<V: CipherWords>(state: &mut [V]) {
    for row in 0..2 * TABLE / 16 {
        visit(state, 16 * row, Phase::Setup);
    }
    state[NEXT] = V::splat(state[0].token(), 0);
}

/// The entry that lies `distance` before entry `i` of the second row.
#[inline(always)]
fn back<V: Copy>(rows: [&Row<V>; 2], i: usize, distance: usize) -> V {
    let at = 16 + i - distance;
    rows[at / 16][at % 16].get()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// The outputs replace the entries that they came from.
    Setup,
    Keystream,
}

/// Visits the 16 entries from `first`, and returns their outputs.
#[inline(always)]
fn visit<V: CipherWords>(tables: &mut [V], first: usize, phase: Phase) -> [V; 16] {
    let (p, q) = tables[..2 * TABLE].split_at_mut(TABLE);
    if first < TABLE {
        visit_table(p, q, first / 16, phase, V::rotate_right)
    } else {
        visit_table(q, p, first / 16, phase, V::rotate_left)
    }
}

#[inline(always)]
fn visit_table<V: CipherWords>(
    table: &mut [V],
    other: &[V],
    at: usize,
    phase: Phase,
    rotate: impl Fn(V, u32) -> V,
) -> [V; 16] {
    let (rows, other) = (rows(table), other.as_chunks().0);
    let (both, after) = ([&rows[(at + 31) % 32], &rows[at % 32]], &rows[(at + 1) % 32]);
    let mut latest = [back(both, 0, 3), back(both, 0, 2), back(both, 0, 1)];
    let mut outputs = [latest[0]; 16];
    unrolled!(i in 0..16 {
        let following = both[1].get(i + 1).unwrap_or(&after[0]).get();
        let fresh = both[1][i].get()
            + rotate(back(both, i, 10), 8)
            + (rotate(latest[i % 3], 10) ^ rotate(following, 23));
        let index = back(both, i, 12);
        outputs[i] = fresh ^ (index.gather(&other[0]) + index.shr(16).gather(&other[1]));
        latest[i % 3] = if phase == Phase::Setup { outputs[i] } else { fresh };
        both[1][i].set(latest[i % 3]);
    });
    outputs
}

impl Cipher for Hc128 {
    type State<V: CipherWords> = [V; 2 * TABLE + 1];

    const MIXES_POSITIONS: bool = false;
    const SMALL_STATE: bool = false;

    #[inline(always)]
    fn check_nonce(self, len: usize) -> Result<(), Error> {
        require!(len == 16, NonceLength, "HC-128 takes a nonce of 16 bytes", len)
    }

    #[inline(always)]
    fn start<'a, V: CipherWords>(
        self,
        state: &mut Self::State<V>,
        key: impl Fn(usize) -> Bytes<'a> + Copy,
        nonce: impl Fn(usize) -> Bytes<'a> + Copy,
    ) {
        let token = state[0].token();
        fill(state, V::load_rows(token, key), V::load_rows(token, nonce));
        stir(state);
    }

    #[inline(always)]
    fn start_alone<T: WordToken>(
        self,
        token: T,
        state: &mut Self::State<Scalar<u32>>,
        key: Bytes<'_>,
        nonce: Bytes<'_>,
    ) {
        if const { T::U32::LANES == 1 } {
            return self.start(state, |_| key, |_| nonce);
        }
        let word = |bytes: Bytes<'_>, lane: usize| u32::from_le_bytes(bytes.array(lane % 4 * 4));
        let key = T::U32::from_fn(token, |lane| word(key, lane));
        fill_by_fours(state, key, T::U32::from_fn(token, |lane| word(nonce, lane)));
        stir(state);
    }

    #[inline(always)]
    fn next<V: CipherWords>(self, state: &mut Self::State<V>) -> [V; 16] {
        let first = state[NEXT].to_array()[0] as usize % (2 * TABLE);
        state[NEXT] = V::splat(state[0].token(), first as u32 + 16);
        visit(state, first, Phase::Keystream)
    }

    #[inline(always)]
    fn cost_across(self, blocks: usize) -> usize {
        33_000 + 420 * blocks
    }

    #[inline(always)]
    fn cost_alone(self, blocks: usize, _: usize) -> usize {
        9_500 + 75 * blocks
    }
}
