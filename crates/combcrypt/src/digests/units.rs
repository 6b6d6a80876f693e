//! The choice of a unit for each group of tasks.

use arrayvec::ArrayVec;

use super::{Core, rounds};
use crate::arch::sha::{Groups, Iteration, Iterations, OuterHash, OuterHashes, Task, Unit, Work};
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
        if cheaper((&unit, 1, unit.backend.lanes), (self.best(), 1, self.best().backend.lanes)) {
            self.best = self.all.len() - 1;
        }
    }

    #[inline(always)]
    pub fn best(&self) -> &Unit<B> {
        &self.all[self.best]
    }

    /// Mixes each task's blocks into its chaining value. Tasks of any lengths work;
    /// decreasing ones keep the most lanes busy.
    #[inline(never)]
    pub fn compress(&self, mut tasks: &[Task<'_, B>]) {
        while !tasks.is_empty() {
            let (unit, count) = self.choose(tasks);
            let taken;
            (taken, tasks) = tasks.split_at(count);
            (unit.run)(self.features, unit.backend.lanes, Work::Blocks(Groups(taken)));
        }
    }

    /// Replaces each inner digest, of `len` bytes, with its HMAC.
    #[inline(never)]
    pub fn hash_outer(&self, tasks: &[OuterHash<'_>], len: usize) {
        self.run_equal(tasks, |tasks| Work::OuterHashes(OuterHashes { tasks, len }));
    }

    /// Advances each task by `count` iterations of PBKDF2, with digests of `len` bytes.
    #[inline(never)]
    pub fn iterate(&self, tasks: &[&Iteration], count: u32, len: usize) {
        self.run_equal(tasks, |tasks| Work::Iterations(Iterations { tasks, count, len }));
    }

    /// Runs tasks that all take the same number of steps.
    #[inline(always)]
    fn run_equal<'t, 'a: 't, T>(
        &self,
        mut tasks: &'t [T],
        work: impl Fn(&'t [T]) -> Work<'t, 'a, B>,
    ) {
        while !tasks.is_empty() {
            let (mut unit, left) = (self.best(), tasks.len());
            if left < unit.backend.lanes {
                unit = self.cheapest(|unit| (unit, 1, unit.backend.lanes.min(left)));
            }
            let (lanes, taken) = (unit.backend.lanes, unit.backend.lanes.min(left));
            (unit.run)(self.features, lanes, work(&tasks[..taken]));
            tasks = &tasks[taken..];
        }
    }

    #[inline(always)]
    fn cheapest<'u>(&'u self, bid: impl Fn(&'u Unit<B>) -> Bid<'u, B>) -> &'u Unit<B> {
        let bids = self.all.iter().map(bid);
        let winner = bids.reduce(|winner, bid| if cheaper(bid, winner) { bid } else { winner });
        winner.map_or(self.best(), |(unit, ..)| unit)
    }

    /// The unit that spends least per useful block on the first tasks, and how many it takes.
    #[inline(always)]
    fn choose(&self, tasks: &[Task<'_, B>]) -> (&Unit<B>, usize) {
        // Mostly the tasks fill whole groups of the best unit, each of about equal lengths.
        let (best, mut even) = (self.best(), 0);
        while let Some(group) = tasks.get(even..even + best.backend.lanes)
            && let (_, most, sum) = bid(best, group)
            && (most - most / 8).saturating_mul(group.len()) <= sum
        {
            even += group.len();
        }
        if even > 0 {
            return (best, even);
        }

        let unit = self.cheapest(|unit| bid(unit, tasks));
        (unit, unit.backend.lanes.min(tasks.len()))
    }
}

/// A unit, the steps that it would take, and the blocks that it would mix in.
type Bid<'u, const B: usize> = (&'u Unit<B>, usize, usize);

#[inline(always)]
fn bid<'u, const B: usize>(unit: &'u Unit<B>, tasks: &[Task<'_, B>]) -> Bid<'u, B> {
    let steps = tasks.iter().take(unit.backend.lanes).map(Task::steps);
    steps.fold((unit, 0, 0), |(_, most, sum), steps| (unit, steps.max(most), sum + steps))
}

#[inline(always)]
fn cheaper<const B: usize>(this: Bid<'_, B>, other: Bid<'_, B>) -> bool {
    let scaled = |(unit, steps, _): Bid<'_, B>, (.., blocks): Bid<'_, B>| {
        (u128::from(unit.cost) * steps as u128).saturating_mul(blocks as u128)
    };
    scaled(this, other) < scaled(other, this)
}
