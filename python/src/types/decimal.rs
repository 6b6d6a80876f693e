//! Powers of ten, without a division or a branch on the value.
//!
//! An odd number has an inverse modulo a power of two. Multiplying by the inverse of 5^n divides
//! a multiple of 5^n exactly, and takes every other number outside the range of the quotients.
//! Together with a shift by n, that both tests for a factor of 10^n and removes it.

use std::hint::select_unpredictable;
use std::ops::{BitAnd, Shr};

use arrow_array::ArrowNativeTypeOp;
use arrow_buffer::i256;

/// A signed integer that holds a decimal's digits.
pub trait Digits: ArrowNativeTypeOp + Shr<u8, Output = Self> + BitAnd<Output = Self> {
    /// The greatest precision that always fits.
    const PRECISION: u8;

    fn widen(self) -> i256;

    /// Keeps the low bits.
    fn narrow(wide: i256) -> Self;
}

impl Digits for i64 {
    const PRECISION: u8 = 18;

    fn widen(self) -> i256 {
        i256::from_i128(self.into())
    }

    fn narrow(wide: i256) -> Self {
        wide.as_i128() as Self
    }
}

impl Digits for i128 {
    const PRECISION: u8 = 38;

    fn widen(self) -> i256 {
        i256::from_i128(self)
    }

    fn narrow(wide: i256) -> Self {
        wide.as_i128()
    }
}

impl Digits for i256 {
    const PRECISION: u8 = 76;

    fn widen(self) -> i256 {
        self
    }

    fn narrow(wide: i256) -> Self {
        wide
    }
}

/// 10^`zeros`, and what it takes to divide by it.
#[derive(Clone, Copy)]
pub struct Power<T> {
    zeros: u8,
    pub value: T,
    inverse: T,
    low_bits: T,
    greatest_quotient: T,
}

impl<T: Digits> Power<T> {
    pub fn new(zeros: u8) -> Self {
        let power_of = |base| T::usize_as(base).pow_wrapping(zeros.into());
        let odd = power_of(5);
        // Newton's iteration doubles the number of right bits, starting from three.
        let inverse = (0..7).fold(odd, |guess, _| {
            guess.mul_wrapping(T::usize_as(2).sub_wrapping(odd.mul_wrapping(guess)))
        });
        let low_bits = power_of(2).sub_wrapping(T::ONE);
        let greatest_quotient = T::MAX_TOTAL_ORDER.div_wrapping(odd);
        Self { zeros, value: power_of(10), inverse, low_bits, greatest_quotient }
    }

    /// Whether this power divides `number`, and the quotient if it does.
    #[inline(always)]
    pub fn divide(&self, number: T) -> (bool, T) {
        let quotient = number.mul_wrapping(self.inverse);
        let in_range = (quotient <= self.greatest_quotient)
            & (quotient >= self.greatest_quotient.neg_wrapping());
        (in_range & (quotient & self.low_bits).is_zero(), quotient >> self.zeros)
    }
}

/// 10^1, 10^2, 10^4 and so on, from the greatest that `T` holds down. There are `N` of them.
pub struct Powers<T, const N: usize>([Power<T>; N]);

impl<T: Digits, const N: usize> Powers<T, N> {
    pub fn new() -> Self {
        const { assert!(N == T::PRECISION.ilog2() as usize + 1) };
        Self(std::array::from_fn(|at| Power::new(1 << (N - 1 - at))))
    }

    /// `digits / 10^scale` as a coefficient that does not end in a zero, and an exponent.
    #[inline(always)]
    pub fn normalize(&self, mut digits: T, scale: i8) -> (i256, i16) {
        let mut exponent = -i16::from(scale);
        for power in &self.0 {
            let (divides, quotient) = power.divide(digits);
            digits = select_unpredictable(divides, quotient, digits);
            exponent += i16::from(divides) * i16::from(power.zeros);
        }
        (digits.widen(), select_unpredictable(digits.is_zero(), 0, exponent))
    }

    /// Reverses [`normalize`](Self::normalize), if the result has at most `precision` digits.
    #[inline(always)]
    pub fn rescale(&self, decimal: (i256, i16), precision: u8, scale: i8) -> Option<i256> {
        let (coefficient, exponent) = decimal;
        let digits = T::narrow(coefficient);
        let zeros = i32::from(exponent) + i32::from(scale);
        let zeros = select_unpredictable(digits.is_zero(), 0, zeros);
        let bound = self.ten_to(i32::from(precision) - zeros);
        let fits = (digits.widen() == coefficient)
            & (zeros.cast_unsigned() <= precision.into())
            & (digits < bound)
            & (digits > bound.neg_wrapping());
        fits.then_some(digits.mul_wrapping(self.ten_to(zeros)).widen())
    }

    #[inline(always)]
    fn ten_to(&self, zeros: i32) -> T {
        self.0.iter().fold(T::ONE, |product, power| {
            let is_factor = zeros & i32::from(power.zeros) != 0;
            product.mul_wrapping(select_unpredictable(is_factor, power.value, T::ONE))
        })
    }
}
