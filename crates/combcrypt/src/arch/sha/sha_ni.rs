//! The x86 SHA extensions, with up to four messages interleaved to hide their latency.
//!
//! They have only legacy SSE encodings, and cost hundreds of cycles each beside a live
//! 256-bit register. So nothing here enables AVX.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::instructions::{entry_point, hmac_methods};
use super::{Compress, Loop, Unit};
use crate::arch::sha::constants::SHA256_K;
use crate::arch::wipe::Floor;
use crate::arch::{Block, Bytes, Features, Output};

entry_point!("sha-ni", "sha,sse4.1");

// The costs are Zen 3's.
pub(crate) const SHA1: &[Unit<64>] =
    &[unit::<Sha1<1>>(125), unit::<Sha1<2>>(130), unit::<Sha1<4>>(180)];
pub(crate) const SHA256: &[Unit<64>] =
    &[unit::<Sha256<1>>(130), unit::<Sha256<2>>(136), unit::<Sha256<4>>(230)];

/// Two registers for each lane, filled from the highest word down.
type State<const N: usize> = [[__m128i; 2]; N];

/// Reverses all 16 bytes.
#[inline(always)]
fn reverse(_: &Token, x: __m128i) -> __m128i {
    // SAFETY: the token proves the instruction.
    unsafe { _mm_shuffle_epi8(x, Block::from_be(0x0f0e0d0c_0b0a0908_07060504_03020100).0) }
}

/// Four words that `spill` keeps out of the registers.
struct Quad(MaybeUninit<__m128i>);

impl Quad {
    #[inline(always)]
    fn set(&mut self, quad: __m128i, spill: bool) {
        let place = self.0.as_mut_ptr();
        // SAFETY: the pointer comes from an exclusive borrow.
        unsafe { if spill { place.write_volatile(quad) } else { place.write(quad) } }
    }

    /// # Safety
    ///
    /// It must have been set.
    #[inline(always)]
    unsafe fn get(&self, spill: bool) -> __m128i {
        let place = self.0.as_ptr();
        // SAFETY: the pointer comes from a borrow, and the caller vouches for the content.
        unsafe { if spill { place.read_volatile() } else { place.read() } }
    }
}

/// Runs the `QUADS` steps of a block in each lane, a quad being four words and four rounds.
///
/// `first` turns 16 bytes of a block into a quad of the message schedule, `derive` makes
/// each later one from the four before it, and `rounds` mixes quad `q` into a lane's state.
/// With `SHARED`, the first lane's schedule serves all.
#[inline(always)]
fn interleave<'a, const N: usize, const QUADS: usize, const SHARED: bool>(
    state: &mut State<N>,
    block: impl Fn(usize) -> Bytes<'a>,
    first: impl Fn(__m128i) -> __m128i,
    derive: impl Fn([__m128i; 4]) -> __m128i,
    rounds: impl Fn([__m128i; 2], usize, __m128i) -> [__m128i; 2],
    feed_forward: impl Fn([__m128i; 2], [__m128i; 2]) -> [__m128i; 2],
) {
    // Four lanes have registers only for their states and newest quads. Left to choose what
    // to spill, the compiler would put a store and a load on each lane's critical path.
    let spill = N > 2;
    let mut ring = [const { [const { Quad(MaybeUninit::uninit()) }; 4] }; N];
    let mut before = [const { [const { Quad(MaybeUninit::uninit()) }; 2] }; N];
    let (mut newest, mut blocks) = ([Block::ZERO.0; N], [Bytes::EMPTY; N]);
    for lane in 0..N {
        blocks[lane] = block(lane);
        for half in 0..2 {
            before[lane][half].set(state[lane][half], spill);
        }
    }
    for lane in 0..if SHARED { 1 } else { N } {
        newest[lane] = first(blocks[lane].block(0).0);
        ring[lane][0].set(newest[lane], spill);
    }
    unrolled!(q in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] {
        for lane in 0..if q < QUADS { N } else { 0 } {
            let (source, next) = (if SHARED { 0 } else { lane }, q + 1);
            let [front, back] = rounds(state[lane], q, newest[source]);
            state[lane] = [pinned(front), back];
            // A quad is made a turn before its rounds, so that they do not wait for it.
            if next < QUADS && (!SHARED || lane == N - 1) {
                // SAFETY: only quads after the first four ask, and those before them were set.
                let old = |i: usize| unsafe { ring[source][(next + i) % 4].get(spill) };
                newest[source] = match next {
                    0..4 => first(blocks[source].block(16 * next).0),
                    _ => derive([old(0), old(1), old(2), newest[source]]),
                };
                if next + 2 < QUADS {
                    ring[source][next % 4].set(newest[source], spill);
                }
            }
        }
    });
    for lane in 0..N {
        // SAFETY: both were set at the start.
        let before = unsafe { [before[lane][0].get(spill), before[lane][1].get(spill)] };
        state[lane] = feed_forward(state[lane], before);
    }
}

/// Makes the compiler compute a value here, so that the lanes stay interleaved.
#[inline(always)]
fn pinned(mut x: __m128i) -> __m128i {
    // MemorySanitizer would lose track of the secret here.
    #[cfg(not(memory_sanitizer))]
    // SAFETY: the template is empty.
    unsafe {
        std::arch::asm!("/* {0} */", inout(xmm_reg) x, options(nostack, nomem, preserves_flags))
    }
    x
}

/// Its state is A to D, and E above three zeros.
struct Sha1<const N: usize>(Token);

impl<const N: usize> From<Token> for Sha1<N> {
    #[inline(always)]
    fn from(token: Token) -> Self {
        Self(token)
    }
}

impl<const N: usize> Compress for Sha1<N> {
    type State = State<N>;

    const LANES: usize = N;

    hmac_methods!(_mm_xor_si128);

    #[inline(always)]
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State {
        let mut state = [[Block::ZERO.0; 2]; N];
        for lane in 0..N {
            for half in 0..2 {
                state[lane][half] = reverse(&self.0, chain(lane).block(16 * half).0);
            }
        }
        state
    }

    #[inline(always)]
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>) {
        for lane in 0..N {
            for half in 0..2 {
                chain(lane).set_block(16 * half, Block(reverse(&self.0, state[lane][half])));
            }
        }
    }

    #[inline(always)]
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    ) {
        // SAFETY: the token proves the instructions.
        unsafe {
            interleave::<N, 20, SHARED>(
                state,
                block,
                #[inline(always)]
                |bytes| reverse(&self.0, bytes),
                #[inline(always)]
                |[a, b, c, d]| _mm_sha1msg2_epu32(_mm_xor_si128(_mm_sha1msg1_epu32(a, b), c), d),
                // After the first quad, E is derived from what A was four rounds earlier.
                #[inline(always)]
                |[abcd, e], q, w| {
                    let w = if q == 0 { _mm_add_epi32(e, w) } else { _mm_sha1nexte_epu32(e, w) };
                    let mixed = match q / 5 {
                        0 => _mm_sha1rnds4_epu32::<0>(abcd, w),
                        1 => _mm_sha1rnds4_epu32::<1>(abcd, w),
                        2 => _mm_sha1rnds4_epu32::<2>(abcd, w),
                        _ => _mm_sha1rnds4_epu32::<3>(abcd, w),
                    };
                    [mixed, abcd]
                },
                #[inline(always)]
                |[abcd, e], old| [_mm_add_epi32(abcd, old[0]), _mm_sha1nexte_epu32(e, old[1])],
            );
        }
    }
}

// SAFETY: the sizes are equal, and any bits make a valid vector.
static SHA256_QUADS: [__m128i; 16] = unsafe { std::mem::transmute(SHA256_K) };

/// Its state is ABEF and CDGH.
struct Sha256<const N: usize>(Token);

impl<const N: usize> From<Token> for Sha256<N> {
    #[inline(always)]
    fn from(token: Token) -> Self {
        Self(token)
    }
}

impl<const N: usize> Compress for Sha256<N> {
    type State = State<N>;

    const LANES: usize = N;
    const SHARES: bool = N > 2;

    hmac_methods!(_mm_xor_si128);

    #[inline(always)]
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State {
        let mut state = [[Block::ZERO.0; 2]; N];
        for lane in 0..N {
            let [abef, cdgh] = exchange(chain(lane).block(0).0, chain(lane).block(16).0);
            state[lane] = [reverse(&self.0, abef), reverse(&self.0, cdgh)];
        }
        state
    }

    #[inline(always)]
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>) {
        for lane in 0..N {
            let [abef, cdgh] = state[lane];
            let [abcd, efgh] = exchange(reverse(&self.0, abef), reverse(&self.0, cdgh));
            chain(lane).set_block(0, Block(abcd));
            chain(lane).set_block(16, Block(efgh));
        }
    }

    #[inline(always)]
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    ) {
        static SWAP_WORDS: Block = Block::from_le(0x0c0d0e0f_08090a0b_04050607_00010203);
        // Each lane reads the constants anew, since no register is left to hold them.
        // SAFETY: the token proves the instructions, and the loads are through references.
        unsafe {
            interleave::<N, 16, SHARED>(
                state,
                block,
                #[inline(always)]
                |bytes| _mm_shuffle_epi8(bytes, std::ptr::read_volatile(&SWAP_WORDS).0),
                #[inline(always)]
                |[a, b, c, d]| {
                    let sum = _mm_add_epi32(_mm_sha256msg1_epu32(a, b), _mm_alignr_epi8::<4>(d, c));
                    _mm_sha256msg2_epu32(sum, d)
                },
                // Two rounds turn ABEF into the next CDGH.
                #[inline(always)]
                |[abef, cdgh], q, w| {
                    // Lanes with one schedule share the sum. Otherwise a pinned copy of the quad
                    // lets the addition take the constants straight from memory.
                    let w = match SHARED {
                        true => _mm_add_epi32(w, SHA256_QUADS[q]),
                        false => {
                            _mm_add_epi32(pinned(w), std::ptr::read_volatile(&SHA256_QUADS[q]))
                        }
                    };
                    let halfway = _mm_sha256rnds2_epu32(cdgh, abef, w);
                    [_mm_sha256rnds2_epu32(abef, halfway, _mm_shuffle_epi32::<0x0e>(w)), halfway]
                },
                #[inline(always)]
                |new, old| [_mm_add_epi32(new[0], old[0]), _mm_add_epi32(new[1], old[1])],
            );
        }
    }
}

/// Swaps the high half of `x` with the low half of `y`.
#[inline(always)]
fn exchange(x: __m128i, y: __m128i) -> [__m128i; 2] {
    // SAFETY: every x86-64 CPU has SSE2.
    unsafe { [_mm_unpacklo_epi64(x, y), _mm_unpackhi_epi64(x, y)] }
}
