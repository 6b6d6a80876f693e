//! Messages that are laid out together, and the choice of a unit for each group of them.

use arrayvec::ArrayVec;

use super::Core;
use super::layout::Slot;
use crate::arch::sha::{Groups, MAX_LANES, Task, Unit};
use crate::arch::words::WordUnit;
use crate::arch::{Backend, Features, hint, wipe};

/// The most messages in a wave: enough for the widest unit, and few enough to stay in cache.
pub(super) const WAVE: usize = MAX_LANES;

/// Gives `work` the slots for a wave of up to `count` messages, then wipes them and its stack.
///
/// Whatever it calls with secrets must be inlined, or wipe its own stack as units do.
#[inline(always)]
pub(super) fn with_slots<const B: usize>(count: usize, work: impl FnOnce(&[Slot<B>])) {
    /// For the registers that [`Units::compress`] and its callees save.
    const CALLEES: usize = 256;

    #[inline(never)]
    fn enter<const B: usize>(slots: &[Slot<B>], work: impl FnOnce(&[Slot<B>])) -> wipe::Floor {
        let floor = wipe::stack_floor();
        work(slots);
        floor
    }

    let mut slots = ArrayVec::<_, WAVE>::new();
    (0..count.min(WAVE)).for_each(|_| slots.push(Slot::new()));
    enter(&slots, work).below(CALLEES).erase();
    slots.fill_with(Slot::new);
    hint::keep(slots.as_ptr());
}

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
    pub fn new(core: &Core<B>, features: Features, cap: usize) -> Self {
        let mut units = Self { features, all: ArrayVec::new(), best: 0 };
        for words in [WordUnit::Portable, WordUnit::best(features)] {
            let backend = if B == 64 { words.backend::<u32>() } else { words.backend::<u64>() };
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
            (unit.run)(self.features, Groups { tasks: taken, lanes: unit.backend.lanes });
        }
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

        let bids = self.all.iter().map(|unit| bid(unit, tasks));
        let winner = bids.reduce(|winner, bid| if cheaper(bid, winner) { bid } else { winner });
        let unit = winner.map_or(best, |(unit, ..)| unit);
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
