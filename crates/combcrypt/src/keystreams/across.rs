//! The driver that gives each message of a group a lane.
//!
//! ```text
//! lane 0  |block|block|block|blo|
//! lane 1  |block|block|bl|. . . .      a lane that has finished makes keystream for nobody
//! lane 2  |block|block|. . . . . .
//!
//! for each group:
//!     start each lane's state from its key and nonce, or load it from its stream
//!     while any lane has bytes left:
//!         make the next block of keystream in all lanes at once
//!         XOR each lane's block into its message
//!         where a piece of a stream ends, save that lane's state
//! ```

use super::keystream::Keystream;
use super::{BLOCK, Cipher, State};
use crate::arch::words::{CipherWords, MAX_LANES, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes, Span};
use crate::batch::saved::SavedKeystream;
use crate::batch::view::CipherJob;

pub(super) struct Across;

impl<C: Cipher> WordKernel<(C, &[&[&CipherJob<'_>]])> for Across {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (cipher, groups): (C, &[&[&CipherJob<'_>]])) {
        if const { T::U32::LANES == 1 } {
            unreachable!("a single lane forms no groups");
        } else if const { T::U32::LANES > 8 && !C::SMALL_STATE } {
            unreachable!("a large state keeps to narrower vectors");
        }
        let mut state = State::filled(T::U32::splat(token, 0));
        let mut keystream = <Keystream>::EMPTY;
        let mut spans = [Span::EMPTY; MAX_LANES];
        for group in groups {
            start::<C, T::U32>(cipher, group, &mut state, &mut spans);
            encrypt::<C, T::U32>(cipher, group, &mut state, &spans, &mut keystream);
        }
    }
}

/// Sets the state and the messages. The jobs are all whole messages or all pieces, and idle lanes repeat
/// the first of them.
#[inline(always)]
fn start<'a, C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&CipherJob<'a>],
    state: &mut C::State<V>,
    spans: &mut [Span<'a>; MAX_LANES],
) {
    let mut jobs = [group[0]; MAX_LANES];
    for lane in 0..V::LANES {
        jobs[lane] = group.get(lane).unwrap_or(&group[0]);
        spans[lane] = jobs[lane].span();
    }
    if C::MIXES_POSITIONS
        && let Some(first) = SavedKeystream::of(group[0])
    {
        let mut streams = [first; MAX_LANES];
        for (lane, job) in group.iter().enumerate() {
            streams[lane] = SavedKeystream::of(job).unwrap_or(first);
            spans[lane] = streams[lane].use_up(spans[lane]);
        }
        SavedKeystream::load(&streams, state.as_mut());
    } else {
        let key = |lane: usize| Bytes::from(Block::flatten(jobs[lane].key().blocks()));
        cipher.start(state, key, |lane| jobs[lane].nonce());
    }
}

/// Runs a group to its end. A step is long enough for a test per lane to cost less than
/// setting up [windows](crate::comb::Windows).
#[inline(always)]
fn encrypt<C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&CipherJob<'_>],
    state: &mut C::State<V>,
    spans: &[Span<'_>; MAX_LANES],
    keystream: &mut Keystream,
) {
    let token = state.as_mut()[0].token();
    let pieces = C::MIXES_POSITIONS && SavedKeystream::of(group[0]).is_some();
    let (mut at, mut busy) = (0, true);
    while busy {
        V::store_lanes(cipher.next(state), &mut keystream.0);
        busy = false;
        for lane in 0..group.len().min(V::LANES) {
            let (span, block) = (spans[lane], keystream.row(lane));
            let left = span.input.len().saturating_sub(at);
            if left > BLOCK {
                span.xor_block::<V>(token, at, block);
                busy = true;
            } else if left > 0 {
                span.skip(at).xor::<V>(token, block);
                if pieces && let Some(saved) = SavedKeystream::of(group[lane]) {
                    saved.store(state.as_mut(), lane, block);
                }
            }
        }
        at += BLOCK;
    }
}
