//! HC-128 four steps at a time, and an altered cipher with whole-byte rotations and its nearest
//! feedback four steps back. The altered one has had no analysis and must not be used.

use std::arch::x86_64::*;
use std::hint::black_box;

use anyhow::ensure;
use combcrypt::hazmat::HC_128;

use super::{Row, cast, keystream, rotate, timed};
use crate::table::Table;

type Words = [u32; 512];

/// The tables P and Q.
struct State<const ALTERED: bool>([Words; 2]);

fn h(other: &Words, word: u32) -> u32 {
    other[word as usize & 255].wrapping_add(other[256 + (word as usize >> 16 & 255)])
}

impl<const ALTERED: bool> State<ALTERED> {
    const NEAREST: usize = if ALTERED { 4 } else { 3 };

    /// Leftwards, for the nearest word, the one ten back, and the next. P rotates right.
    const fn rotations(is_p: bool) -> [u32; 3] {
        let [x, y, z] = if ALTERED { [8, 8, 24] } else { [10, 8, 23] };
        if is_p { [32 - x, 32 - y, 32 - z] } else { [x, y, z] }
    }

    /// For the key and nonce of [`keystream`].
    fn new() -> Self {
        let mut w = [[0x0707_0707_u32; 8], [0x0101_0101; 8]].concat();
        for i in 16..1280 {
            let f1 = w[i - 15].rotate_right(7) ^ w[i - 15].rotate_right(18) ^ w[i - 15] >> 3;
            let f2 = w[i - 2].rotate_right(17) ^ w[i - 2].rotate_right(19) ^ w[i - 2] >> 10;
            w.push([f1, f2, w[i - 7], w[i - 16]].into_iter().fold(i as u32, u32::wrapping_add));
        }
        let tables = w[256..].as_chunks().0;
        let mut state = Self([tables[0], tables[1]]);
        state.scalar::<true>(&mut [[0; 512]; 2]);
        state
    }

    /// 1024 steps. In the set-up, each output replaces its word of the table.
    #[inline(never)]
    fn scalar<const SET_UP: bool>(&mut self, data: &mut [Words; 2]) {
        let [p, q] = &mut self.0;
        Self::scalar_half::<SET_UP, true>(p, q, &mut data[0]);
        Self::scalar_half::<SET_UP, false>(q, p, &mut data[1]);
    }

    fn scalar_half<const SET_UP: bool, const IS_P: bool>(
        own: &mut Words,
        other: &Words,
        data: &mut Words,
    ) {
        let [x, y, z] = Self::rotations(IS_P);
        for j in 0..512_usize {
            let back = |steps: usize| own[j.wrapping_sub(steps) % 512];
            let mixed = back(Self::NEAREST).rotate_left(x) ^ back(511).rotate_left(z);
            let word = back(0).wrapping_add(mixed).wrapping_add(back(10).rotate_left(y));
            let output = word ^ h(other, back(12));
            own[j] = if SET_UP { output } else { word };
            data[j] ^= output;
        }
    }

    #[inline(never)]
    #[target_feature(enable = "avx2")]
    fn vector(&mut self, data: &mut [Words; 2]) {
        let [p, q] = &mut self.0;
        Self::vector_half::<true>(p, q, &mut data[0]);
        Self::vector_half::<false>(q, p, &mut data[1]);
    }

    #[target_feature(enable = "avx2")]
    fn vector_half<const IS_P: bool>(own: &mut Words, other: &Words, data: &mut Words) {
        let [x, y, z] = Self::rotations(IS_P);
        let own = own.as_chunks_mut::<4>().0;
        let [mut back12, mut back8, mut back4] = [125, 126, 127].map(|at| cast(own[at]));
        for (j, words) in data.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let (old, next) = (cast(own[j]), cast(own[(j + 1) % 128]));
            let base = _mm_add_epi32(old, rotate(_mm_alignr_epi8(back8, back12, 8), y));
            let ahead = rotate(_mm_alignr_epi8(next, old, 4), z);
            let step = |nearest| _mm_add_epi32(base, _mm_xor_si128(rotate(nearest, x), ahead));
            // With feedback from three back, the fourth step needs the first: two passes.
            let new = match ALTERED {
                true => step(back4),
                false => step(_mm_alignr_epi8(step(_mm_srli_si128(back4, 4)), back4, 4)),
            };
            let [a, b, c, d] = own[(j + 125) % 128];
            let masks = cast([h(other, a), h(other, b), h(other, c), h(other, d)]);
            *words = cast(_mm_xor_si128(cast(*words), _mm_xor_si128(new, masks)));
            own[j] = cast(new);
            (back12, back8, back4) = (back8, back4, new);
        }
    }
}

#[target_feature(enable = "avx2")]
fn row<const ALTERED: bool>(name: &'static str) -> anyhow::Result<Row> {
    let (mut plain, mut wide) = ([[0; 512]; 2], [[0; 512]; 2]);
    let (mut plain_state, mut wide_state) = (State::<ALTERED>::new(), State::<ALTERED>::new());
    plain_state.scalar::<false>(&mut plain);
    wide_state.vector(&mut wide);
    let is_standard = plain.as_flattened() == keystream(&HC_128)?;
    ensure!(plain == wide && is_standard != ALTERED, "{name} is wrong");
    let plain = move || {
        plain_state.scalar::<false>(black_box(&mut plain));
        size_of_val(&plain)
    };
    let wide = move || {
        wide_state.vector(black_box(&mut wide));
        size_of_val(&wide)
    };
    Ok((name, vec![Box::new(plain), Box::new(wide)]))
}

#[target_feature(enable = "avx2")]
pub fn study() -> anyhow::Result<Table> {
    let rows = [
        row::<false>("HC-128")?,
        row::<true>("Altered: rotations 8, 24, 8; feedback from 4 back")?,
    ];
    Ok(timed(&["Cycles per byte", "Scalar", "Four steps at once"], rows))
}
