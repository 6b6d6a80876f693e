//! Numbers modulo 2^130 - 5 in vector lanes, cut into limbs that suit the multiplier.
//!
//! A limb has room to spare in its 64-bit word, so numbers are added limb by limb, and four
//! products can be summed before one reduction. A part of a product at 2^130 or above comes back
//! at the bottom, times 5.

use crate::arch::words::{Multiply52, ProductWords, WordToken, Words};

/// One way to cut numbers into limbs. Its methods must be `#[inline(always)]`.
pub(super) trait Radix: Copy {
    type Token: WordToken<U64 = Self::V>;
    type V: ProductWords<Token = Self::Token>;
    /// The limbs, from the lowest.
    type Number: Copy + AsRef<[Self::V]> + AsMut<[Self::V]>;
    /// A number that is ready to be multiplied by.
    type Factor: Copy;
    /// A sum of at most four products.
    type Sum: Copy;

    fn token(self) -> Self::Token;

    /// Cuts up the number whose 64-bit words these are. The third is at most 4.
    fn split(self, words: [Self::V; 3]) -> Self::Number;
    /// The words of a number from [`reduce`](Self::reduce), which is below twice the modulus.
    fn join(self, number: Self::Number) -> [Self::V; 3];

    /// Prepares a number from `split` or `reduce`.
    fn factor(self, number: Self::Number) -> Self::Factor;
    fn empty_sum(self) -> Self::Sum;
    /// Adds a product. `number` may be the sum of two from `split` or `reduce`.
    fn add_product(self, sum: Self::Sum, number: Self::Number, by: &Self::Factor) -> Self::Sum;
    /// Carries, until no limb is more than slightly too large.
    fn reduce(self, sum: Self::Sum) -> Self::Number;

    #[inline(always)]
    fn splat(self, word: u64) -> Self::V {
        Self::V::splat(self.token(), word)
    }

    /// The low `bits` bits of each word.
    #[inline(always)]
    fn low(self, words: Self::V, bits: u32) -> Self::V {
        words & self.splat((1 << bits) - 1)
    }

    #[inline(always)]
    fn multiply(self, number: Self::Number, by: &Self::Factor) -> Self::Number {
        self.reduce(self.add_product(self.empty_sum(), number, by))
    }

    /// The hash plus a block, given by its halves, with the one bit above it.
    #[inline(always)]
    fn add_block(self, mut hash: Self::Number, [low, high]: [Self::V; 2]) -> Self::Number {
        let block = self.split([low, high, self.splat(1)]);
        for i in 0..hash.as_ref().len() {
            hash.as_mut()[i] = hash.as_ref()[i] + block.as_ref()[i];
        }
        hash
    }

    /// Poly1305's step: (hash + block) * r.
    #[inline(always)]
    fn step(self, hash: Self::Number, block: [Self::V; 2], r: &Self::Factor) -> Self::Number {
        self.multiply(self.add_block(hash, block), r)
    }

    /// The first four powers of a number.
    #[inline(always)]
    fn powers(self, r: Self::Number) -> [Self::Factor; 4] {
        let first = self.factor(r);
        let square = self.multiply(r, &first);
        let second = self.factor(square);
        let third = self.factor(self.multiply(square, &first));
        [first, second, third, self.factor(self.multiply(square, &second))]
    }

    /// Four steps with one reduction, given r's [`powers`](Self::powers) and each block by its
    /// number: (hash + m0) * r^4 + m1 * r^3 + m2 * r^2 + m3 * r.
    #[inline(always)]
    fn four_steps(
        self,
        hash: Self::Number,
        block: impl Fn(usize) -> [Self::V; 2],
        powers: &[Self::Factor; 4],
    ) -> Self::Number {
        // The products that need not wait for the hash go first.
        let mut sum = self.empty_sum();
        unrolled!(index in [3 2 1] {
            let [low, high] = block(index);
            sum = self.add_product(sum, self.split([low, high, self.splat(1)]), &powers[3 - index]);
        });
        self.reduce(self.add_product(sum, self.add_block(hash, block(0)), &powers[3]))
    }
}

#[inline(always)]
fn times_five<V: Words>(words: V) -> V {
    words + words.shl(2)
}

/// Five limbs of 26 bits, for multipliers of 32 bits.
///
/// Limbs stay below 2^28 and those of factors below 2^29, so the twenty terms in a limb of a sum
/// stay below 2^62.
#[derive(Clone, Copy)]
pub(super) struct Radix26<T>(pub T);

impl<T: WordToken> Radix26<T> {
    /// Moves the excess of a limb to the next.
    #[inline(always)]
    fn carry(self, limbs: &mut [T::U64; 5], from: usize) {
        let (excess, to) = (limbs[from].shr(26), (from + 1) % 5);
        limbs[from] = self.low(limbs[from], 26);
        limbs[to] = limbs[to] + if to == 0 { times_five(excess) } else { excess };
    }
}

impl<T: WordToken> Radix for Radix26<T> {
    type Token = T;
    type V = T::U64;
    type Number = [T::U64; 5];
    /// The four upper limbs times 5, and then all five as they are.
    type Factor = [T::U64; 9];
    type Sum = [T::U64; 5];

    #[inline(always)]
    fn token(self) -> T {
        self.0
    }

    #[inline(always)]
    fn split(self, [low, high, top]: [T::U64; 3]) -> Self::Number {
        [
            self.low(low, 26),
            self.low(low.shr(26), 26),
            self.low(low.shr(52) | high.shl(12), 26),
            self.low(high.shr(14), 26),
            high.shr(40) | top.shl(24),
        ]
    }

    #[inline(always)]
    fn join(self, mut limbs: Self::Number) -> [T::U64; 3] {
        unrolled!(from in 0..4 { self.carry(&mut limbs, from) });
        let [a, b, c, d, e] = limbs;
        [a | b.shl(26) | c.shl(52), c.shr(12) | d.shl(14) | e.shl(40), e.shr(24)]
    }

    #[inline(always)]
    fn factor(self, [a, b, c, d, e]: Self::Number) -> Self::Factor {
        [times_five(b), times_five(c), times_five(d), times_five(e), a, b, c, d, e]
    }

    #[inline(always)]
    fn empty_sum(self) -> Self::Sum {
        [self.splat(0); 5]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_product(self, mut sum: Self::Sum, number: Self::Number, by: &Self::Factor) -> Self::Sum {
        // Each limb of the factor is loaded once, for all its terms.
        unrolled!(k in [4 3 5 2 6 1 7 0 8] {
            unroll!(i < 5 => {
                if let Some(&limb) = number.get((4 + i).wrapping_sub(k)) {
                    sum[i] = sum[i].add_product(limb, by[k]);
                }
            });
        });
        sum
    }

    #[inline(always)]
    fn reduce(self, mut sum: Self::Sum) -> Self::Number {
        // Two chains of carries run side by side.
        unrolled!(from in [3 0 4 1 2 0 3] { self.carry(&mut sum, from) });
        sum
    }
}

/// Limbs of 44, 44 and 42 bits, for multipliers of 52 bits.
///
/// Limbs stay below 2^46 and those of factors below 2^49, so the multiplier sees all their bits.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(super) struct Radix44<M>(pub M);

impl<M: Multiply52> Radix for Radix44<M> {
    type Token = M::Token;
    type V = <M::Token as WordToken>::U64;
    type Number = [Self::V; 3];
    /// The two upper limbs times 20, which 2^132 stands for, and then all three as they are.
    type Factor = [Self::V; 5];
    /// The sums of the low 52 bits of each limb's terms, and of their high bits.
    type Sum = [[Self::V; 3]; 2];

    #[inline(always)]
    fn token(self) -> M::Token {
        self.0.token()
    }

    #[inline(always)]
    fn split(self, [low, high, top]: [Self::V; 3]) -> Self::Number {
        [self.low(low, 44), self.low(low.shr(44) | high.shl(20), 44), high.shr(24) | top.shl(40)]
    }

    #[inline(always)]
    fn join(self, [a, b, c]: Self::Number) -> [Self::V; 3] {
        let b = b + a.shr(44);
        let c = c + b.shr(44);
        [self.low(a, 44) | b.shl(44), self.low(b, 44).shr(20) | c.shl(24), c.shr(40)]
    }

    #[inline(always)]
    fn factor(self, [a, b, c]: Self::Number) -> Self::Factor {
        [times_five(b).shl(2), times_five(c).shl(2), a, b, c]
    }

    #[inline(always)]
    fn empty_sum(self) -> Self::Sum {
        [[self.splat(0); 3]; 2]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_product(self, sum: Self::Sum, number: Self::Number, by: &Self::Factor) -> Self::Sum {
        let [mut low, mut high] = sum;
        for j in 0..3 {
            for i in 0..3 {
                low[i] = self.0.add_low(low[i], number[j], by[2 + i - j]);
                high[i] = self.0.add_high(high[i], number[j], by[2 + i - j]);
            }
        }
        [low, high]
    }

    #[inline(always)]
    fn reduce(self, [low, high]: Self::Sum) -> Self::Number {
        // High bits start 8 bits into the next limb, and those of the last limb at 2^140. They
        // are below 2^42 there, so 5 * 2^10 times as much is still a word.
        let a = low[0] + times_five(high[2]).shl(10);
        let (b, c) = (low[1] + high[0].shl(8), low[2] + high[1].shl(8));
        [
            self.0.add_low(self.low(a, 44), c.shr(42), self.splat(5)),
            self.low(b, 44) + a.shr(44),
            self.low(c, 42) + b.shr(44),
        ]
    }
}
