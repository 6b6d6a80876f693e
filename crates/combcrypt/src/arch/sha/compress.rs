//! What a back end provides for a compression function, and the loops that are built on it.

use std::cell::Cell;

use super::{Iterations, Lockstep, Walk};
use crate::arch::{Block, Bytes, Output};

/// A compression function on several lanes. A value proves that the CPU can run it.
///
/// Every method must be `#[inline(always)]`.
pub(crate) trait Compress {
    /// A chaining value in each lane.
    type State: Copy;

    const LANES: usize;
    /// Whether it pays to know that all lanes have the same block, and so the same schedule.
    const SHARES: bool = false;

    /// Loads each lane's chaining value, which has the byte order of a digest.
    fn load<'a>(&self, chain: impl Fn(usize) -> Bytes<'a>) -> Self::State;
    fn store<'a>(&self, state: &Self::State, chain: impl Fn(usize) -> Output<'a>);
    fn xor(&self, state: &mut Self::State, other: &Self::State);
    /// `SHARED` promises that every lane has the same block.
    fn compress<'a, const SHARED: bool>(
        &self,
        state: &mut Self::State,
        block: impl Fn(usize) -> Bytes<'a>,
    );
    /// Ends a message of one block and a digest, as HMAC has them: mixes in the first `len`
    /// bytes of `digest` and the padding that follows them.
    fn compress_digest(&self, state: &mut Self::State, digest: &Self::State, len: usize);
}

/// A loop around a compression function, with its arguments.
pub(crate) trait Loop {
    /// Must be `#[inline(always)]`.
    fn run<C: Compress>(self, unit: C, lanes: usize);
}

/// Every [`Loop`] that a [`Unit`](super::Unit) can be given.
pub(crate) enum Work<'t, 'a, const B: usize> {
    Walk(Walk<'t, 'a, B>),
    Lockstep(Lockstep<'t, 'a, B>),
    Iterations(Iterations<'t>),
}

/// A back end's entry point, which is compiled once for each loop.
pub(crate) trait Enter {
    fn enter(self, work: impl Loop);
}

impl<const B: usize> Work<'_, '_, B> {
    #[inline(always)]
    pub fn run_in(self, entry: impl Enter) {
        match self {
            Self::Walk(work) => entry.enter(work),
            Self::Lockstep(work) => entry.enter(work),
            Self::Iterations(work) => entry.enter(work),
        }
    }
}

/// A chaining value in memory, in the byte order of a digest. Smaller ones leave its end unused.
#[repr(C, align(64))]
pub(crate) struct Chain([Cell<u8>; 64]);

impl Chain {
    #[inline(always)]
    pub const fn new() -> Self {
        Self([const { Cell::new(0) }; 64])
    }

    #[inline(always)]
    pub fn output(&self) -> Output<'_> {
        self.0[..].into()
    }

    #[inline(always)]
    pub fn bytes(&self) -> Bytes<'_> {
        self.output().as_bytes()
    }

    #[inline(always)]
    pub fn block(&self, index: usize) -> Block {
        self.bytes().block(16 * index)
    }

    /// Sets the value for a hash with blocks of `B` bytes, given 16 bytes at a time.
    #[inline(always)]
    pub fn set<const B: usize>(&self, block: impl Fn(usize) -> Block) {
        for i in 0..B / 32 {
            self.output().set_block(16 * i, block(i));
        }
    }
}
