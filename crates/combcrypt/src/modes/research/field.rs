//! What these modes need of GF(2^128) beyond [`crate::gf`]. Functions take *elements*, as there.

use crate::aes::gf::{Order, Plain};
use crate::arch::{Block, Blocks, Register, RoundKeys};

/// x^128, in [`Plain`] order.
const OVERFLOW: u128 = 0x87;

/// A [`Plain`] element by which many others are multiplied, each product being reduced.
///
/// It is kept times 1 and times x^64, one for each half of the other operand. The product
/// then has only 192 bits, which saves one of six carry-less multiplications.
#[derive(Clone, Copy)]
pub(super) struct Multiplier<R, const N: usize>([Blocks<R, N>; 2]);

impl<R: Register, const N: usize> Multiplier<R, N> {
    #[inline(always)]
    pub fn new(element: Blocks<R, N>) -> Self {
        Self([element, Self::times_x64(element)])
    }

    #[inline(always)]
    pub fn element(&self) -> Blocks<R, N> {
        self.0[0]
    }

    #[inline(always)]
    pub fn times(&self, element: Blocks<R, N>) -> Blocks<R, N> {
        let [low, high] = narrow_product(element, self.0);
        low ^ Self::times_x64(high)
    }

    /// Encrypts `blocks` and, among the rounds, multiplies `element` in place.
    #[inline(always)]
    pub fn times_beside(
        &self,
        element: &mut Blocks<R, N>,
        aes: &RoundKeys<R, N>,
        blocks: Blocks<R, N>,
    ) -> Blocks<R, N> {
        assert!(N <= 4);
        aes.encrypt_beside(
            [blocks],
            #[inline(always)]
            |round| {
                let n = round / 2;
                if round % 2 == 0 && n < N {
                    let part = Multiplier([self.0[0].split()[n], self.0[1].split()[n]]);
                    element.set_part(n, part.times(element.split()[n]).pin());
                }
            },
        )[0]
    }

    #[inline(always)]
    fn times_x64(element: Blocks<R, N>) -> Blocks<R, N> {
        element.shift_bytes::<8>() ^ element.clmul(true, element.constant(OVERFLOW), false)
    }
}

/// The low half of `element` times one factor, plus its high half times another, as two
/// parts that lie 64 bits apart.
#[inline(always)]
pub(super) fn narrow_product<R: Register, const N: usize>(
    element: Blocks<R, N>,
    [for_low, for_high]: [Blocks<R, N>; 2],
) -> [Blocks<R, N>; 2] {
    [
        element.clmul(false, for_low, false) ^ element.clmul(true, for_high, false),
        element.clmul(false, for_low, true) ^ element.clmul(true, for_high, true),
    ]
}

/// Doubles a big-endian block.
#[inline(always)]
pub(super) fn double_block<R: Register, const N: usize>(block: Blocks<R, N>) -> Blocks<R, N> {
    Plain::double(block.reverse_bytes()).reverse_bytes()
}

/// Multiplies a [`Plain`] element by a small constant, whose bits are its coefficients.
#[inline(always)]
pub(super) fn times<const BY: u8, R: Register, const N: usize>(
    mut element: Blocks<R, N>,
) -> Blocks<R, N> {
    let mut product = element.constant(0);
    for bit in 0..BY.ilog2() {
        if BY >> bit & 1 == 1 {
            product ^= element;
        }
        element = Plain::double(element);
    }
    product ^ element
}

/// The masks of consecutive blocks of one message, as [`Plain`] elements that double from
/// each lane to the next. The first comes and goes as a block.
pub(super) struct Doublings<R, const N: usize>(Blocks<R, N>);

impl<R: Register, const N: usize> Doublings<R, N> {
    #[inline(always)]
    pub fn new(token: R::Token, first: Block) -> Self {
        let first = Blocks::<R, N>::splat(token, first).reverse_bytes();
        let powers = Blocks::from_fn(token, |lane| Block::from_le(1 << lane));
        Self(Plain::scale(first, powers))
    }

    /// Returns the masks, and moves on by as many blocks as there are lanes.
    #[inline(always)]
    pub fn step(&mut self) -> Blocks<R, N> {
        let next = Plain::shift(self.0, Blocks::<R, N>::LANES as u32);
        std::mem::replace(&mut self.0, next)
    }

    /// The mask of the next block.
    #[inline(always)]
    pub fn first(self) -> Block {
        self.0.reverse_bytes().first()
    }
}
