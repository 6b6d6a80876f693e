//! Poly1305 in ordinary registers, with limbs of 64 bits.

use super::reader::Reader;
use super::{BLOCK, CLAMP};
use crate::arch::{Block, Output, Span};
use crate::batch::view::AeadJob;
use crate::keystreams::text;

/// A number that is not fully reduced: `low` + 2^128 * `top`.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub low: u128,
    pub top: u64,
}

impl Number {
    #[inline(always)]
    pub fn from_words([low, high, top]: [u64; 3]) -> Self {
        Self { low: u128::from(high) << 64 | u128::from(low), top }
    }

    #[inline(always)]
    pub fn words(self) -> [u64; 3] {
        [self.low as u64, (self.low >> 64) as u64, self.top]
    }

    // All sums and products here fit. They are written as wrapping, since a check for overflow
    // would be a branch on a secret.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let (low, carry) = self.low.overflowing_add(other.low);
        Self { low, top: self.top.wrapping_add(other.top).wrapping_add(carry.into()) }
    }

    /// The same number modulo 2^130 - 5, with a `top` of at most 4.
    #[inline(always)]
    pub fn reduced(self) -> Self {
        let wrapped = (self.top & !3).wrapping_add(self.top >> 2);
        Self { top: self.top & 3, ..self }.plus(Self { low: wrapped.into(), top: 0 })
    }

    /// The product with a clamped r, [reduced](Self::reduced). `top` must be at most 6.
    #[inline(always)]
    pub fn times(self, [r0, r1]: [u64; 2]) -> Self {
        let product = |a: u64, b: u64| u128::from(a).wrapping_mul(b.into());
        // r1 is a multiple of 4, so r1 * 2^128 is r1 / 4 * 5.
        let ([h0, h1, h2], wrapped) = (self.words(), r1.wrapping_add(r1 >> 2));
        let d0 = product(h0, r0).wrapping_add(product(h1, wrapped));
        let d1 = product(h0, r1).wrapping_add(product(h1, r0));
        let d1 = d1.wrapping_add(h2.wrapping_mul(wrapped).into()).wrapping_add(d0 >> 64);
        let d2 = h2.wrapping_mul(r0).wrapping_add((d1 >> 64) as u64);
        Self::from_words([d0 as u64, d1 as u64, d2]).reduced()
    }

    /// The tag, if this is the final hash and is below twice the modulus.
    #[inline(always)]
    pub fn tag(self, s: Block) -> Block {
        // Subtracting 2^130 - 5 adds 5 to the bits that the tag keeps.
        let over = self.plus(Self { low: 5, top: 0 }).top >> 2;
        Block::from_le(self.low.wrapping_add(over.wrapping_mul(5).into()).wrapping_add(s.to_le()))
    }
}

/// A tag in the making.
pub(super) struct Poly1305 {
    /// Always [reduced](Number::reduced).
    pub hash: Number,
    pub r: [u64; 2],
    s: Block,
}

impl Poly1305 {
    #[inline(always)]
    pub fn new([r, s]: [Block; 2]) -> Self {
        let r = [r.to_le() as u64 & CLAMP[0], (r.to_le() >> 64) as u64 & CLAMP[1]];
        Self { hash: Number { low: 0, top: 0 }, r, s }
    }

    #[inline(always)]
    fn step(&mut self, block: u128) {
        self.hash = self.hash.plus(Number { low: block, top: 1 }).times(self.r);
    }

    /// Takes all that is left, and pads it to a whole block.
    #[inline(always)]
    pub fn absorb<'a>(&mut self, reader: &mut Reader<'a, impl Iterator<Item = Span<'a>>>) {
        loop {
            while let Some(block) = reader.next_in_place(BLOCK) {
                self.step(u128::from_le_bytes(block.array(0)));
            }
            if reader.len() == 0 {
                return;
            }
            let block = reader.last().unwrap_or_else(
                #[inline(always)]
                || {
                    let mut seam = [0; BLOCK];
                    reader.gather(Output::from(&mut seam[..]));
                    u128::from_le_bytes(seam)
                },
            );
            self.step(block);
        }
    }

    /// Takes the job's lengths, and writes or checks its tag.
    #[inline(always)]
    pub fn deliver(mut self, job: &AeadJob<'_>) {
        self.step((text::len(job.cipher()) as u128) << 64 | job.aad().len() as u128);
        job.deliver_tag(&[self.hash.tag(self.s)]);
    }
}
