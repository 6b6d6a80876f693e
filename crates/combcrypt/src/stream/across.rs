//! The driver that gives each packet of a group a lane.

use super::keystream::{Keystream, Packet};
use super::saved::Saved;
use super::{BLOCK, Cipher, State};
use crate::Job;
use crate::arch::words::{CipherWords, MAX_LANES, WordKernel, WordToken, Words};
use crate::arch::{Block, Bytes};
use crate::comb::Windows;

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
            let packets = &mut packets[..group.len()];
            start::<C, T::U32>(cipher, group, &mut state, packets);
            encrypt::<C, T::U32>(cipher, group, &mut state, packets, &mut keystream);
        }
    }
}

/// Sets the state and the packets. The jobs are all whole messages or all pieces, and
/// idle lanes repeat the last of them.
#[inline(always)]
fn start<'a, C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&Job<'a>],
    state: &mut C::State<V>,
    packets: &mut [Packet<'a>],
) {
    let mut jobs = [group[0]; MAX_LANES];
    for lane in 0..V::LANES {
        jobs[lane] = group[lane.min(group.len() - 1)];
    }
    for (packet, job) in packets.iter_mut().zip(group) {
        *packet = Packet { input: job.input, output: job.output };
    }
    if C::MIXES_POSITIONS
        && let Some(first) = Saved::of(group[0])
    {
        let saved = jobs.map(|job| Saved::of(job).unwrap_or(first));
        for (packet, saved) in packets.iter_mut().zip(saved) {
            *packet = saved.use_up(*packet);
        }
        Saved::load(&saved, state.as_mut());
    } else {
        let key = |lane: usize| Bytes::from(Block::flatten(jobs[lane].key.blocks()));
        cipher.start(state, key, |lane| jobs[lane].nonce);
    }
}

#[inline(always)]
fn encrypt<C: Cipher, V: CipherWords>(
    cipher: C,
    group: &[&Job<'_>],
    state: &mut C::State<V>,
    packets: &[Packet<'_>],
    keystream: &mut Keystream,
) {
    let token = state.as_mut()[0].token();
    let mut windows = Windows::<MAX_LANES>::new(packets.len(), |lane| packets[lane].blocks());
    while windows.retire().is_some() {}
    let mut at = 0;
    while !windows.finished() {
        V::store_lanes(cipher.next(state), &mut keystream.0);
        windows.advance(1);
        while let Some(lane) = windows.retire() {
            packets[lane].skip(at).xor_part(keystream.row(lane));
            if C::MIXES_POSITIONS
                && let Some(saved) = Saved::of(group[lane])
            {
                saved.store(state.as_mut(), lane, keystream.row(lane));
            }
        }
        for lane in windows.busy() {
            packets[lane].xor_block::<V>(token, at, keystream.row(lane));
        }
        at += BLOCK;
    }
}
