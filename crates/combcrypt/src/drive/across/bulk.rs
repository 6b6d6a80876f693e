//! A driver within a [`Across`](super::Across): all lanes on consecutive blocks of one message.
//!
//! A parallel mode sends each message's whole [`CHUNK`]s this way, where one key serves
//! all lanes and loads are wide. What is left of each message is short, so it runs across
//! the group, together with set-up and tags.

use super::Group;
use crate::arch::{Block, Blocks, Kernel, Register, RoundKeys};
use crate::batch::view::AeadJob;
use crate::drive::along::Schedule;

/// A multiple of every back end's width, in bytes.
pub(crate) const CHUNK: usize = 256;

/// The bulk of a parallel mode, which carries `S` blocks of state from and to the lanes.
pub(crate) trait Bulk<const S: usize> {
    /// Where in the key's blocks the schedule starts that [`run`](Self::run) is given.
    const SCHEDULE: usize = 0;

    /// Whether [`run`](Self::run) has anything to do for this job.
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        job.input().len() >= CHUNK
    }

    /// Must be `#[inline(always)]`. `aes` has the job's key in every lane.
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        aes: &RoundKeys<R, 1>,
        state: [&mut Block; S],
    );
}

struct Messages<'g, 'a, const S: usize> {
    jobs: &'g [&'g AeadJob<'a>],
    /// For each block of state, its value in each lane.
    states: [&'g mut [Block]; S],
}

impl<K: Bulk<S>, const S: usize> Kernel<Messages<'_, '_, S>> for K {
    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, mut bulk: Messages<'_, '_, S>) {
        let mut schedule = Schedule::<R>::new(K::SCHEDULE);
        for (lane, job) in bulk.jobs.iter().enumerate() {
            if K::applies(job) {
                let state = bulk.states.each_mut().map(|lanes| &mut lanes[lane]);
                K::run::<R, N>(token, job, schedule.of(token, job.key()), state);
            }
        }
    }
}

impl<R: Register, const N: usize> Group<'_, '_, R, N> {
    /// Runs `K` on each job that it applies to, and returns the lanes' new state.
    #[inline(always)]
    pub fn bulk<K: Bulk<S>, const S: usize>(
        self,
        mut state: [Blocks<R, N>; S],
    ) -> [Blocks<R, N>; S] {
        if self.any(K::applies) {
            let mut lanes = state;
            let states = lanes.each_mut().map(Blocks::as_blocks_mut);
            self.unit.along::<K, _>(Messages { jobs: self.jobs, states });
            for s in 0..S {
                state[s] = lanes[s].reload();
            }
        }
        state
    }
}
