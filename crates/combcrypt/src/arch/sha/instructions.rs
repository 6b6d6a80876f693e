//! What the SHA instructions of x86 and Arm have in common.

use super::Compress;
use crate::arch::{Block, Output};

/// Declares `unit`, which makes a [`Unit`](super::Unit) of a [`Compress`] type that needs
/// `$features` and can be made from a `Token`.
macro_rules! entry_point {
    ($name:literal, $features:literal) => {
        /// Proof that the CPU has the SHA instructions.
        struct Token(());

        /// The way into `C`, of whose lanes this many are to be used.
        struct Entry<C>(Token, usize, std::marker::PhantomData<C>);

        #[target_feature(enable = $features)]
        #[inline(never)]
        fn entry<C: Compress + From<Token>>(token: Token, lanes: usize, work: impl Loop) -> Floor {
            let floor = $crate::arch::wipe::stack_floor();
            work.run(C::from(token), lanes);
            floor
        }

        impl<C: Compress + From<Token>> $crate::arch::sha::Enter for Entry<C> {
            #[inline(always)]
            fn enter(self, work: impl Loop) {
                // SAFETY: the token proves every feature that the entry point enables.
                unsafe { entry::<C>(self.0, self.1, work) }.erase();
            }
        }

        const fn unit<C: Compress + From<Token>>(cost: u32) -> Unit<64> {
            let run = |features: Features, lanes, work: $crate::arch::sha::Work<'_, '_, 64>| {
                assert!(features.has(Features::SHA));
                work.run_in(Entry::<C>(Token(()), lanes, std::marker::PhantomData));
            };
            Unit { backend: $crate::arch::Backend { name: $name, lanes: C::LANES }, cost, run }
        }
    };
}

pub(super) use entry_point;

/// [`Compress::compress_digest`] for `N` lanes that each have their own registers. All is
/// inlined, so the blocks are built in registers too.
#[inline(always)]
pub(super) fn compress_digest<C: Compress, const N: usize>(
    unit: &C,
    state: &mut C::State,
    digest: &C::State,
    len: usize,
) {
    // A digest has 20 to 32 bytes, so its padding starts in the second or third quarter.
    let (keep, second, third) = match len {
        32 => (u128::MAX, 0, 0x80),
        _ => ((1 << (8 * (len % 16))) - 1, 0x80 << (8 * (len % 16)), 0),
    };
    let bits = Block::from_be(8 * (64 + len as u128));
    let mut blocks = [[Block::ZERO, Block::ZERO, Block::from_le(third), bits]; N];
    let rows = Output::from(Block::flatten_mut(blocks.as_flattened_mut()));
    unit.store(digest, |lane| rows.slice(64 * lane, 32));
    for block in &mut blocks {
        block[1] = block[1] & Block::from_le(keep) | Block::from_le(second);
    }
    unit.compress::<false>(state, |lane| Block::flatten(&blocks[lane]).into());
}

/// Declares the methods of [`Compress`] that are the same for every state of two registers
/// in each of `N` lanes.
macro_rules! hmac_methods {
    ($xor:ident) => {
        #[inline(always)]
        fn xor(&self, state: &mut State<N>, other: &State<N>) {
            for lane in 0..N {
                for half in 0..2 {
                    // SAFETY: every CPU of the architecture has the instruction.
                    state[lane][half] = unsafe { $xor(state[lane][half], other[lane][half]) };
                }
            }
        }

        #[inline(always)]
        fn compress_digest(&self, state: &mut State<N>, digest: &State<N>, len: usize) {
            super::instructions::compress_digest::<Self, N>(self, state, digest, len);
        }
    };
}

pub(super) use hmac_methods;
