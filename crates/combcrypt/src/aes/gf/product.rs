//! Carry-less products whose reduction is postponed.

use std::ops::BitXor;

use super::{sum_registers, swap_halves};
use crate::arch::{Block, Blocks, Register};

/// `low + middle * 2^64 + high * 2^128` in each lane, without carries.
///
/// Products add up by XOR, and [`Order::reduce`](super::Order::reduce) is needed only
/// once for the sum.
#[derive(Clone, Copy)]
pub(crate) struct Product<R, const N: usize> {
    pub low: Blocks<R, N>,
    pub middle: Blocks<R, N>,
    pub high: Blocks<R, N>,
}

impl<R: Register, const N: usize> Product<R, N> {
    /// The product of an element and a [factor](super::Order::factor).
    #[inline(always)]
    pub fn of(element: Blocks<R, N>, factor: Blocks<R, N>) -> Self {
        Self {
            low: element.clmul(false, factor, false),
            middle: element.clmul(false, factor, true) ^ element.clmul(true, factor, false),
            high: element.clmul(true, factor, true),
        }
    }

    /// Like [`of`](Self::of) with three multiplications for four, given the sum of the factor's
    /// `halves`, in the `high` or the low half of each lane. A sum of these is a product only
    /// [afterwards](Self::after_karatsuba).
    #[inline(always)]
    pub fn karatsuba(
        element: Blocks<R, N>,
        factor: Blocks<R, N>,
        (halves, high): (Blocks<R, N>, bool),
    ) -> Self {
        Self {
            low: element.clmul(false, factor, false),
            middle: (element ^ swap_halves(element)).clmul(high, halves, high),
            high: element.clmul(true, factor, true),
        }
    }

    #[inline(always)]
    pub fn after_karatsuba(self) -> Self {
        Self { middle: self.middle ^ self.low ^ self.high, ..self }
    }

    #[inline(always)]
    pub fn zero(token: R::Token) -> Self {
        let zero = Blocks::splat(token, Block::ZERO);
        Self { low: zero, middle: zero, high: zero }
    }

    /// Adds all registers up into one.
    #[inline(always)]
    pub fn sum_registers(self) -> Product<R, 1> {
        let Self { low, middle, high } = self;
        Product {
            low: sum_registers(low),
            middle: sum_registers(middle),
            high: sum_registers(high),
        }
    }

    /// Makes the compiler finish a running sum here, and not keep every term for the end.
    #[inline(always)]
    pub fn pin(self) -> Self {
        Self { low: self.low.pin(), middle: self.middle.pin(), high: self.high.pin() }
    }
}

impl<R: Register> Product<R, 1> {
    /// Puts the sum of all lanes of `products[lane]` in each lane.
    #[inline(always)]
    pub fn sum_each(products: &[Self]) -> Self {
        let token = products[0].low.token();
        let mut sum = Self::zero(token);
        unroll!(from < R::BLOCKS => {
            sum.low ^= Blocks::from_fn(token, #[inline(always)] |lane| products[lane].low.lane(from));
            sum.middle ^= Blocks::from_fn(token, #[inline(always)] |lane| products[lane].middle.lane(from));
            sum.high ^= Blocks::from_fn(token, #[inline(always)] |lane| products[lane].high.lane(from));
        });
        sum
    }
}

impl<R: Register, const N: usize> BitXor for Product<R, N> {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, other: Self) -> Self {
        Self {
            low: self.low ^ other.low,
            middle: self.middle ^ other.middle,
            high: self.high ^ other.high,
        }
    }
}
