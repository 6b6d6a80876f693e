//! Arithmetic in GF(2^128) modulo x^128 + x^7 + x^2 + x + 1, lane by lane, in constant time.
//!
//! The functions here take *elements*. Adding two is XOR. Standards disagree on which
//! element a block stands for:
//!
//! | Standard | Its [`Order`] | A block becomes an element, and back, by |
//! |---|---|---|
//! | XTS | [`Plain`] | nothing |
//! | CMAC, OCB, PMAC, SIV | [`Plain`] | [`reverse_bytes`](Blocks::reverse_bytes) |
//! | GCM | [`Reflected`] | [`reverse_bytes`](Blocks::reverse_bytes) |

mod product;

use std::hint::black_box;

pub(crate) use product::Product;

use crate::arch::{Block, Blocks, Register};

/// Multiplies a big-endian block by x, as CMAC and OCB do. For key set-up.
pub(crate) fn double(block: Block) -> Block {
    let value = block.to_be();
    let overflow = black_box((value >> 64) as i64 >> 63) as u128;
    Block::from_be(value << 1 ^ (overflow & 0x87))
}

/// Undoes [`double`].
pub(crate) fn halve(block: Block) -> Block {
    let value = block.to_be();
    let underflow = black_box((value as i64) << 63 >> 63) as u128;
    Block::from_be(value >> 1 ^ (underflow & (1 << 127 | 0x43)))
}

/// The sum of all lanes.
#[inline(always)]
pub(crate) fn sum<R: Register, const N: usize>(elements: Blocks<R, N>) -> Block {
    let mut sum = Block::ZERO;
    sum_registers(elements).for_each(|_, block| sum ^= block);
    sum
}

/// Adds all registers up into one.
#[inline(always)]
pub(crate) fn sum_registers<R: Register, const N: usize>(elements: Blocks<R, N>) -> Blocks<R, 1> {
    let mut sum = elements.part(0);
    for n in 1..N {
        sum ^= elements.part(n);
    }
    sum
}

/// Which bit of an element, read as a little-endian number, stands for which power of x.
pub(crate) trait Order {
    /// Multiplies by x.
    fn double<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N>;

    /// Prepares an element to be the second operand of multiplications. Sums and
    /// products of factors are factors again.
    fn factor<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N>;

    /// The element that a product, or a sum of products, stands for.
    fn reduce<R: Register, const N: usize>(product: Product<R, N>) -> Blocks<R, N>;

    #[inline(always)]
    fn multiply<R: Register, const N: usize>(
        element: Blocks<R, N>,
        factor: Blocks<R, N>,
    ) -> Blocks<R, N> {
        Self::reduce(Product::of(element, factor))
    }
}

/// Bit `i` stands for x^i. Every element is its own factor.
pub(crate) struct Plain;

impl Plain {
    /// Multiplies by the low 64 bits of `word`.
    #[inline(always)]
    pub fn scale<R: Register, const N: usize>(
        element: Blocks<R, N>,
        word: Blocks<R, N>,
    ) -> Blocks<R, N> {
        let (low, middle) = (element.clmul(false, word, false), element.clmul(true, word, false));
        low ^ middle.shift_bytes::<8>() ^ middle.clmul(true, low.constant(0x87), false)
    }

    /// Multiplies by x^`bits`, for `bits` from 1 to 63.
    #[inline(always)]
    pub fn shift<R: Register, const N: usize>(element: Blocks<R, N>, bits: u32) -> Blocks<R, N> {
        let carries = element.shr64(64 - bits);
        let shifted = match bits {
            8 => element.shift_bytes::<1>(),
            16 => element.shift_bytes::<2>(),
            _ => element.shl64(bits) ^ carries.shift_bytes::<8>(),
        };
        shifted ^ carries.clmul(true, element.constant(0x87), false)
    }
}

impl Order for Plain {
    #[inline(always)]
    fn double<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N> {
        shift_up(element, 0x87)
    }

    #[inline(always)]
    fn factor<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N> {
        element
    }

    /// x^128 is 0x87, which folds away the top 64 bits, twice over.
    #[inline(always)]
    fn reduce<R: Register, const N: usize>(product: Product<R, N>) -> Blocks<R, N> {
        let Product { low, middle, high } = product;
        let modulus = low.constant(0x87);
        let middle = middle ^ high.shift_bytes::<8>() ^ high.clmul(true, modulus, false);
        low ^ middle.shift_bytes::<8>() ^ middle.clmul(true, modulus, false)
    }
}

/// Bit `127 - i` stands for x^i.
///
/// The carry-less product of two such numbers lies one bit too low, which amounts to a
/// multiplication by x. A factor has been divided by x to make up for that (RFC 8452,
/// appendix A).
pub(crate) struct Reflected;

impl Reflected {
    /// Divides the number by 2^64, by adding the multiple of the modulus that clears its low half.
    #[inline(always)]
    fn fold<R: Register, const N: usize>(value: Blocks<R, N>) -> Blocks<R, N> {
        swap_halves(value) ^ value.clmul(false, value.constant(0xc2 << 56), false)
    }
}

impl Order for Reflected {
    #[inline(always)]
    fn double<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N> {
        let carries = swap_halves(element.shl64(63)).sign32();
        element.shr64(1) ^ (carries & element.constant(0xe1 << 120 | 1 << 63))
    }

    #[inline(always)]
    fn factor<R: Register, const N: usize>(element: Blocks<R, N>) -> Blocks<R, N> {
        shift_up(element, 0xc2 << 120 | 1)
    }

    #[inline(always)]
    fn reduce<R: Register, const N: usize>(product: Product<R, N>) -> Blocks<R, N> {
        product.high ^ Self::fold(product.middle ^ Self::fold(product.low))
    }
}

/// Shifts all 128 bits up by one, and adds `overflow` where a bit falls off the top.
/// Bits 64 to 95 of `overflow` must be clear.
#[inline(always)]
fn shift_up<R: Register, const N: usize>(value: Blocks<R, N>, overflow: u128) -> Blocks<R, N> {
    let tops = value.permute([12, 13, 14, 15, 12, 13, 14, 15, 4, 5, 6, 7, 12, 13, 14, 15]);
    value.add64(value) ^ (tops.sign32() & value.constant(overflow | 1 << 64))
}

#[inline(always)]
pub(crate) fn swap_halves<R: Register, const N: usize>(value: Blocks<R, N>) -> Blocks<R, N> {
    value.permute([8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7])
}
