//! MD5's compression function (RFC 1321, section 3.4), written once over word vectors.

use super::rounds::{Rounds, feed_forward};
use crate::arch::hint;
use crate::arch::sha::ByteOrder;
use crate::arch::words::Words;

/// `T[i]` is the whole part of `2^32 * |sin(i + 1)|`.
#[rustfmt::skip]
static T: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

/// The rotations of each round, which repeat every four steps.
const ROTATIONS: [[u32; 4]; 4] =
    [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// The word of the block that each round takes first, and the stride to the next.
const WORD_ORDER: [(usize, usize); 4] = [(0, 1), (1, 5), (5, 3), (0, 7)];

pub(super) struct Md5;

impl Rounds for Md5 {
    type Word = u32;

    const WORDS: usize = 4;
    const ORDER: ByteOrder = ByteOrder::Little;
    // There is no message schedule to compute while a step waits for the one before.
    const PAIRED: bool = true;

    #[inline(always)]
    fn compress<V: Words<Word = u32>>(state: &mut [V; 8], x: [V; 16]) {
        let [mut a, mut b, mut c, mut d, ..] = *state;
        // The compiler would add a constant that it can see last, where the next step waits for it.
        let table = hint::opaque(&T);
        unrolled!(round in 0..4 {
            unrolled!(i in 0..16 {
                let (first, stride) = WORD_ORDER[round];
                let early = a + x[(first + stride * i) % 16] + V::splat(a.token(), table[16 * round + i]);
                // `b` is the newest word, so each function is arranged to need it last.
                let sum = match round {
                    0 => early + b.choose(c, d),
                    1 => early + (c & !d) + (b & d),
                    2 => early + c.xor3(d, b),
                    _ => early + (c ^ (b | !d)),
                };
                (a, b, c, d) = (d, b + sum.rotate_left(ROTATIONS[round][i % 4]), b, c);
            });
        });
        feed_forward(state, [a, b, c, d]);
    }
}
