//! Rabbit (Boesgaard and others, 2003; RFC 4503), in the byte order of eSTREAM.
//!
//! The state is the eight words x, the eight words of the counter, and its carry as a
//! mask. A single keystream keeps the even words of x in one vector and the odd ones in
//! another.

use super::keys::{self, Schedule};
use super::{Cipher, Keystream, short_nonce};
use crate::arch::words::{CipherWords, MAX_LANES, Scalar, WordToken, Words};
use crate::arch::{Bytes, Output};
use crate::batch::key::KeySpec;
use crate::error::{Error, require};

const COUNTER: usize = 8;
const CARRY: usize = 16;

/// What each step adds to the counter, least significant word first.
const INCREMENT: [u32; 8] = [
    0x4d34d34d, 0xd34d34d3, 0x34d34d34, 0x4d34d34d, 0xd34d34d3, 0x34d34d34, 0x4d34d34d, 0xd34d34d3,
];

#[derive(Clone, Copy)]
pub(crate) enum Rabbit {
    WithNonce,
    WithoutNonce,
}

impl Rabbit {
    /// An expanded key is the state after key set-up.
    pub const KEY: KeySpec = keys::spec(
        16,
        |n| require!(n == 16, KeyLength, "Rabbit takes a key of 16 bytes", n),
        5,
        |setup| {
            keys::copy(setup);
            keys::expand::<Self>(setup);
        },
    );
}

/// The word with the low half of `high` above the high half of `low`.
#[inline(always)]
fn straddle<V: CipherWords>(high: V, low: V) -> V {
    high.shl(16) | low.shr(16)
}

/// The word with the high half of `high` above the low half of `low`.
#[inline(always)]
fn splice<V: CipherWords>(high: V, low: V) -> V {
    V::splat(high.token(), 0xffff_0000).choose(high, low)
}

/// New x(j) and x(j+1) for an even j, from g(j-2) to g(j+1).
#[inline(always)]
fn couple<V: CipherWords>([a, b, c, d]: [V; 4]) -> [V; 2] {
    [c + b.rotate_left(16) + a.rotate_left(16), d + c.rotate_left(8) + b]
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn step<V: CipherWords>(state: &mut [V; 17]) {
    let mut g = [state[0]; 8];
    unrolled!(j in 0..8 {
        // No word of the increment is all ones, so adding the carry to it cannot overflow.
        let increment = V::splat(g[0].token(), INCREMENT[j]).wrapping_sub(state[CARRY]);
        let counter = state[COUNTER + j] + increment;
        state[CARRY] = counter.below(state[COUNTER + j]);
        state[COUNTER + j] = counter;
        g[j] = (state[j] + counter).folded_square();
    });
    unrolled!(pair in 0..4 {
        let j = 2 * pair;
        [state[j], state[j + 1]] = couple([g[(j + 6) % 8], g[(j + 7) % 8], g[j], g[j + 1]]);
    });
}

impl Schedule for Rabbit {
    #[inline(always)]
    fn expand<V: CipherWords>(token: V::Token, blocks: &[Output<'_>; MAX_LANES]) {
        let k: [V; 4] = V::load_rows(token, |lane| blocks[lane].as_bytes());
        let mut state = [V::splat(token, 0); 17];
        for i in 0..4 {
            state[2 * i] = k[i];
            state[2 * i + 1] = straddle(k[(i + 3) % 4], k[(i + 2) % 4]);
            state[COUNTER + 2 * i] = k[(i + 2) % 4].rotate_left(16);
            state[COUNTER + 2 * i + 1] = splice(k[i], k[(i + 1) % 4]);
        }
        for _ in 0..4 {
            step(&mut state);
        }
        for j in 0..8 {
            state[COUNTER + j] = state[COUNTER + j] ^ state[(j + 4) % 8];
        }
        let mut padded = [V::splat(token, 0); 20];
        padded[..17].copy_from_slice(&state);
        V::store_rows(padded, |lane| blocks[lane]);
    }
}

impl Cipher for Rabbit {
    type State<V: CipherWords> = [V; 17];

    #[inline(always)]
    fn check_nonce(self, len: usize) -> Result<(), Error> {
        let fits = len == 8 || matches!(self, Self::WithoutNonce);
        require!(fits, NonceLength, "Rabbit takes a nonce of 8 bytes", len)
    }

    #[inline(always)]
    fn start<'a, V: CipherWords>(
        self,
        state: &mut [V; 17],
        key: impl Fn(usize) -> Bytes<'a> + Copy,
        nonce: impl Fn(usize) -> Bytes<'a> + Copy,
    ) {
        let token = state[0].token();
        state.copy_from_slice(&V::load_rows::<20>(token, key)[..17]);
        if let Self::WithNonce = self {
            let [low, high]: [V; 2] = short_nonce(token, nonce);
            let words = [low, straddle(high.shr(16), low), high, splice(high.shl(16), low)];
            for j in 0..8 {
                state[COUNTER + j] = state[COUNTER + j] ^ words[j % 4];
            }
            for _ in 0..4 {
                step(state);
            }
        }
    }

    #[inline(always)]
    fn next<V: CipherWords>(self, state: &mut [V; 17]) -> [V; 16] {
        let mut block = [state[0]; 16];
        for quad in block.as_chunks_mut::<4>().0 {
            step(state);
            for i in 0..4 {
                quad[i] = state[2 * i] ^ straddle(state[(2 * i + 3) % 8], state[(2 * i + 5) % 8]);
            }
        }
        block
    }

    #[inline(always)]
    fn next_alone<T: WordToken>(
        self,
        token: T,
        state: &mut [Scalar<u32>; 17],
        keystream: &mut Keystream,
        blocks: usize,
    ) {
        if const { T::U32::LANES == 1 } {
            keystream.fill_by_words(self, state, 0..blocks);
        } else {
            even_and_odd::<T::U32>(token, state, keystream.0[..blocks].as_flattened_mut());
        }
    }

    #[inline(always)]
    fn cost_across(self, blocks: usize) -> usize {
        330 * (blocks + 1)
    }

    #[inline(always)]
    fn cost_alone(self, blocks: usize, _: usize) -> usize {
        260 + 70 * blocks
    }
}

/// Makes one keystream in the first four lanes.
///
/// The counter is scalar, because of its carries. It runs ahead, so that its words have
/// reached memory by the time that they are loaded as vectors.
#[inline(always)]
fn even_and_odd<V: CipherWords>(token: V::Token, state: &mut [Scalar<u32>; 17], out: &mut [u8]) {
    const LEAD: usize = 4;
    let (out, mut ring) = (out.as_chunks_mut::<16>().0, [[0; 32]; 2 * LEAD]);
    let mut even = V::from_fn(token, |lane| state[lane % 4 * 2].0);
    let mut odd = V::from_fn(token, |lane| state[lane % 4 * 2 + 1].0);
    let (mut counter, mut carry) = (join(|j| state[COUNTER + j].0), state[CARRY]);
    for ahead in 0..out.len() + LEAD {
        if ahead < out.len() {
            for half in 0..2 {
                // The carry stays a mask, because the compiler branches on a `bool`. As in
                // `step`, the top word falls exactly when it carries.
                let (old, increment) = (counter[half], join(|j| INCREMENT[j])[half]);
                counter[half] = old.wrapping_add(increment).wrapping_sub(carry.0 as i32 as u128);
                carry = Scalar((counter[half] >> 96) as u32).below(Scalar((old >> 96) as u32));
                ring[ahead % (2 * LEAD)][16 * half..][..16]
                    .copy_from_slice(&counter[half].to_le_bytes());
            }
        }
        let Some(step) = ahead.checked_sub(LEAD) else { continue };
        let words = Bytes::from(&ring[step % (2 * LEAD)][..]);
        let word = |j: usize| if j < 8 { u32::from_le_bytes(words.array(4 * j)) } else { 0 };
        let c = (even + V::from_fn(token, |lane| word(2 * lane))).folded_square();
        let d = (odd + V::from_fn(token, |lane| word(2 * lane + 1))).folded_square();
        [even, odd] = couple([c.slide(c, 3), d.slide(d, 3), c, d]);
        let mut bytes = [0; 4 * MAX_LANES];
        let keystream = even ^ straddle(odd.slide(odd, 1), odd.slide(odd, 2));
        keystream.store_bytes((&mut bytes[..]).into());
        out[step].copy_from_slice(&bytes[..16]);
    }
    let x = [even.to_array(), odd.to_array()];
    for j in 0..8 {
        (state[j].0, state[COUNTER + j].0) =
            (x[j % 2][j / 2], (counter[j / 4] >> (j % 4 * 32)) as u32);
    }
    state[CARRY] = carry;
}

/// Eight words as two numbers, least significant first.
#[inline(always)]
fn join(word: impl Fn(usize) -> u32) -> [u128; 2] {
    let mut halves = [0; 2];
    for j in 0..8 {
        halves[j / 4] |= u128::from(word(j)) << (j % 4 * 32);
    }
    halves
}
