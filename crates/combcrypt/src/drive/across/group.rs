//! The jobs that share the lanes, and the ways in which a mode reaches their bytes.

use crate::arch::{AesUnit, Block, Blocks, Bytes, Output, Register, RoundKeys, Span, hint, walk};
use crate::batch::view::{Aead, Authenticates, Cipher, Encrypts, Streams, View};

#[cfg(test)]
thread_local! {
    /// How many jobs shared the lanes in each group that this thread has run.
    pub(crate) static GROUP_SIZES: std::cell::RefCell<Vec<usize>> = Default::default();
}

/// One job per lane. Lanes beyond the last job are idle, and hold meaningless values.
///
/// Closures that take vectors must be `#[inline(always)]`.
pub(crate) struct Group<'g, 'a, R: Register, const N: usize, K = Aead> {
    pub token: R::Token,
    pub(super) unit: AesUnit,
    /// False only if no job has an [`Extra`](crate::batch::job::Extra) or is otherwise
    /// [unusual](super::Across::is_unusual).
    pub extras: bool,
    /// Whether all jobs have the same key.
    pub one_key: bool,
    /// At least one, and no more than there are lanes.
    pub jobs: &'g [&'g View<'a, K>],
}

impl<R: Register, const N: usize, K> Copy for Group<'_, '_, R, N, K> {}

impl<R: Register, const N: usize, K> Clone for Group<'_, '_, R, N, K> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<'g, 'a, R: Register, const N: usize, K> Group<'g, 'a, R, N, K> {
    #[inline(always)]
    pub(super) fn new(
        token: R::Token,
        unit: AesUnit,
        extras: bool,
        one_key: bool,
        jobs: &'g [&'g View<'a, K>],
    ) -> Self {
        assert!(!jobs.is_empty() && jobs.len() <= Blocks::<R, N>::LANES);
        #[cfg(test)]
        GROUP_SIZES.with_borrow_mut(|sizes| sizes.push(jobs.len()));
        Self { token, unit, extras, one_key, jobs }
    }

    /// Loads each lane's schedule from block `at` of its key.
    #[inline(always)]
    pub fn load_keys(self, aes: &mut RoundKeys<R, N>, at: usize) {
        if self.one_key {
            let key = self.jobs[0].key();
            return aes.load_shared(self.token, key.rounds(), &key.blocks()[at..]);
        }
        let job = |lane: usize| self.jobs.get(lane).unwrap_or(&self.jobs[0]);
        aes.load(self.token, self.jobs[0].key().rounds(), |lane| &job(lane).key().blocks()[at..]);
    }

    #[inline(always)]
    pub fn splat(self, block: Block) -> Blocks<R, N> {
        Blocks::splat(self.token, block)
    }

    /// The jobs, for a loop that must stay scalar. On AVX-512 the compiler would fetch
    /// their fields with gather instructions, which are slower.
    #[inline(always)]
    pub fn each_job(self) -> impl Iterator<Item = &'g View<'a, K>> {
        self.jobs.iter().map(|job| hint::opaque(*job))
    }

    #[inline(always)]
    pub fn any(self, holds: impl Fn(&View<'a, K>) -> bool) -> bool {
        self.each_job().any(holds)
    }

    /// `M` blocks from each job, in one loop over the jobs.
    #[inline(always)]
    pub fn gather_all<const M: usize>(
        self,
        mut blocks: impl FnMut(&View<'a, K>) -> [Block; M],
    ) -> [Blocks<R, N>; M] {
        Blocks::gather(
            self.token,
            self.jobs,
            #[inline(always)]
            |job| blocks(job),
        )
    }

    /// One block from each job.
    #[inline(always)]
    pub fn gather(self, mut block: impl FnMut(&View<'a, K>) -> Block) -> Blocks<R, N> {
        self.gather_all(
            #[inline(always)]
            |job| [block(job)],
        )[0]
    }

    /// Block `at` of each lane's key.
    #[inline(always)]
    pub fn key_block(self, at: usize) -> Blocks<R, N> {
        if self.one_key {
            return self.splat(self.jobs[0].key().blocks()[at]);
        }
        self.gather(|job| job.key().blocks()[at])
    }

    /// All ones in the lanes whose job meets a public condition.
    #[inline(always)]
    pub fn mask(self, holds: impl Fn(&View<'a, K>) -> bool) -> Blocks<R, N> {
        self.gather(|job| Block::mask(holds(job)))
    }

    /// Hands each job its lane's block.
    #[inline(always)]
    pub fn scatter(self, vector: Blocks<R, N>, mut each: impl FnMut(&View<'a, K>, &Block)) {
        for (job, block) in self.each_job().zip(vector.as_blocks()) {
            each(job, block);
        }
    }

    /// Feeds the whole blocks of `bytes(job)` to `step`. Returns each lane's final state.
    #[inline(always)]
    pub fn absorb<'s, const S: usize>(
        self,
        bytes: impl Fn(&View<'a, K>) -> Bytes<'s>,
        state: [Blocks<R, N>; S],
        step: impl FnMut(&mut [Blocks<R, N>; S], Blocks<R, N>),
    ) -> [Blocks<R, N>; S] {
        self.absorb_lanes(|lane| bytes(self.jobs[lane]), state, step)
    }

    /// Like [`absorb`](Self::absorb), by lane number.
    #[inline(always)]
    pub fn absorb_lanes<'s, const S: usize>(
        self,
        bytes: impl Fn(usize) -> Bytes<'s>,
        state: [Blocks<R, N>; S],
        mut step: impl FnMut(&mut [Blocks<R, N>; S], Blocks<R, N>),
    ) -> [Blocks<R, N>; S] {
        walk::<R, N, S, 1, false>(
            self.token,
            self.jobs.len(),
            |lane| Span { input: bytes(lane), output: Output::EMPTY },
            state,
            #[inline(always)]
            |state, mut at| loop {
                step(state, at.load()[0]);
                if !at.advance() {
                    break;
                }
            },
        )
    }
}

impl<'a, R: Register, const N: usize, K: Encrypts> Group<'_, 'a, R, N, K> {
    /// Turns each job's input into its output, `B` blocks at a step, from byte `from(job)`
    /// for as many whole steps as there are. Returns each lane's final state.
    #[inline(always)]
    pub fn transform<const S: usize, const B: usize>(
        self,
        from: impl Fn(&View<'a, K>) -> usize,
        state: [Blocks<R, N>; S],
        step: impl FnMut(&mut [Blocks<R, N>; S], [Blocks<R, N>; B]) -> [Blocks<R, N>; B],
    ) -> [Blocks<R, N>; S] {
        let span = |job: &View<'a, K>| Span {
            input: job.input().skip(from(job)),
            output: job.output().skip(from(job)),
        };
        self.transform_spans(span, state, step)
    }

    /// Like [`transform`](Self::transform), on any part of each job's memory.
    #[inline(always)]
    pub fn transform_spans<'s, const S: usize, const B: usize>(
        self,
        span: impl Fn(&View<'a, K>) -> Span<'s>,
        state: [Blocks<R, N>; S],
        mut step: impl FnMut(&mut [Blocks<R, N>; S], [Blocks<R, N>; B]) -> [Blocks<R, N>; B],
    ) -> [Blocks<R, N>; S] {
        walk::<R, N, S, B, true>(
            self.token,
            self.jobs.len(),
            |lane| span(self.jobs[lane]),
            state,
            #[inline(always)]
            |state, mut at| loop {
                at.store(step(state, at.load()));
                if !at.advance() {
                    break;
                }
            },
        )
    }
}

impl<R: Register, const N: usize, K: Authenticates> Group<'_, '_, R, N, K> {
    /// Writes or checks each job's tag.
    #[inline(always)]
    pub fn deliver_tags(self, tags: Blocks<R, N>) {
        self.scatter(
            tags,
            #[inline(always)]
            |job, tag| job.deliver_tag(std::slice::from_ref(tag)),
        );
    }
}

impl<R: Register, const N: usize, K: Streams> Group<'_, '_, R, N, K> {
    /// Saves the chaining value of each job that is a piece of a stream.
    #[inline(always)]
    pub fn suspend(self, chain: Blocks<R, N>) {
        if self.extras {
            self.scatter(chain, |job, &block| {
                if let Some(progress) = job.progress() {
                    progress.aes.set(block);
                }
            });
        }
    }
}

impl<R: Register, const N: usize> Group<'_, '_, R, N, Cipher> {
    /// Each job's IV or, for a piece of a stream, the chaining value so far.
    #[inline(always)]
    pub fn iv(self) -> Blocks<R, N> {
        self.gather(View::iv)
    }
}
