//! The driver that gives each packet of a group a lane.

use super::keystream::{Keystream, Packet};
use super::saved::Saved;
use super::{BLOCK, Cipher, State};
use crate::Job;
use crate::arch::words::{CipherWords, MAX_LANES, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes};

pub(super) struct Across;

impl<C: Cipher> WordKernel<(C, &[&[&Job<'_>]])> for Across {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (cipher, groups): (C, &[&[&Job<'_>]])) {
        if const { T::U32::LANES == 1 } {
            unreachable!("a single lane forms no groups");
        }
        let mut state = State::filled(T::U32::splat(token, 0));
        let mut keystream = Keystream::EMPTY;
        // How much of each piece the previous block of its stream has covered.
        let mut covered = [0; MAX_LANES];
        for group in groups {
            start::<C, T::U32>(cipher, group, &mut state, &mut covered);
            encrypt::<C, T::U32>(cipher, group, &mut state, &covered, &mut keystream);
        }
    }
}

/// Sets the state. The jobs are all whole messages or all pieces, and idle lanes repeat
/// the first of them.
#[inline(always)]
fn start<C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&Job<'_>],
    state: &mut C::State<V>,
    covered: &mut [usize; MAX_LANES],
) {
    let mut jobs = [group[0]; MAX_LANES];
    for lane in 0..V::LANES {
        jobs[lane] = group.get(lane).unwrap_or(&group[0]);
    }
    if C::MIXES_POSITIONS
        && let Some(first) = Saved::of(group[0])
    {
        let mut streams = [first; MAX_LANES];
        for (lane, job) in group.iter().enumerate() {
            streams[lane] = Saved::of(job).unwrap_or(first);
            covered[lane] = streams[lane].use_up(Packet::of(job));
        }
        Saved::load(&streams, state.as_mut());
    } else {
        let key = |lane: usize| Bytes::from(Block::flatten(jobs[lane].key.blocks()));
        cipher.start(state, key, |lane| jobs[lane].nonce);
    }
}

/// Runs a group to its end. A step is long enough for a test per lane to cost less than
/// setting up [windows](crate::comb::Windows).
#[inline(always)]
fn encrypt<C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&Job<'_>],
    state: &mut C::State<V>,
    covered: &[usize; MAX_LANES],
    keystream: &mut Keystream,
) {
    let token = state.as_mut()[0].token();
    let (mut done, mut busy) = (0, true);
    while busy {
        V::store_lanes(cipher.next(state), &mut keystream.0);
        busy = false;
        for (lane, job) in group.iter().enumerate().take(V::LANES) {
            let (packet, block) = (Packet::of(job), keystream.row(lane));
            let (at, len) = (covered[lane] + done, packet.input.len());
            if len > at + BLOCK {
                packet.xor_block::<V>(token, at, block);
                busy = true;
            } else if len > at {
                packet.xor_part(at, block);
                if C::MIXES_POSITIONS
                    && let Some(saved) = Saved::of(job)
                {
                    saved.store(state.as_mut(), lane, block);
                }
            }
        }
        done += BLOCK;
    }
}
