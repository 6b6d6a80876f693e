//! The driver that gives each packet of a group a lane.

use super::keystream::{Keystream, Packet};
use super::saved::Saved;
use super::{BLOCK, Cipher, State};
use crate::arch::words::{CipherWords, MAX_LANES, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes};
use crate::batch::Job;

pub(super) struct Across;

impl<C: Cipher> WordKernel<(C, &[&[&Job<'_>]])> for Across {
    #[inline(always)]
    fn run<T: WordToken>(token: T, (cipher, groups): (C, &[&[&Job<'_>]])) {
        if const { T::U32::LANES == 1 } {
            unreachable!("a single lane forms no groups");
        }
        let mut state = State::filled(T::U32::splat(token, 0));
        let mut keystream = Keystream::EMPTY;
        let mut packets = [Packet::EMPTY; MAX_LANES];
        for group in groups {
            start::<C, T::U32>(cipher, group, &mut state, &mut packets);
            encrypt::<C, T::U32>(cipher, group, &mut state, &packets, &mut keystream);
        }
    }
}

/// Sets the state and the packets. The jobs are all whole messages or all pieces, and idle lanes repeat
/// the first of them.
#[inline(always)]
fn start<'a, C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&Job<'a>],
    state: &mut C::State<V>,
    packets: &mut [Packet<'a>; MAX_LANES],
) {
    let mut jobs = [group[0]; MAX_LANES];
    for lane in 0..V::LANES {
        jobs[lane] = group.get(lane).unwrap_or(&group[0]);
        packets[lane] = Packet::of(jobs[lane]);
    }
    if C::MIXES_POSITIONS
        && let Some(first) = Saved::of(group[0])
    {
        let mut streams = [first; MAX_LANES];
        for (lane, job) in group.iter().enumerate() {
            streams[lane] = Saved::of(job).unwrap_or(first);
            packets[lane] = streams[lane].use_up(packets[lane]);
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
    packets: &[Packet<'_>; MAX_LANES],
    keystream: &mut Keystream,
) {
    let token = state.as_mut()[0].token();
    let pieces = C::MIXES_POSITIONS && Saved::of(group[0]).is_some();
    let (mut at, mut busy) = (0, true);
    while busy {
        V::store_lanes(cipher.next(state), &mut keystream.0);
        busy = false;
        for lane in 0..group.len().min(V::LANES) {
            let (packet, block) = (packets[lane], keystream.row(lane));
            let left = packet.input.len().saturating_sub(at);
            if left > BLOCK {
                packet.xor_block::<V>(token, at, block);
                busy = true;
            } else if left > 0 {
                packet.xor_part(at, left, block);
                if pieces && let Some(saved) = Saved::of(group[lane]) {
                    saved.store(state.as_mut(), lane, block);
                }
            }
        }
        at += BLOCK;
    }
}
