//! Counter mode (NIST SP 800-38A, section 6.5): `C[j] = P[j] ^ E(IV + j)`, with a
//! big-endian counter of all 128 bits that wraps to zero.
//!
//! Counters are kept byte-reversed, as little-endian numbers. They are public.

use super::check_iv;
use crate::Error;
use crate::arch::{Block, Blocks, MAX_LANES, Register, RoundKeys};
use crate::engine::{Along, CHUNK, Group, Mode, bulk_len, rank_by_remainder};
use crate::job::Job;

pub(crate) struct Ctr;

impl Mode for Ctr {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.input.len() % CHUNK / 16
    }

    #[inline(always)]
    fn rank(job: &Job<'_>) -> u8 {
        rank_by_remainder(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let state = group.along::<Self, 1>([group.iv().reverse_bytes()]);
        let [next] = group.transform(
            bulk_len,
            state,
            #[inline(always)]
            |[counter], [block]| {
                let input = counter.reverse_bytes();
                *counter = increment(*counter);
                [block ^ aes.encrypt(input)]
            },
        );
        let next = next.reverse_bytes();
        group.suspend(next);
        group.encrypt_tail(aes, next);
    }
}

#[inline(always)]
fn increment<R: Register, const N: usize>(counter: Blocks<R, N>) -> Blocks<R, N> {
    let wraps = counter.eq64(counter.constant(u128::MAX));
    let carry = wraps.shift_bytes::<8>() & counter.constant(1 << 64);
    counter.add64(carry | counter.constant(1))
}

impl Along<1> for Ctr {
    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [counter]: [&mut Block; 1],
    ) {
        let (input, output, lanes) = (job.input, job.output, Blocks::<R, N>::LANES);
        let offsets = Blocks::<R, N>::from_fn(token, |lane| Block::from_le(lane as u128));
        let (start, len) = (counter.to_le(), bulk_len(job));
        let stride = offsets.constant(lanes as u128).split()[0];
        let mut first = Blocks::<R, 1>::splat(token, *counter);
        for at in (0..len).step_by(16 * lanes) {
            let mut counters = offsets.add64(Blocks::join([first; N]));
            first = first.add64(stride);
            if (start as u64).wrapping_add(at as u64 / 16).checked_add(lanes as u64).is_none() {
                let mut carried = [Block::ZERO; MAX_LANES + 1];
                count_from(start.wrapping_add(at as u128 / 16), &mut carried);
                counters = Blocks::load(token, Block::flatten(&carried).into(), 0);
                first = Blocks::splat(token, carried[lanes]);
            }
            let keystream = aes.encrypt_wide(counters.reverse_bytes());
            (keystream ^ Blocks::load(token, input, at)).store(output, at);
        }
        *counter = first.as_blocks()[0];
    }
}

/// For the rare step in which the low 64 bits wrap.
#[cold]
#[inline(never)]
fn count_from(first: u128, counters: &mut [Block]) {
    for (lane, counter) in counters.iter_mut().enumerate() {
        *counter = Block::from_le(first.wrapping_add(lane as u128));
    }
}
