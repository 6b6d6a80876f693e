//! The x86 SHA extensions, with up to four messages interleaved to hide their latency.
//!
//! They have only legacy SSE encodings, and cost hundreds of cycles each beside a live
//! 256-bit register. So nothing here enables AVX.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::{Compress, Groups, Unit, entry_point, unrolled};
use crate::arch::wipe::Floor;
use crate::arch::{Block, Bytes, Features, Output};
use crate::sha::constants::SHA256_K;

entry_point!("sha-ni", "sha,sse4.1");

// The costs are Zen 3's.
pub(crate) const SHA1: &[Unit<64>] =
    &[unit::<Sha1<1>>(125), unit::<Sha1<2>>(130), unit::<Sha1<4>>(200)];
pub(crate) const SHA256: &[Unit<64>] =
    &[unit::<Sha256<1>>(130), unit::<Sha256<2>>(136), unit::<Sha256<4>>(230)];

/// Reverses all 16 bytes.
#[inline(always)]
fn reverse(_: &Token, x: __m128i) -> __m128i {
    // SAFETY: the token proves the instruction.
    unsafe { _mm_shuffle_epi8(x, Block::from_be(0x0f0e0d0c_0b0a0908_07060504_03020100).0) }
}

/// The last four quads of each lane's message schedule, a quad being four words.
///
/// Four lanes have registers only for their newest quads. Left to choose what to spill,
/// the compiler puts a store and a load on each lane's critical path.
struct Schedule<const N: usize> {
    newest: [__m128i; N],
}

/// Where a [`Schedule`] keeps its older quads.
type Ring<const N: usize> = [[MaybeUninit<__m128i>; 4]; N];

impl<const N: usize> Schedule<N> {
    /// Quad `q` of a lane: `given()` for the first four, and later `derive` of the four before.
    ///
    /// # Safety
    ///
    /// Each lane must ask for its quads in order from 0, with the same ring.
    #[inline(always)]
    unsafe fn next(
        &mut self,
        ring: &mut Ring<N>,
        (lane, q): (usize, usize),
        given: impl FnOnce() -> __m128i,
        derive: impl FnOnce([__m128i; 4]) -> __m128i,
    ) -> __m128i {
        let ring = &mut ring[lane];
        let quad = if q < 4 {
            given()
        } else {
            // SAFETY: the four calls before this one filled the ring.
            let old = |i: usize| unsafe {
                let slot = ring[(q + i) % 4].as_ptr();
                if N > 2 { slot.read_volatile() } else { slot.read() }
            };
            derive([old(0), old(1), old(2), self.newest[lane]])
        };
        let slot = ring[q % 4].as_mut_ptr();
        // SAFETY: the pointer comes from an exclusive borrow.
        unsafe { if N > 2 { slot.write_volatile(quad) } else { slot.write(quad) } }
        self.newest[lane] = quad;
        quad
    }
}

struct Sha1<const N: usize>(Token);

impl<const N: usize> From<Token> for Sha1<N> {
    #[inline(always)]
    fn from(token: Token) -> Self {
        Self(token)
    }
}

impl<const N: usize> Compress for Sha1<N> {
    /// A to D, and E above three zeros, from the highest word down.
    type State = [[__m128i; 2]; N];

    const LANES: usize = N;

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
    fn compress<'a>(&self, state: &mut Self::State, block: impl Fn(usize) -> Bytes<'a>) {
        let mut schedule = Schedule { newest: [Block::ZERO.0; N] };
        let mut ring = [[MaybeUninit::uninit(); 4]; N];
        let mut blocks = [Bytes::EMPTY; N];
        for lane in 0..N {
            blocks[lane] = block(lane);
        }
        // After the first quad, E is derived from what A was four rounds earlier.
        let mut now = *state;
        // SAFETY: the token proves the instructions, and the quads are asked for in order.
        unsafe {
            unrolled!(q in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] {
                for lane in 0..N {
                    let w = schedule.next(
                        &mut ring,
                        (lane, q),
                        #[inline(always)]
                        || reverse(&self.0, blocks[lane].block(16 * q).0),
                        #[inline(always)]
                        |[a, b, c, d]| _mm_sha1msg2_epu32(_mm_xor_si128(_mm_sha1msg1_epu32(a, b), c), d),
                    );
                    let [abcd, e] = now[lane];
                    let w = if q == 0 { _mm_add_epi32(e, w) } else { _mm_sha1nexte_epu32(e, w) };
                    let mixed = match q / 5 {
                        0 => _mm_sha1rnds4_epu32::<0>(abcd, w),
                        1 => _mm_sha1rnds4_epu32::<1>(abcd, w),
                        2 => _mm_sha1rnds4_epu32::<2>(abcd, w),
                        _ => _mm_sha1rnds4_epu32::<3>(abcd, w),
                    };
                    now[lane] = [pinned(mixed), abcd];
                }
            });
            for lane in 0..N {
                let ([abcd, e], [old_abcd, old_e]) = (now[lane], state[lane]);
                state[lane] = [_mm_add_epi32(abcd, old_abcd), _mm_sha1nexte_epu32(e, old_e)];
            }
        }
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

struct Sha256<const N: usize>(Token);

impl<const N: usize> From<Token> for Sha256<N> {
    #[inline(always)]
    fn from(token: Token) -> Self {
        Self(token)
    }
}

impl<const N: usize> Compress for Sha256<N> {
    /// ABEF and CDGH, from the highest word down.
    type State = [[__m128i; 2]; N];

    const LANES: usize = N;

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
    fn compress<'a>(&self, state: &mut Self::State, block: impl Fn(usize) -> Bytes<'a>) {
        const SWAP_WORDS: Block = Block::from_le(0x0c0d0e0f_08090a0b_04050607_00010203);
        let mut schedule = Schedule { newest: [Block::ZERO.0; N] };
        let mut ring = [[MaybeUninit::uninit(); 4]; N];
        let mut blocks = [Bytes::EMPTY; N];
        for lane in 0..N {
            blocks[lane] = block(lane);
        }
        let mut now = *state;
        // SAFETY: the token proves the instructions, the quads are asked for in order, and
        // four constants are read from a slice of four.
        unsafe {
            unrolled!(q in 0..16 {
                let k = _mm_loadu_si128(SHA256_K[4 * q..4 * q + 4].as_ptr().cast());
                for lane in 0..N {
                    let w = schedule.next(
                        &mut ring,
                        (lane, q),
                        #[inline(always)]
                        || _mm_shuffle_epi8(blocks[lane].block(16 * q).0, SWAP_WORDS.0),
                        #[inline(always)]
                        |[a, b, c, d]| {
                            let sum = _mm_add_epi32(_mm_sha256msg1_epu32(a, b), _mm_alignr_epi8::<4>(d, c));
                            _mm_sha256msg2_epu32(sum, d)
                        },
                    );
                    // Two rounds turn ABEF into the next CDGH.
                    let ([abef, cdgh], w) = (now[lane], _mm_add_epi32(w, k));
                    let halfway = _mm_sha256rnds2_epu32(cdgh, abef, w);
                    let mixed = _mm_sha256rnds2_epu32(abef, halfway, _mm_shuffle_epi32::<0x0e>(w));
                    now[lane] = [pinned(mixed), halfway];
                }
            });
            for lane in 0..N {
                for half in 0..2 {
                    state[lane][half] = _mm_add_epi32(state[lane][half], now[lane][half]);
                }
            }
        }
    }
}

/// Swaps the high half of `x` with the low half of `y`.
#[inline(always)]
fn exchange(x: __m128i, y: __m128i) -> [__m128i; 2] {
    // SAFETY: every x86-64 CPU has SSE2.
    unsafe { [_mm_unpacklo_epi64(x, y), _mm_unpackhi_epi64(x, y)] }
}
