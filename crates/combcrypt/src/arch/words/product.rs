//! What arithmetic on long numbers needs of a vector besides [`Words`].

use super::Words;
use crate::arch::Bytes;

/// Further operations on 64-bit words.
pub(crate) trait ProductWords: Words<Word = u64> {
    /// Adds the full product of the low 32 bits of `a` and of `b`.
    fn add_product(self, a: Self, b: Self) -> Self;

    /// `then` in the lanes where `self` is above `bound`, and `otherwise` elsewhere. The numbers
    /// that it compares must be public, and below 2^63.
    fn if_above(self, bound: u64, then: Self, otherwise: Self) -> Self;

    /// Loads the low and the high halves of as many consecutive 16-byte blocks as there are
    /// lanes. The blocks must exist, and [`block_in`](Self::block_in) gives their order.
    fn load_halves(token: Self::Token, bytes: Bytes<'_>) -> [Self; 2];

    /// Which block [`load_halves`](Self::load_halves) puts in a lane.
    #[inline(always)]
    fn block_in(lane: usize) -> usize {
        lane / 2 + lane % 2 * (Self::LANES / 2)
    }
}
