//! GHASH: `Y = (Y ^ X) * H` for each block `X`, with `H = E(0)`.
//!
//! Here each block is multiplied at once by the power of H that it will have met by the
//! end of a step, and only the sum is reduced.
//!
//! Between wide steps the hash is *pending*: a register of elements that stand in for the
//! last blocks so far, and still owe their multiplications. Lanes then never wait for each other.

use std::ops::Range;

use crate::aes::gf::{self, Order, Product, Reflected};
use crate::arch::{Block, Blocks, Bytes, Kernel, Register, SCHEDULE, Width};
use crate::batch::key::{Secret, Setup};
use crate::drive::along::{SHORT, WIDEST, first_bytes};

/// A message's last sum may span a pending hash, a wide step and the lengths.
const HIGHEST: usize = (SHORT + WIDEST) / 16 + 1;

/// The powers that wide steps use: those for up to eight registers of 1, 2 or 4 blocks.
const IN_STEPS: [usize; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32];

// The shorter a message is, the further into its key it starts to read:
//
//     | H^32 H^28 H^24 | H^21 ... H^2 H^1 | AES schedule |
//     with the sums of halves in front, 8 bytes for each of `IN_STEPS`
const ABOVE: usize = IN_STEPS.len() / 2;
/// Where the schedule starts, and so where the powers end. It is read for lanes past the end of a
/// message, and multiplied by zero.
pub(super) const AES: usize = ABOVE + 3 + HIGHEST;
pub(super) const KEY_BLOCKS: usize = AES + SCHEDULE;
/// The blocks that a message of up to 128 bytes reads.
pub(super) const SHORT_KEY: Range<usize> = place_of(9)..KEY_BLOCKS;

/// The block that holds the factor H^`n`.
#[inline(always)]
const fn place_of(n: usize) -> usize {
    if n <= HIGHEST { AES - n } else { ABOVE + (32 - n) / 4 }
}

#[inline(always)]
fn place_in_steps(n: usize) -> usize {
    match n {
        ..=8 => n - 1,
        9..=16 => n / 2 + 3,
        _ => n / 4 + 7,
    }
}

pub(super) fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, AES);
    setup.encrypt(AES, Block::ZERO, place_of(1));
    setup.across::<RaiseH, _>(());
}

struct RaiseH;

impl Kernel<(&mut [(&[u8], &mut [Block])], ())> for RaiseH {
    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, args: (&mut [(&[u8], &mut [Block])], ())) {
        for keys in args.0.chunks_mut(Blocks::<R, N>::LANES) {
            let h = |lane: usize| keys[lane.min(keys.len() - 1)].1[place_of(1)];
            let h = Blocks::<R, N>::from_fn(token, h).reverse_bytes();
            let mut table = [Reflected::factor(h); AES];
            for n in (2..HIGHEST + 1).chain([24, 28, 32]) {
                let factors = (table[place_of(n / 2)], table[place_of(n - n / 2)]);
                table[place_of(n)] = Reflected::multiply(factors.0, factors.1);
            }
            for at in 0..ABOVE {
                let (low, high) = (place_of(IN_STEPS[2 * at]), place_of(IN_STEPS[2 * at + 1]));
                let (low, high, first_half) =
                    (table[low], table[high], h.constant(u64::MAX.into()));
                table[at] =
                    first_half.select(low, high) ^ gf::swap_halves(first_half.select(high, low));
            }
            for (lane, (_, blocks)) in keys.iter_mut().enumerate() {
                for (block, lanes) in blocks.iter_mut().zip(&table) {
                    *block = lanes.as_blocks()[lane];
                }
            }
        }
    }
}

/// GHASH under one key.
#[derive(Clone, Copy)]
pub(super) struct Ghash<'k, R: Register> {
    token: R::Token,
    key: Bytes<'k>,
}

impl<'k, R: Register> Ghash<'k, R> {
    #[inline(always)]
    pub fn new(token: R::Token, key: &'k Secret) -> Self {
        Self { token, key: Block::flatten(&key.blocks()[..KEY_BLOCKS]).into() }
    }

    /// Turns a block into an element, or back.
    #[inline(always)]
    pub fn element(self, block: Block) -> Block {
        Blocks::<R, 1>::splat(self.token, block).reverse_bytes().first()
    }

    #[inline(always)]
    fn power(self, n: usize) -> Block {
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
        Product::of(blocks.reverse_bytes(), self.powers(highest)).sum_registers()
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
        for part in 1..=N {
            sum = self.add_part::<N>(sum, pending, bytes, part);
        }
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
            let elements = Blocks::load(token, bytes, last - 16 * n).reverse_bytes().pin();
            return sum ^ Product::karatsuba(elements, factor, halves);
        }
        let sum = (sum ^ Product::karatsuba(pending, factor, halves)).after_karatsuba();
        Product { high: sum.high ^ Blocks::load(token, bytes, last).reverse_bytes(), ..sum }
    }

    /// The hash of `bytes`, which must be whole blocks.
    #[inline(always)]
    pub fn absorb<const WIDE: usize, const NARROW: usize>(self, bytes: Bytes<'_>) -> Block {
        let (token, step) = (self.token, Blocks::<R, WIDE>::BYTES);
        let (mut pending, mut at) = (Blocks::splat(token, Block::ZERO), 0);
        while bytes.len() - at >= step {
            pending = self.step::<WIDE>(pending, bytes.slice(at, step));
            at += step;
        }
        let mut hash = if at > 0 { total(self.settle(pending, 0)) } else { Block::ZERO };
        while at < bytes.len() {
            let len = (bytes.len() - at).min(SHORT);
            let blocks =
                Blocks::<R, NARROW>::load_rest(token, bytes, at, false) & first_bytes(token, len);
            hash = total(self.terms(blocks ^ self.in_lane(0, self.element(hash)), len / 16));
            at += len;
        }
        hash
    }
}

/// The element that all lanes add up to.
#[inline(always)]
pub(super) fn total<R: Register>(sum: Product<R, 1>) -> Block {
    gf::sum(Reflected::reduce(sum))
}
