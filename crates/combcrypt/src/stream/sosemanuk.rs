//! Sosemanuk (Berbain and others, 2005).
//!
//! The state is the ten words of the shift register, oldest first, then R1 and R2.
//! Multiplying and dividing by α are linear in one byte, so they take a few shuffles in
//! place of the usual tables with secret indices.

use super::keys::{self, Schedule};
use super::serpent::{mix, substitute};
use super::{Cipher, unrolled};
use crate::Error;
use crate::arch::words::{CipherWords, MAX_LANES};
use crate::arch::{Block, Bytes, Output};
use crate::engine::Setup;
use crate::error::require;
use crate::key::KeySpec;

const R1: usize = 10;
const R2: usize = 11;

#[derive(Clone, Copy)]
pub(crate) struct Sosemanuk;

impl Sosemanuk {
    /// An expanded key is the first 25 round keys of Serpent.
    pub const KEY: KeySpec = keys::spec(
        16,
        |n| require!(matches!(n, 16..=32), KeyLength, "Sosemanuk takes a key of 16 to 32 bytes", n),
        25,
        expand,
    );
}

fn expand(setup: &mut Setup<'_, '_>) {
    setup.each(|key, blocks| {
        let padded = Block::flatten_mut(&mut blocks[..3]);
        padded.fill(0);
        padded[..key.len()].copy_from_slice(key);
        padded[key.len()] = 1;
    });
    keys::expand::<Sosemanuk>(setup);
}

impl Schedule for Sosemanuk {
    #[inline(always)]
    fn expand<V: CipherWords>(token: V::Token, blocks: &[Output<'_>; MAX_LANES]) {
        // The latest eight words of the recurrence, oldest first.
        let mut w: [V; 8] = V::load_rows(token, |lane| blocks[lane].as_bytes());
        for round in 0..25 {
            for i in 4 * round..4 * round + 4 {
                let sum = w[0].xor3(w[3], w[5]).xor3(V::splat(token, 0x9e3779b9 ^ i as u32), w[7]);
                w = [w[1], w[2], w[3], w[4], w[5], w[6], w[7], sum.rotate_left(11)];
            }
            let key = substitute((35 - round) % 8, [w[4], w[5], w[6], w[7]]);
            V::store_rows(key, |lane| blocks[lane].skip(16 * round));
        }
    }
}

/// Multiplies each byte of `word` by `c`, in GF(2^8) modulo x^8 + x^7 + x^5 + x^3 + 1.
const fn scale(mut word: u32, mut c: usize) -> u32 {
    let mut product = 0;
    while c != 0 {
        product ^= word * (c as u32 & 1);
        word = ((word & 0x7f7f7f7f) << 1) ^ ((word >> 7 & 0x01010101) * 0xa9);
        c >>= 1;
    }
    product
}

/// For each group of `bits` bits of a byte, `word` scaled by every value of that group.
const fn multiples(word: u32, bits: usize) -> [[u32; 16]; 8] {
    let mut tables = [[0; 16]; 8];
    let mut at = 0;
    while at < 16 * 8usize.div_ceil(bits) {
        tables[at / 16][at % 16] = scale(word, ((at % 16) << (at / 16 * bits)) % 256);
        at += 1;
    }
    tables
}

/// Each byte of `WORD`, multiplied by the byte of `c` that starts at bit `first`.
#[inline(always)]
fn scaled<V: CipherWords, const WORD: u32>(c: V, first: usize) -> V {
    let tables = const { &multiples(WORD, V::INDEX_BITS) };
    let mut product = V::splat(c.token(), 0);
    for group in 0..8usize.div_ceil(V::INDEX_BITS) {
        let bits = (first + group * V::INDEX_BITS) as u32;
        product = product ^ if bits == 0 { c } else { c.shr(bits) }.select(&tables[group]);
    }
    product
}

/// All ones where `word` is odd.
#[inline(always)]
fn odd<V: CipherWords>(word: V) -> V {
    word.select(&[0, !0, 0, !0, 0, !0, 0, !0, 0, !0, 0, !0, 0, !0, 0, !0])
}

/// Four steps, and their four words of keystream.
#[inline(always)]
fn quad<V: CipherWords>(state: &mut [V; 12]) -> [V; 4] {
    let (mut r1, mut r2) = (state[R1], state[R2]);
    let (mut s, mut f) = ([r1; 14], [r1; 4]);
    s[..10].copy_from_slice(&state[..10]);
    unrolled!(t in 0..4 {
        let product = r1.wrapping_mul(V::splat(r1.token(), 0x54655307));
        r1 = r2 + (s[t + 1] ^ (s[t + 8] & odd(r1)));
        r2 = product.rotate_left(7);
        f[t] = (s[t + 9] + r1) ^ r2;
        let times_alpha = s[t].shl(8) ^ scaled::<V, 0xe19fcf13>(s[t], 24);
        let over_alpha = s[t + 3].shr(8) ^ scaled::<V, 0x180f40cd>(s[t + 3], 0);
        s[t + 10] = times_alpha.xor3(over_alpha, s[t + 9]);
    });
    state[..10].copy_from_slice(&s[4..]);
    (state[R1], state[R2]) = (r1, r2);
    xor(substitute(2, f), [s[0], s[1], s[2], s[3]])
}

#[inline(always)]
fn xor<V: CipherWords>(a: [V; 4], b: [V; 4]) -> [V; 4] {
    [a[0] ^ b[0], a[1] ^ b[1], a[2] ^ b[2], a[3] ^ b[3]]
}

impl Cipher for Sosemanuk {
    type State<V: CipherWords> = [V; 12];

    #[inline(always)]
    fn check_nonce(self, len: usize) -> Result<(), Error> {
        require!(len == 16, NonceLength, "Sosemanuk takes a nonce of 16 bytes", len)
    }

    #[inline(always)]
    fn start<'a, V: CipherWords>(
        self,
        s: &mut [V; 12],
        key: impl Fn(usize) -> Bytes<'a> + Copy,
        nonce: impl Fn(usize) -> Bytes<'a> + Copy,
    ) {
        let token = s[0].token();
        let mut keys = [Bytes::EMPTY; MAX_LANES];
        for lane in 0..V::LANES {
            keys[lane] = key(lane).slice(0, 16 * 25);
        }
        let mut y = V::load_rows(token, nonce);
        for round in 0..24 {
            let key = V::load_rows(token, |lane| keys[lane].slice(16 * round, 16));
            y = mix(substitute(round % 8, xor(y, key)));
            match round {
                11 => [s[9], s[8], s[7], s[6]] = y,
                17 => [s[R1], s[4], s[R2], s[5]] = y,
                _ => {}
            }
        }
        [s[3], s[2], s[1], s[0]] = xor(y, V::load_rows(token, |lane| keys[lane].skip(16 * 24)));
    }

    #[inline(always)]
    fn next<V: CipherWords>(self, state: &mut [V; 12]) -> [V; 16] {
        let mut block = [state[0]; 16];
        for words in block.as_chunks_mut().0 {
            *words = quad(state);
        }
        block
    }

    #[inline(always)]
    fn cost_across(self, blocks: usize) -> usize {
        600 + 280 * blocks
    }

    #[inline(always)]
    fn cost_alone(self, blocks: usize, _: usize) -> usize {
        400 + 250 * blocks
    }
}
