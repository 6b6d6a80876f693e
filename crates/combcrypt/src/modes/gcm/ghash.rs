//! GHASH: `Y = (Y ^ X) * H` for each block `X`, with `H = E(0)`.

use crate::arch::Kernel;
use crate::arch::{Block, Blocks, Bytes, MAX_LANES, Register, SCHEDULE};
use crate::engine::{Group, Setup};
use crate::gf::{self, Order, Product, Reflected};
use crate::job::Job;

/// The key holds the factors from H^16 down to H, and then the last of them folded.
const H: usize = SCHEDULE + MAX_LANES - 1;
const FOLDED: usize = H + 1;
pub(super) const KEY_BLOCKS: usize = FOLDED + 1;

pub(super) fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.encrypt(0, Block::ZERO, H);
    setup.across::<RaiseH, _>(());
}

struct RaiseH;

impl Kernel<(&mut [(&[u8], &mut [Block])], ())> for RaiseH {
    const HEAVY: bool = true;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, args: (&mut [(&[u8], &mut [Block])], ())) {
        for keys in args.0.chunks_mut(Blocks::<R, N>::LANES) {
            let h = Blocks::<R, N>::from_fn(token, |lane| keys[lane.min(keys.len() - 1)].1[H]);
            let mut powers = [Reflected::factor(h.reverse_bytes()); MAX_LANES + 1];
            powers[0] = Reflected::fold(powers[1]);
            for power in 2..=MAX_LANES {
                powers[power] = Reflected::multiply(powers[power / 2], powers[power.div_ceil(2)]);
            }
            for (lane, (_, blocks)) in keys.iter_mut().enumerate() {
                for (power, lanes) in powers.iter().enumerate() {
                    blocks[FOLDED - power] = lanes.as_blocks()[lane];
                }
            }
        }
    }
}

/// GHASH across a group, one block of each message at a time.
#[derive(Clone, Copy)]
pub(super) struct Ghash<R, const N: usize> {
    h: Blocks<R, N>,
    folded: Blocks<R, N>,
}

impl<R: Register, const N: usize> Ghash<R, N> {
    #[inline(always)]
    pub fn new(group: Group<'_, '_, R, N>) -> Self {
        Self { h: group.key_block(H), folded: group.key_block(FOLDED) }
    }

    #[inline(always)]
    pub fn step(&self, hash: Blocks<R, N>, element: Blocks<R, N>) -> Blocks<R, N> {
        Reflected::multiply_folded(hash ^ element, self.h, self.folded)
    }

    /// Hashes `bytes(job)`, padded with zeros to whole blocks.
    #[inline(always)]
    pub fn absorb<'a>(
        &self,
        group: Group<'_, 'a, R, N>,
        hash: Blocks<R, N>,
        bytes: impl Fn(&Job<'a>) -> Bytes<'a>,
    ) -> Blocks<R, N> {
        let [hash] = group.absorb(
            &bytes,
            [hash],
            #[inline(always)]
            |[hash], block| *hash = self.step(*hash, block.reverse_bytes()),
        );
        let tail = group.tail(bytes);
        tail.present().select(self.step(hash, tail.bytes.reverse_bytes()), hash)
    }
}

/// GHASH along a message, `N` registers at a time. Each block is multiplied by the power
/// of H that it will have met by the end, and only the sum is reduced.
#[derive(Clone, Copy)]
pub(super) struct Powers<'a, R: Register, const N: usize> {
    token: R::Token,
    factors: Bytes<'a>,
}

impl<'a, R: Register, const N: usize> Powers<'a, R, N> {
    #[inline(always)]
    pub fn new(token: R::Token, job: &Job<'a>) -> Self {
        let factors = &job.key.blocks()[FOLDED - Blocks::<R, N>::LANES..FOLDED];
        Self { token, factors: Block::flatten(factors).into() }
    }

    /// Hashes `N` registers of `bytes`.
    #[inline(always)]
    pub fn hash(self, hash: Block, bytes: Bytes<'a>) -> Block {
        let mut stride = self.begin(hash, bytes);
        for slot in 0..N {
            stride.advance(slot);
        }
        stride.finish()
    }

    /// Like [`hash`](Self::hash), in parts that can be woven into other work.
    #[inline(always)]
    pub fn begin(self, hash: Block, bytes: Bytes<'a>) -> Stride<'a, R, N> {
        let zero = Blocks::splat(self.token, Block::ZERO);
        Stride { powers: self, hash, bytes, sum: Product { low: zero, middle: zero, high: zero } }
    }
}

/// A [`Powers::hash`] that is under way.
pub(super) struct Stride<'a, R: Register, const N: usize> {
    powers: Powers<'a, R, N>,
    hash: Block,
    bytes: Bytes<'a>,
    sum: Product<R, 1>,
}

impl<R: Register, const N: usize> Stride<'_, R, N> {
    /// Takes one register for each `slot` below `N`. The first, which has to wait for the
    /// hash so far, comes last.
    #[inline(always)]
    pub fn advance(&mut self, slot: usize) {
        if slot < N {
            let (token, at) = (self.powers.token, (N - 1 - slot) * Blocks::<R, 1>::BYTES);
            let mut elements = Blocks::<R, 1>::load(token, self.bytes, at).reverse_bytes();
            if at == 0 {
                elements ^=
                    Blocks::from_fn(token, |lane| if lane == 0 { self.hash } else { Block::ZERO });
            }
            let factors = Blocks::load(token, self.powers.factors, at);
            self.sum = self.sum ^ Product::of(elements, factors);
        }
    }

    #[inline(always)]
    pub fn finish(self) -> Block {
        gf::sum(Reflected::reduce(self.sum))
    }
}
