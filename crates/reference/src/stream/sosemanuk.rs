//! Sosemanuk (Berbain and others, 2005).

use std::array::from_fn;
use std::sync::LazyLock;

use super::{sum, words};

type Quad = [u32; 4];

/// Serpent's S-boxes: the outputs for 0 to 15 as hex digits, from the left.
const BOXES: [u64; 8] = [
    0x38f1a65bed42709c,
    0xfc27905a1be86d34,
    0x86793cafd1e40b52,
    0x0fb8c963d124a75e,
    0x1f83c0b6254a9e7d,
    0xf52b4a9c03e8d671,
    0x72c5846be91fd3a0,
    0x1df0e82b74ca9356,
];

fn substitute(number: usize, quad: Quad) -> Quad {
    let outputs: [u32; 32] = from_fn(|bit| {
        let input: u32 = (0..4).map(|k| (quad[k] >> bit & 1) << k).sum();
        (BOXES[number % 8] >> (60 - 4 * input)) as u32
    });
    from_fn(|k| (0..32).map(|bit| (outputs[bit] >> k & 1) << bit).sum())
}

fn linear([y0, y1, y2, y3]: Quad) -> Quad {
    let (p, q) = (y0.rotate_left(13), y2.rotate_left(3));
    let z1 = (y1 ^ p ^ q).rotate_left(1);
    let z3 = (y3 ^ q ^ (p << 3)).rotate_left(7);
    [(p ^ z1 ^ z3).rotate_left(5), z1, (q ^ z3 ^ (z1 << 7)).rotate_left(22), z3]
}

fn round_keys(key: &[u8]) -> [Quad; 25] {
    let mut w = words(&[key, &[1], &[0; 15]].concat()[..32]);
    for i in 0..100 {
        w.push((w[i] ^ w[i + 3] ^ w[i + 5] ^ w[i + 7] ^ 0x9e3779b9 ^ i as u32).rotate_left(11));
    }
    from_fn(|m| substitute(32 + 3 - m, from_fn(|k| w[8 + 4 * m + k])))
}

/// Multiplies by powers of β, a root of x^8 + x^7 + x^5 + x^3 + 1, for the bytes of a word.
fn times_powers(byte: u32, powers: [usize; 4]) -> u32 {
    let double = |c: u32, _| (c << 1) ^ ((c >> 7) * 0x1a9);
    u32::from_be_bytes(powers.map(|power| (0..power).fold(byte, double) as u8))
}

static TIMES_ALPHA: LazyLock<[u32; 256]> =
    LazyLock::new(|| from_fn(|c| times_powers(c as u32, [23, 245, 48, 239])));
static OVER_ALPHA: LazyLock<[u32; 256]> =
    LazyLock::new(|| from_fn(|c| times_powers(c as u32, [16, 39, 6, 64])));

pub fn keystream(key: &[u8], nonce: &[u8]) -> impl Iterator<Item = u8> + use<> {
    let xor = |a: Quad, b: Quad| from_fn(|k| a[k] ^ b[k]);
    let keys = round_keys(key);
    let mut after: Vec<Quad> = vec![from_fn(|k| words(nonce)[k])];
    for m in 0..24 {
        after.push(linear(substitute(m, xor(after[m], keys[m]))));
    }
    let [s9, s8, s7, s6] = after[12];
    let [mut r1, s4, mut r2, s5] = after[18];
    let [s3, s2, s1, s0] = xor(after[24], keys[24]);
    let mut s = vec![s0, s1, s2, s3, s4, s5, s6, s7, s8, s9];

    let quad = move || {
        let f = from_fn(|t| {
            let pick = if r1 % 2 == 0 { s[t + 1] } else { s[t + 1] ^ s[t + 8] };
            (r1, r2) = (sum([r2, pick]), r1.wrapping_mul(0x54655307).rotate_left(7));
            let product = (s[t] << 8) ^ TIMES_ALPHA[s[t] as usize >> 24];
            let quotient = (s[t + 3] >> 8) ^ OVER_ALPHA[s[t + 3] as usize % 256];
            s.push(product ^ quotient ^ s[t + 9]);
            sum([s[t + 9], r1]) ^ r2
        });
        let output = xor(substitute(2, f), from_fn(|t| s[t]));
        s.drain(..4);
        output
    };
    std::iter::repeat_with(quad).flatten().flat_map(u32::to_le_bytes)
}
