//! Key set-up, one key per lane.

use crate::arch::words::{
    CipherWords, MAX_LANES, Portable, WordKernel, WordToken, WordUnit, Words,
};
use crate::arch::{Block, Output};
use crate::batch::key::{KeySpec, LengthCheck, Setup, no_tag};

/// A key of usually `len` bytes that expands to `blocks` blocks, and no tag.
pub(super) const fn spec(
    len: usize,
    check_len: LengthCheck,
    blocks: usize,
    expand: fn(&mut Setup<'_, '_>),
) -> KeySpec {
    KeySpec { len, check_len, tag_len: 0, check_tag_len: no_tag, rounds: 0, blocks, expand }
}

/// Puts the given bytes of each key at the start of its blocks.
pub(super) fn copy(setup: &mut Setup<'_, '_>) {
    setup.each(|bytes, blocks| Block::flatten_mut(blocks)[..bytes.len()].copy_from_slice(bytes));
}

/// A key schedule.
pub(super) trait Schedule {
    /// Expands the key at the start of each lane's blocks, in place. Idle lanes share the
    /// blocks of a busy one. Must be `#[inline(always)]`.
    fn expand<V: CipherWords>(token: V::Token, blocks: &[Output<'_>; MAX_LANES]);
}

/// Runs a schedule on all the keys.
pub(super) fn expand<S: Schedule>(setup: &mut Setup<'_, '_>) {
    if setup.keys.len() == 1 {
        Portable.enter::<Expand<S>, _>(setup);
    } else {
        WordUnit::best(setup.config.features()).run::<Expand<S>, _>(setup);
    }
}

struct Expand<S>(S);

impl<S: Schedule> WordKernel<&mut Setup<'_, '_>> for Expand<S> {
    #[inline(always)]
    fn run<T: WordToken>(token: T, setup: &mut Setup<'_, '_>) {
        for group in setup.keys.chunks_mut(T::U32::LANES) {
            let mut blocks = [Output::EMPTY; MAX_LANES];
            for (lane, (_, key)) in group.iter_mut().enumerate() {
                blocks[lane..T::U32::LANES].fill(Block::flatten_mut(key).into());
            }
            S::expand::<T::U32>(token, &blocks);
        }
    }
}
