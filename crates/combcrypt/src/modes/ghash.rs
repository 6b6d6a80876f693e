//! GHASH and POLYVAL, the hashes of GCM and GCM-SIV: `Y = (Y ^ X) * H` for each block `X`.
//!
//! They differ only in how a block stands for an element. GHASH reverses its bytes and divides
//! H by x, and POLYVAL takes both as they are (RFC 8452, appendix A).
//!
//! Here each block is multiplied at once by the power of H that it will have met by the
//! end of a step, and only the sum is reduced.
//!
//! Between steps the hash is *pending*: a register of elements that stand in for the
//! last blocks so far, and still owe their multiplications. Lanes then never wait for each other.

use std::ops::Range;

use crate::aes::gf::{self, Order, Product, Reflected};
use crate::arch::{Block, Blocks, Bytes, Register, SCHEDULE, place};
use crate::drive::along::{SHORT, WIDEST, first_bytes};

/// A message's last sum may span a pending hash, a wide step and the lengths.
pub(super) const HIGHEST: usize = (SHORT + WIDEST) / 16 + 1;

/// The powers that wide steps use: those for up to eight registers of 1, 2 or 4 blocks.
const IN_STEPS: [usize; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32];

// A key has the sums of halves for `IN_STEPS`, at 8 bytes each, then the powers, and then the AES
// schedule. The shorter a message is, the further into the key it starts to read:
//
//     | sums | H^32 H^28 H^24 | H^21 ... H^2 H^1 | schedule |
const SUMS: usize = IN_STEPS.len() / 2;
/// Where the schedule starts, and so where the powers end. It is read for lanes past the end of a
/// message, and multiplied by zero.
pub(super) const AES: usize = SUMS + 3 + HIGHEST;
pub(super) const KEY_BLOCKS: usize = AES + SCHEDULE;
/// Where H itself is.
pub(super) const H: usize = place_of(1);
/// The blocks that a message of up to 128 bytes reads.
pub(super) const SHORT_KEY: Range<usize> = place_of(9)..KEY_BLOCKS;

/// The block that holds the factor H^`n`.
#[inline(always)]
const fn place_of(n: usize) -> usize {
    if n <= HIGHEST { AES - n } else { SUMS + (32 - n) / 4 }
}

#[inline(always)]
fn place_in_steps(n: usize) -> usize {
    match n {
        ..=8 => n - 1,
        9..=16 => n / 2 + 3,
        _ => n / 4 + 7,
    }
}

/// Fills in the powers of H for a key in each lane, given the factor H. Idle lanes repeat the last
/// key, and `blocks` finds a key's blocks.
///
/// It computes every power up to `consecutive`, which is at least 4. Beyond that it computes the
/// multiples of `stride` up to `step`: what a step of that many blocks needs from such registers.
#[inline(always)]
pub(super) fn raise<R: Register, const N: usize, K>(
    token: R::Token,
    keys: &mut [K],
    blocks: impl Fn(&mut K) -> &mut [Block] + Copy,
    [consecutive, stride, step]: [usize; 3],
) {
    let multiples =
        (consecutive / stride + 1..step / stride + 1).map(|n| (n * stride, n / 2 * stride));
    for (n, half) in (2..consecutive + 1).map(|n| (n, n / 2)).chain(multiples) {
        let first = gather::<R, N, K>(token, keys, blocks, place_of(half));
        let second = gather(token, keys, blocks, place_of(n - half));
        scatter(keys, blocks, place_of(n), Reflected::multiply(first, second));
    }
    for (at, &[low, high]) in IN_STEPS.as_chunks().0.iter().enumerate() {
        if low > step {
            break;
        }
        let low = gather::<R, N, K>(token, keys, blocks, place_of(low));
        let (high, first) =
            (gather(token, keys, blocks, place_of(high)), low.constant(u64::MAX.into()));
        scatter(
            keys,
            blocks,
            at,
            first.select(low, high) ^ gf::swap_halves(first.select(high, low)),
        );
    }
}

/// Block `at` of each lane's key.
#[inline(always)]
pub(super) fn gather<R: Register, const N: usize, K>(
    token: R::Token,
    keys: &mut [K],
    blocks: impl Fn(&mut K) -> &mut [Block],
    at: usize,
) -> Blocks<R, N> {
    let last = keys.len() - 1;
    Blocks::from_fn(
        token,
        #[inline(always)]
        |lane| blocks(&mut keys[lane.min(last)])[at],
    )
}

/// The inverse of [`gather`].
#[inline(always)]
pub(super) fn scatter<R: Register, const N: usize, K>(
    keys: &mut [K],
    blocks: impl Fn(&mut K) -> &mut [Block],
    at: usize,
    lanes: Blocks<R, N>,
) {
    let last = keys.len() - 1;
    lanes.for_each(
        #[inline(always)]
        |lane, block| blocks(&mut keys[lane.min(last)])[at] = block,
    );
}

/// GHASH under one key, or POLYVAL.
#[derive(Clone, Copy)]
pub(super) struct Ghash<'k, R: Register, const POLYVAL: bool = false> {
    token: R::Token,
    key: Bytes<'k>,
}

impl<'k, R: Register, const POLYVAL: bool> Ghash<'k, R, POLYVAL> {
    #[inline(always)]
    pub fn new(token: R::Token, key: &'k [Block]) -> Self {
        Self { token, key: Block::flatten(&key[..KEY_BLOCKS]).into() }
    }

    #[inline(always)]
    fn elements<const N: usize>(blocks: Blocks<R, N>) -> Blocks<R, N> {
        if POLYVAL { blocks } else { blocks.reverse_bytes() }
    }

    /// Turns a block into an element, or back.
    #[inline(always)]
    pub fn element(self, block: Block) -> Block {
        Self::elements::<1>(Blocks::splat(self.token, block)).first()
    }

    #[inline(always)]
    pub fn power(self, n: usize) -> Block {
        self.key.block(16 * (AES - n))
    }

    /// H^`highest` in lane 0, and lower powers after it.
    #[inline(always)]
    fn powers<const N: usize>(self, highest: usize) -> Blocks<R, N> {
        Blocks::load(self.token, self.key, 16 * (AES - highest))
    }

    #[inline(always)]
    pub fn times_h(self, element: Block) -> Block {
        total(self.term(element, 1))
    }

    /// An element times H^`n`.
    #[inline(always)]
    pub fn term(self, element: Block, n: usize) -> Product<R, 1> {
        Product::of(self.in_lane(0, element), Blocks::splat(self.token, self.power(n)))
    }

    /// A pending hash, with `later` blocks to follow it.
    #[inline(always)]
    pub fn settle(self, pending: Blocks<R, 1>, later: usize) -> Product<R, 1> {
        Product::of(pending, self.powers(R::BLOCKS + later))
    }

    /// The element in one lane, and zeros in the others.
    #[inline(always)]
    pub fn in_lane<const N: usize>(self, lane: usize, element: Block) -> Blocks<R, N> {
        Blocks::from_fn(self.token, |i| if i == lane { element } else { Block::ZERO })
    }

    /// The blocks times falling powers of H, from `highest`.
    #[inline(always)]
    pub fn terms<const N: usize>(self, blocks: Blocks<R, N>, highest: usize) -> Product<R, 1> {
        Product::of(Self::elements(blocks), self.powers(highest)).sum_registers()
    }

    /// Two elements, each times its own power of H, in one register if they fit.
    #[inline(always)]
    pub fn two_terms(self, terms: [(Block, usize); 2]) -> Product<R, 1> {
        let element = |lane: usize| terms.get(lane).map_or(Block::ZERO, |term| term.0);
        let factor = |lane: usize| self.power(terms[lane % 2].1);
        let token = self.token;
        if const { R::BLOCKS == 1 } {
            Product::<R, 2>::of(Blocks::from_fn(token, element), Blocks::from_fn(token, factor))
                .sum_registers()
        } else {
            Product::of(Blocks::from_fn(token, element), Blocks::from_fn(token, factor))
        }
    }

    /// Continues a pending hash over `N` registers of `bytes`.
    #[inline(always)]
    pub fn step<const N: usize>(self, pending: Blocks<R, 1>, bytes: Bytes<'_>) -> Blocks<R, 1> {
        let mut sum = Product::zero(self.token);
        unroll!(n < N => {
            sum = self.add_part::<N>(sum, pending, bytes, n + 1).pin();
        });
        Reflected::reduce(sum)
    }

    /// Part 1 to `N` of a [`step`](Self::step): the register that lies that far before the
    /// last one, which itself needs no multiplication yet. The furthest is the pending hash.
    #[inline(always)]
    pub fn add_part<const N: usize>(
        self,
        sum: Product<R, 1>,
        pending: Blocks<R, 1>,
        bytes: Bytes<'_>,
        part: usize,
    ) -> Product<R, 1> {
        let (token, last, n) = (self.token, (N - 1) * Blocks::<R, 1>::BYTES, part * R::BLOCKS);
        let factor = Blocks::splat(token, self.key.block(16 * place_of(n)));
        let place = place_in_steps(n);
        let halves = (Blocks::splat(token, self.key.block(place / 2 * 16)), place % 2 == 1);
        if part < N {
            let elements = Self::elements(Blocks::load(token, bytes, last - 16 * n)).pin();
            return sum ^ Product::karatsuba(elements, factor, halves);
        }
        let sum = (sum ^ Product::karatsuba(pending, factor, halves)).after_karatsuba();
        Product { high: sum.high ^ Self::elements(Blocks::load(token, bytes, last)), ..sum }
    }

    /// Continues a pending hash over `bytes`, padded with zeros, with `later` blocks to follow.
    /// Only more than `WIDE` registers of bytes need the powers for a wide step.
    #[inline(always)]
    pub fn absorb<const WIDE: usize, const NARROW: usize>(
        self,
        mut pending: Blocks<R, 1>,
        bytes: Bytes<'_>,
        later: usize,
    ) -> Product<R, 1> {
        let (token, mut rest) = (self.token, bytes);
        while const { WIDE > NARROW } && rest.len() > Blocks::<R, WIDE>::BYTES {
            (pending, rest) =
                (self.step::<WIDE>(pending, rest), rest.skip(Blocks::<R, WIDE>::BYTES));
        }
        while rest.len() > SHORT {
            (pending, rest) = (self.step::<NARROW>(pending, rest), rest.skip(SHORT));
        }
        let (tail, highest) =
            (Blocks::<R, NARROW>::load_tail(token, bytes, true), rest.len().div_ceil(16) + later);
        let last = Blocks::<R, NARROW>::load_rest_with(token, rest, 0, tail);
        self.settle(pending, highest) ^ self.terms(last & first_bytes(token, rest.len()), highest)
    }

    /// The hash of associated data, whose last block still owes its multiplication by H.
    #[inline(always)]
    pub fn aad<const WIDE: usize, const NARROW: usize>(self, aad: Bytes<'_>) -> Block {
        let (mut hash, mut last) = (Block::ZERO, aad);
        if aad.len() > 16 {
            let (leading, zero) = ((aad.len() - 1) / 16 * 16, self.in_lane(0, Block::ZERO));
            hash = total(self.absorb::<WIDE, NARROW>(zero, aad.take(leading), 0));
            last = aad.skip(leading);
        }
        hash ^ self.element(place::<R>(self.token, last, 0))
    }
}

/// The element that all lanes add up to.
#[inline(always)]
pub(super) fn total<R: Register>(sum: Product<R, 1>) -> Block {
    gf::sum(Reflected::reduce(sum))
}

/// The element that ends a hash: two lengths, counted in bits.
#[inline(always)]
pub(super) fn bit_lengths(high: usize, low: usize) -> Block {
    let bits = |len: usize| u128::from(8 * len as u64);
    Block::from_le(bits(high) << 64 | bits(low))
}
