//! The choice of a unit for some tasks.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::{Core, rounds};
use crate::arch::sha::{
    Iteration, Iterations, Lockstep, MAX_LANES, MAX_TASKS, Task, Unit, Walk, Work,
};
use crate::arch::words::WordUnit;
use crate::arch::{Backend, Features};
use crate::batch::Config;

/// The units that can run one compression function on this CPU.
pub(super) struct Units<const B: usize> {
    features: Features,
    /// Their lanes are capped as the caller asked.
    all: ArrayVec<Unit<B>, 5>,
    /// Which has the least cost per lane.
    best: usize,
}

impl<const B: usize> Units<B> {
    #[inline]
    pub fn new(core: &Core<B>, config: &Config) -> Self {
        let (features, cap) = (config.features(), config.lane_cap());
        let mut units = Self { features, all: ArrayVec::new(), best: 0 };
        for words in [WordUnit::Portable, WordUnit::best(features)] {
            let mut backend = if B == 64 { words.backend::<u32>() } else { words.backend::<u64>() };
            backend.lanes = rounds::lanes(backend.lanes, core.paired);
            let cost = core.costs[backend.lanes.ilog2() as usize];
            units.offer(Unit { backend, cost, run: core.words }, cap);
        }
        if features.has(Features::SHA) {
            core.instructions.iter().for_each(|&unit| units.offer(unit, cap));
        }
        units
    }

    #[inline(always)]
    fn offer(&mut self, mut unit: Unit<B>, cap: usize) {
        unit.backend = Backend { lanes: unit.backend.lanes.min(cap), ..unit.backend };
        self.all.push(unit);
        let best = self.best();
        if unit.cost as usize * best.backend.lanes < best.cost as usize * unit.backend.lanes {
            self.best = self.all.len() - 1;
        }
    }

    #[inline(always)]
    pub fn best(&self) -> &Unit<B> {
        &self.all[self.best]
    }

    /// The unit that takes `count` tasks a step further in the least time, and the lanes to use.
    #[inline(always)]
    fn choose(&self, count: usize) -> (&Unit<B>, usize) {
        let mut unit = self.best();
        if count < unit.backend.lanes {
            let turns = |lanes: usize| if count <= lanes { 1 } else { count.div_ceil(lanes) };
            let time = |unit: &&Unit<B>| unit.cost as usize * turns(unit.backend.lanes);
            unit = self.all.iter().min_by_key(time).unwrap_or(unit);
        }
        (unit, unit.backend.lanes.min(count))
    }

    /// Mixes each task's blocks into its chaining value. Tasks of any lengths work;
    /// decreasing ones keep the most lanes busy.
    #[inline(never)]
    pub fn compress(&self, tasks: &[Task<'_, B>]) {
        if tasks.is_empty() {
            return;
        }
        self.walk(tasks);
        if tasks.iter().fold(true, |done, task| done & task.is_done()) {
            return;
        }
        let unfinished = tasks.iter().filter(|task| !task.is_done());
        let mut left: ArrayVec<_, MAX_LANES> = unfinished.cloned().collect();
        while !left.is_empty() {
            self.walk(&left);
            left.retain(|task| !task.is_done());
        }
    }

    #[inline(always)]
    fn walk(&self, tasks: &[Task<'_, B>]) {
        let (unit, lanes) = self.choose(tasks.len());
        (unit.run)(self.features, lanes, Work::Walk(Walk(tasks)));
    }

    /// Like [`compress`](Self::compress), and then replaces each digest, of `len` bytes, with
    /// its HMAC.
    #[inline(never)]
    pub fn hmac(&self, tasks: &[Task<'_, B>], len: usize) {
        self.compress(tasks);
        self.lockstep(Lockstep::outer_hashes::<MAX_TASKS>(tasks, len, &mut ArrayVec::new()));
    }

    /// Hashes messages of one form.
    #[inline(never)]
    pub fn lockstep(&self, work: Lockstep<'_, '_, B>) {
        self.run_equal(work.len(), |range| Work::Lockstep(work.part(range)));
    }

    /// Advances each task by `count` iterations of PBKDF2, with digests of `len` bytes.
    #[inline(never)]
    pub fn iterate(&self, tasks: &[&Iteration], count: u32, len: usize) {
        self.run_equal(tasks.len(), |range| {
            Work::Iterations(Iterations { tasks: &tasks[range], count, len })
        });
    }

    /// Runs `count` tasks that all take the same number of steps.
    #[inline(always)]
    fn run_equal<'t, 'a: 't>(&self, count: usize, work: impl Fn(Range<usize>) -> Work<'t, 'a, B>) {
        let mut start = 0;
        while start < count {
            let (unit, lanes) = self.choose(count - start);
            let end = count - (count - start) % lanes;
            (unit.run)(self.features, lanes, work(start..end));
            start = end;
        }
    }
}
