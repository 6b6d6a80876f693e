//! The Armv8 SHA-1 and SHA-256 instructions.
//!
//! Cores issue them to one pipeline, which two interleaved messages fill.

use std::arch::aarch64::*;

use super::instructions::{entry_point, hmac_methods};
use super::{Compress, Loop, Unit};
use crate::arch::sha::constants::{SHA1_K, SHA256_K};
use crate::arch::wipe::Floor;
use crate::arch::{Block, Bytes, Features, Output};

entry_point!("armv8", "sha2");

// The costs are estimates.
pub(crate) const SHA1: &[Unit<64>] = &[unit::<Sha<1, 1>>(100), unit::<Sha<1, 2>>(150)];
pub(crate) const SHA256: &[Unit<64>] = &[unit::<Sha<256, 1>>(100), unit::<Sha<256, 2>>(130)];

/// SHA-1 or SHA-256, as `KIND` says, on `N` lanes.
struct Sha<const KIND: usize, const N: usize>(Token);

impl<const KIND: usize, const N: usize> From<Token> for Sha<KIND, N> {
    #[inline(always)]
    fn from(token: Token) -> Self {
        Self(token)
    }
}

/// A to D, and E to H.
type State<const N: usize> = [[uint32x4_t; 2]; N];

/// The last 16 words of each lane's message schedule.
type Schedule<const N: usize> = [[uint32x4_t; 4]; N];

/// Reads `4 * K` big-endian words for each lane.
#[inline(always)]
fn read<'a, const K: usize, const N: usize>(
    bytes: impl Fn(usize) -> Bytes<'a>,
) -> [[uint32x4_t; K]; N] {
    // SAFETY: every AArch64 target with `std` has NEON.
    unsafe {
        let mut words = [[vdupq_n_u32(0); K]; N];
        for lane in 0..N {
            let bytes = bytes(lane);
            for k in 0..K {
                words[lane][k] = vreinterpretq_u32_u8(vrev32q_u8(bytes.block(16 * k).0));
            }
        }
        words
    }
}

impl<const KIND: usize, const N: usize> Compress for Sha<KIND, N> {
    type State = State<N>;

    const LANES: usize = N;

    hmac_methods!(veorq_u32);

    #[inline(always)]
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> State<N> {
        read(chain)
    }

    #[inline(always)]
    fn store<'a>(&self, state: &State<N>, chain: impl Fn(usize) -> Output<'a>) {
        for lane in 0..N {
            for half in 0..2 {
                // SAFETY: every AArch64 target with `std` has NEON.
                let bytes = unsafe { vrev32q_u8(vreinterpretq_u8_u32(state[lane][half])) };
                chain(lane).set_block(16 * half, Block(bytes));
            }
        }
    }

    #[inline(always)]
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut State<N>,
        block: impl Fn(usize) -> Bytes<'a>,
    ) {
        let w = read(block);
        let mixed = if KIND == 1 { sha1(&self.0, *state, w) } else { sha256(&self.0, *state, w) };
        for lane in 0..N {
            for half in 0..2 {
                // SAFETY: every AArch64 target with `std` has NEON.
                state[lane][half] = unsafe { vaddq_u32(state[lane][half], mixed[lane][half]) };
            }
        }
    }
}

#[inline(always)]
fn sha1<const N: usize>(_: &Token, mut state: State<N>, mut w: Schedule<N>) -> State<N> {
    // SAFETY: the token proves the instructions.
    unsafe {
        let mut e = [0; N];
        for lane in 0..N {
            e[lane] = vgetq_lane_u32::<0>(state[lane][1]);
        }
        unrolled!(q in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] {
            for lane in 0..N {
                let (w, abcd) = (&mut w[lane], state[lane][0]);
                if q >= 4 {
                    let partial = vsha1su0q_u32(w[q % 4], w[(q + 1) % 4], w[(q + 2) % 4]);
                    w[q % 4] = vsha1su1q_u32(partial, w[(q + 3) % 4]);
                }
                let input = vaddq_u32(w[q % 4], vdupq_n_u32(SHA1_K[q / 5]));
                state[lane][0] = match q / 5 {
                    0 => vsha1cq_u32(abcd, e[lane], input),
                    2 => vsha1mq_u32(abcd, e[lane], input),
                    _ => vsha1pq_u32(abcd, e[lane], input),
                };
                e[lane] = vsha1h_u32(vgetq_lane_u32::<0>(abcd));
            }
        });
        for lane in 0..N {
            state[lane][1] = vsetq_lane_u32::<0>(e[lane], vdupq_n_u32(0));
        }
    }
    state
}

#[inline(always)]
fn sha256<const N: usize>(_: &Token, mut state: State<N>, mut w: Schedule<N>) -> State<N> {
    // SAFETY: the token proves the instructions, and four constants are read from a slice of four.
    unsafe {
        unrolled!(q in 0..16 {
            let k = vld1q_u32(SHA256_K[4 * q..4 * q + 4].as_ptr());
            for lane in 0..N {
                let (w, [abcd, efgh]) = (&mut w[lane], state[lane]);
                if q >= 4 {
                    let partial = vsha256su0q_u32(w[q % 4], w[(q + 1) % 4]);
                    w[q % 4] = vsha256su1q_u32(partial, w[(q + 2) % 4], w[(q + 3) % 4]);
                }
                let input = vaddq_u32(w[q % 4], k);
                state[lane] = [vsha256hq_u32(abcd, efgh, input), vsha256h2q_u32(efgh, abcd, input)];
            }
        });
    }
    state
}
