//! POLYVAL (RFC 8452, section 3): `S = (S ^ X) * H` for each block `X`.
//!
//! Its product is that of [`Reflected`] as it stands: blocks are elements without being reversed,
//! and H is a factor without being divided by x.
//!
//! A step multiplies each of its blocks by the power of H that it will have met by the end of
//! the step, and reduces only the sum. Between steps the hash is *pending*: it still owes the
//! last block's multiplication, and lies in a register whose lanes add up to it.
//!
//! Each message has its own H, so the table of powers is short, and shorter for a short message.

use super::MessageKeys;
use crate::aes::gf::{self, Order, Product, Reflected};
use crate::arch::{Block, Blocks, Bytes, Register};
use crate::batch::Job;
use crate::drive::along::{SHORT, first_bytes};

/// The table holds H^n at `HIGHEST - n`, down to H^0. The blocks after it are read for lanes
/// past the end of a message, and multiplied by zero.
const HIGHEST: usize = 16;
pub(super) const H: usize = HIGHEST - 1;
pub(super) const TABLE: usize = HIGHEST + 1;

/// The factor that changes nothing: x^128, reduced.
const ONE: Block = Block::from_le(0xc2 << 120 | 1);

/// Whether wide steps save more on this string than their powers cost.
#[inline(always)]
fn is_long<R: Register, const WIDE: usize>(bytes: Bytes<'_>) -> bool {
    bytes.len() >= 2 * Blocks::<R, WIDE>::BYTES
}

/// Fills in as much of each table as its job needs, given H.
#[inline(always)]
pub(super) fn raise<R: Register, const WIDE: usize>(
    token: R::Token,
    jobs: &[&Job<'_>],
    keys: &mut [MessageKeys],
) {
    let mut powers = [Blocks::<R, 1>::splat(token, ONE); TABLE];
    for (jobs, keys) in jobs.chunks(R::BLOCKS).zip(keys.chunks_mut(R::BLOCKS)) {
        let mut long = false;
        for (job, keys) in jobs.iter().zip(&mut *keys) {
            long |= is_long::<R, WIDE>(job.aad) | is_long::<R, WIDE>(job.input);
            keys[HIGHEST] = ONE;
        }
        powers[1] = Blocks::from_fn(token, |lane| keys[lane.min(keys.len() - 1)][H]);
        let highest = if long { Blocks::<R, WIDE>::LANES } else { SHORT / 16 };
        for n in 2..highest + 1 {
            powers[n] = Reflected::multiply(powers[n / 2], powers[n - n / 2]);
            for (keys, &power) in keys.iter_mut().zip(powers[n].as_blocks()) {
                keys[HIGHEST - n] = power;
            }
        }
    }
}

/// The hash of both strings, each padded with zeros, and then of their lengths in bits.
///
/// A step takes `WIDE` registers, or the `NARROW` that hold [`SHORT`] bytes.
#[inline(always)]
pub(super) fn hash<R: Register, const WIDE: usize, const NARROW: usize>(
    token: R::Token,
    keys: &MessageKeys,
    aad: Bytes<'_>,
    plaintext: Bytes<'_>,
) -> Block {
    let table = Table::<R> { token, powers: Block::flatten(keys).into() };
    // Without associated data this is a leading block of zeros, which changes no hash.
    let mut pending = table.in_first_lane(aad.padded_block());
    for part in usize::from(aad.len() <= 16)..2 {
        let bytes = if part == 0 { aad.skip(16) } else { plaintext };
        pending = table.absorb::<WIDE, NARROW>(pending, bytes);
    }
    let bits = |bytes: Bytes<'_>| u128::from(8 * bytes.len() as u64);
    let lengths = table.in_first_lane(Block::from_le(bits(plaintext) << 64 | bits(aad)));
    gf::sum(Reflected::reduce(table.times(pending, 2) ^ table.times(lengths, 1)))
}

#[derive(Clone, Copy)]
struct Table<'k, R: Register> {
    token: R::Token,
    powers: Bytes<'k>,
}

impl<R: Register> Table<'_, R> {
    #[inline(always)]
    fn in_first_lane(self, block: Block) -> Blocks<R, 1> {
        Blocks::from_fn(self.token, |lane| if lane == 0 { block } else { Block::ZERO })
    }

    /// Every lane times H^`n`.
    #[inline(always)]
    fn times(self, elements: Blocks<R, 1>, n: usize) -> Product<R, 1> {
        Product::of(elements, Blocks::splat(self.token, self.powers.block(16 * (HIGHEST - n))))
    }

    /// Continues a pending hash over `bytes`, padded with zeros.
    #[inline(always)]
    fn absorb<const WIDE: usize, const NARROW: usize>(
        self,
        mut pending: Blocks<R, 1>,
        bytes: Bytes<'_>,
    ) -> Blocks<R, 1> {
        let (token, mut at) = (self.token, 0);
        if const { WIDE > NARROW } && is_long::<R, WIDE>(bytes) {
            while bytes.len() - at >= Blocks::<R, WIDE>::BYTES {
                pending = self.whole_step::<WIDE>(pending, bytes, at);
                at += Blocks::<R, WIDE>::BYTES;
            }
        }
        while bytes.len() - at >= SHORT {
            pending = self.whole_step::<NARROW>(pending, bytes, at);
            at += SHORT;
        }
        if at < bytes.len() {
            let (len, rest) = (bytes.len() - at, Blocks::load_rest(token, bytes, at, true));
            let count = len.div_ceil(16);
            let powers = Blocks::<R, NARROW>::load(token, self.powers, 16 * (TABLE - count));
            let sum = Product::of(rest & first_bytes(token, len), powers).sum_registers();
            pending = Reflected::reduce(sum ^ self.times(pending, count));
        }
        pending
    }

    /// Continues a pending hash over `N` registers of `bytes`, from byte `at`.
    #[inline(always)]
    fn whole_step<const N: usize>(
        self,
        pending: Blocks<R, 1>,
        bytes: Bytes<'_>,
        at: usize,
    ) -> Blocks<R, 1> {
        let (token, count) = (self.token, Blocks::<R, N>::LANES);
        let (bytes, mut sum) = (bytes.slice(at, 16 * count), Product::zero(token));
        unroll!(n < N => {
            let blocks = Blocks::<R, 1>::load(token, bytes, 16 * R::BLOCKS * n);
            if R::BLOCKS == 1 && n + 1 == N {
                // Alone in its register, the last block can skip its multiplication by H^0.
                sum.high ^= blocks;
            } else {
                let powers = Blocks::load(token, self.powers, 16 * (TABLE - count + R::BLOCKS * n));
                sum = (sum ^ Product::of(blocks, powers)).pin();
            }
        });
        // Only this term waits for the step before.
        Reflected::reduce(sum ^ self.times(pending, count))
    }
}
