//! Sosemanuk (Berbain and others, 2005).
//!
//! The state is the ten words of the shift register, oldest first, then R1 and R2.
//! Multiplying and dividing by α are linear in one byte, so they take a few shuffles in
//! place of the usual tables with secret indices.

use super::keys::{self, Schedule};
use super::serpent::{mix, substitute};
use super::{Cipher, Keystream};
use crate::arch::words::{CipherWords, MAX_LANES, Scalar, WordToken, Words};
use crate::arch::{Block, Bytes, Output};
use crate::batch::key::{KeySpec, Setup};
use crate::error::{Error, require};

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

/// The part of s(t+10) that does not come from s(t+9), given s(t) and s(t+3).
#[cfg_attr(not(debug_assertions), inline(always))]
fn feedback<V: CipherWords>(oldest: V, fourth: V) -> V {
    let times_alpha = oldest.shl(8) ^ scaled::<V, 0xe19fcf13>(oldest, 24);
    times_alpha.xor3(fourth.shr(8), scaled::<V, 0x180f40cd>(fourth, 0))
}

/// Takes R1 and R2 four steps on, and returns four words of keystream. `s` is the shift
/// register's sequence from the first of these steps.
#[cfg_attr(not(debug_assertions), inline(always))]
fn output<V: CipherWords>([r1, r2]: &mut [V; 2], s: impl Fn(usize) -> V) -> [V; 4] {
    let mut f = [*r1; 4];
    unrolled!(t in 0..4 {
        let product = r1.wrapping_mul(V::splat(r1.token(), 0x54655307));
        *r1 = *r2 + (s(t + 1) ^ (s(t + 8) & odd(*r1)));
        *r2 = product.rotate_left(7);
        f[t] = (s(t + 9) + *r1) ^ *r2;
    });
    xor(substitute(2, f), [s(0), s(1), s(2), s(3)])
}

/// Makes one keystream. The shift register runs ahead in the first four lanes, four steps
/// at a time, and the rest is scalar.
#[inline(always)]
fn run_ahead<V: CipherWords>(token: V::Token, state: &mut [Scalar<u32>; 12], out: &mut [u8]) {
    // The sequence from s(-2), so that s(10) starts a group of four, with room to store
    // whole vectors.
    let mut s = [0; 12 + 17 * MAX_LANES];
    for t in 0..10 {
        s[2 + t] = state[t].0;
    }
    let (zero, mut r) = (V::splat(token, 0), [state[R1], state[R2]]);
    let mut old = [V::load(token, &s), V::load(token, &s[4..]), V::load(token, &s[8..])];
    let steps = out.len() / 4;
    for (quad, out) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let ([a, b, c], s) = (old, &mut s[4 * quad..][..12 + MAX_LANES]);
        // Each new word includes the one before it, which makes them a running sum.
        let mut new = feedback(a.slide(b, 2), b.slide(c, 1)) ^ c.slide(zero, 3);
        new = new ^ zero.slide(new, 3);
        new = new ^ zero.slide(new, 2);
        new.store(&mut s[12..]);
        old = [b, c, new];
        let out = Output::from(&mut out[..]);
        Scalar::store_rows(output(&mut r, |t| Scalar(s[2 + t])), |_| out);
    }
    for t in 0..10 {
        state[t].0 = s[2 + steps + t];
    }
    [state[R1], state[R2]] = r;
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
        let (mut block, mut r) = ([state[0]; 16], [state[R1], state[R2]]);
        for words in block.as_chunks_mut().0 {
            let mut s = [state[0]; 14];
            s[..10].copy_from_slice(&state[..10]);
            unrolled!(t in 0..4 {
                s[t + 10] = feedback(s[t], s[t + 3]) ^ s[t + 9];
            });
            state[..10].copy_from_slice(&s[4..]);
            *words = output(&mut r, |t| s[t]);
        }
        [state[R1], state[R2]] = r;
        block
    }

    #[inline(always)]
    fn next_alone<T: WordToken>(
        self,
        token: T,
        state: &mut [Scalar<u32>; 12],
        keystream: &mut Keystream,
        blocks: usize,
    ) {
        if const { T::U32::LANES == 1 } {
            keystream.fill_by_words(self, state, 0..blocks);
        } else {
            run_ahead::<T::U32>(token, state, keystream.0[..blocks].as_flattened_mut());
        }
    }

    #[inline(always)]
    fn cost_across(self, blocks: usize) -> usize {
        900 + 330 * blocks
    }

    #[inline(always)]
    fn cost_alone(self, blocks: usize, _: usize) -> usize {
        550 + 125 * blocks
    }
}
