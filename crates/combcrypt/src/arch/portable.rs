//! The back end for any CPU: four blocks in ordinary integers, with no tables.
//!
//! Carry-less products use integer multiplication, which takes constant time on current
//! 64-bit CPUs, though not on some small 32-bit ones.

use super::register::{entry_point, slot_of};
use super::{Block, Bytes, Kernel, Output, Register, bitslice, wipe};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Portable([Block; 4]);

entry_point!(Portable);

impl Portable {
    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(Block, Block) -> Block) -> Self {
        Self::from_fn((), |i| f(self.0[i], other.0[i]))
    }

    /// Not inlined: AES dwarfs the call, and the code of every mode shrinks.
    #[inline(never)]
    fn zip64(self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        let (a, b) = (self.words(), other.words());
        Self::from_words(std::array::from_fn(|i| f(a[i], b[i])))
    }

    #[inline(always)]
    fn words(self) -> [u64; 8] {
        std::array::from_fn(|i| (self.0[i / 2].to_le() >> (i % 2 * 64)) as u64)
    }

    #[inline(always)]
    fn from_words(words: [u64; 8]) -> Self {
        let word = |i: usize| u128::from(words[i]);
        Self::from_fn((), |i| Block::from_le(word(2 * i + 1) << 64 | word(2 * i)))
    }

    /// Applies a bitsliced step to blocks in their usual form.
    #[inline(always)]
    fn sliced(self, step: impl FnOnce(bitslice::Planes) -> bitslice::Planes) -> Self {
        Self::from_words(bitslice::unslice(step(bitslice::slice(self.words()))))
    }

    #[inline(never)]
    fn call<const INVERSE: bool>(self, rounds: usize, key: &dyn Fn(usize) -> Self) -> Self {
        self.sliced(|planes| {
            bitslice::cipher::<INVERSE>(planes, rounds, |round| key(round).words())
        })
    }
}

impl Register for Portable {
    type Token = ();

    const BLOCKS: usize = 4;
    const ADDS_LAST_KEY: bool = false;
    const PREPARES_KEYS: bool = true;

    #[inline(always)]
    fn enter<K: Kernel<A>, A, const N: usize>((): (), args: A) {
        // SAFETY: the entry point enables no features.
        unsafe { K::entry::<N>((), args) }.below(wipe::CALLEES).erase();
    }

    #[inline(always)]
    fn token(self) {}

    #[inline(always)]
    fn splat((): (), block: Block) -> Self {
        Self([block, block, block, block])
    }

    #[inline(always)]
    fn from_fn((): (), mut block: impl FnMut(usize) -> Block) -> Self {
        Self([block(0), block(1), block(2), block(3)])
    }

    #[inline(always)]
    fn block(self, index: usize) -> Block {
        self.0[index]
    }

    #[inline(always)]
    fn load((): (), bytes: Bytes<'_>) -> Self {
        Self::from_fn((), |i| bytes.block(16 * i))
    }

    #[inline(always)]
    fn store(self, output: Output<'_>) {
        output.copy_from(Block::flatten(&self.0).into());
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }

    fn add32(self, other: Self) -> Self {
        const LOW: u64 = 0xffff_ffff;
        self.zip64(other, |a, b| (a.wrapping_add(b) & LOW) | (a & !LOW).wrapping_add(b & !LOW))
    }

    fn add64(self, other: Self) -> Self {
        self.zip64(other, u64::wrapping_add)
    }

    fn eq64(self, other: Self) -> Self {
        self.zip64(other, |a, b| (((a ^ b) | (a ^ b).wrapping_neg()) >> 63).wrapping_sub(1))
    }

    fn shl64(self, bits: u32) -> Self {
        self.zip64(self, |a, _| a << bits)
    }

    fn shr64(self, bits: u32) -> Self {
        self.zip64(self, |a, _| a >> bits)
    }

    fn sign32(self) -> Self {
        self.zip64(self, |a, _| (a >> 31 & 0x1_0000_0001).wrapping_mul(0xffff_ffff))
    }

    #[inline(never)]
    fn shuffle(self, control: Self) -> Self {
        self.zip(control, |block, control| {
            let bytes = block.bytes();
            let pick = |from: u8| bytes[usize::from(from % 16)] & (from >> 7).wrapping_sub(1);
            Block::new(control.bytes().map(pick))
        })
    }

    #[inline(never)]
    fn clmul(self, high: bool, other: Self, other_high: bool) -> Self {
        let (a, b) = (self.words(), other.words());
        let product = |i| clmul(a[2 * i + usize::from(high)], b[2 * i + usize::from(other_high)]);
        Self::from_fn((), |i| Block::from_le(product(i)))
    }

    #[inline(never)]
    fn sub_shift(self) -> Self {
        self.sliced(|planes| bitslice::shift_rows::<false>(bitslice::sub_bytes(planes)))
    }

    #[inline(never)]
    fn inv_mix(self) -> Self {
        self.sliced(bitslice::inv_mix_columns)
    }

    #[inline(never)]
    fn prepare_key(self) -> Self {
        Self::from_words(bitslice::slice(self.words()))
    }

    #[inline(always)]
    fn cipher<C: super::Call, const N: usize, const M: usize>(
        mut sets: [[Self; N]; M],
        rounds: usize,
        key: impl Fn(usize, usize) -> Self,
        mut between: impl FnMut(&mut [[Self; N]; M], usize),
        addend: impl Fn(usize, usize) -> Option<Self>,
    ) -> [[Self; N]; M] {
        for round in 0..9 {
            between(&mut sets, round);
        }
        let call = if const { C::INVERSE } { Self::call::<true> } else { Self::call::<false> };
        unroll!(m < M => {
            unroll!(n < N => {
                let result = call(sets[m][n], rounds, &|round| key(slot_of(round, rounds), n));
                sets[m][n] = addend(m, n).map_or(result, |addend| result.xor(addend));
            });
        });
        sets
    }
}

/// A carry-less product from integer ones.
///
/// Each operand is split into five parts that keep every fifth bit. At most 13 bits then
/// meet in any column, so their carries die out in the gaps, which are masked off.
#[inline(never)]
fn clmul(a: u64, b: u64) -> u128 {
    const FIFTHS: u128 = 0x2108_4210_8421_0842_1084_2108_4210_8421;
    let part = |x: u64, i: usize| u128::from(x & (FIFTHS << i) as u64);
    let mut product = 0;
    for column in 0..5 {
        let term = |i| part(a, i).wrapping_mul(part(b, (column + 5 - i) % 5));
        product |= (0..5).fold(0, |sum, i| sum ^ term(i)) & FIFTHS << column;
    }
    product
}
