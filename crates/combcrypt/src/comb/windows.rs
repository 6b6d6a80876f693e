//! Cuts one group into windows: stretches of steps in which the same lanes are busy.

/// Low bits of an entry that hold its lane. The rest hold its length.
const LANE_BITS: u32 = 5;

/// The schedule of one group of at most `LANES` messages.
///
/// A driver alternates between [`retire`](Self::retire), until that gives `None`, and
/// [`advance`](Self::advance), until the group is [`finished`](Self::finished).
pub(crate) struct Windows<const LANES: usize> {
    /// Longest first. Those before `busy` have not been retired.
    entries: [u64; LANES],
    busy: usize,
    /// A bit for each of those lanes.
    mask: u64,
    elapsed: u64,
}

impl<const LANES: usize> Windows<LANES> {
    pub const EMPTY: Self = Self { entries: [0; LANES], busy: 0, mask: 0, elapsed: 0 };

    /// Schedules `lanes` lanes, asking `steps_of` once for each, in order. Any lengths
    /// work; decreasing ones are cheapest.
    #[inline(always)]
    pub fn plan(&mut self, lanes: usize, mut steps_of: impl FnMut(usize) -> usize) {
        const { assert!(LANES <= 1 << LANE_BITS) };
        (self.busy, self.mask, self.elapsed) = (lanes, (1 << lanes) - 1, 0);
        let entries = &mut self.entries[..lanes];
        let (mut rises, mut previous) = (0, u64::MAX >> 1);
        for lane in 0..lanes {
            let steps = steps_of(lane) as u64;
            rises |= previous.wrapping_sub(steps);
            previous = steps;
            entries[lane] = steps << LANE_BITS | lane as u64;
        }
        if rises >> 63 == 1 {
            sort(entries);
        }
    }

    /// The lanes that have not been retired.
    #[inline(always)]
    pub fn busy(&self) -> impl Iterator<Item = usize> + use<LANES> {
        lanes_of(self.mask)
    }

    #[inline(always)]
    pub fn busy_count(&self) -> usize {
        self.busy
    }

    /// Those of the first `lanes` lanes that are not busy.
    #[inline(always)]
    pub fn idle(&self, lanes: usize) -> impl Iterator<Item = usize> + use<LANES> {
        lanes_of(!self.mask & ((1 << lanes) - 1))
    }

    /// One more than the highest busy lane.
    #[inline(always)]
    pub fn width(&self) -> usize {
        (u64::BITS - self.mask.leading_zeros()) as usize
    }

    /// Whether all busy lanes have the same number of steps.
    #[inline(always)]
    pub fn is_level(&self) -> bool {
        self.entries[0] >> LANE_BITS == self.entries[self.busy - 1] >> LANE_BITS
    }

    /// The steps of the longest lane.
    #[inline(always)]
    pub fn longest(&self) -> usize {
        (self.entries[0] >> LANE_BITS) as usize
    }

    /// Whether every lane has run all its steps.
    #[inline(always)]
    pub fn finished(&self) -> bool {
        self.entries[0] >> LANE_BITS == self.elapsed
    }

    /// Takes out a lane that has run all its steps, if there is one.
    #[inline(always)]
    pub fn retire(&mut self) -> Option<usize> {
        let shortest = *self.entries.get(self.busy.wrapping_sub(1))?;
        if shortest >> LANE_BITS != self.elapsed {
            return None;
        }
        self.busy -= 1;
        self.mask &= !(1 << lane(shortest));
        Some(lane(shortest))
    }

    /// Opens the next window and returns its number of steps, at most `limit`.
    #[inline(always)]
    pub fn advance(&mut self, limit: usize) -> usize {
        let shortest = self.entries[self.busy - 1] >> LANE_BITS;
        let steps = (shortest - self.elapsed).min(limit as u64);
        self.elapsed += steps;
        steps as usize
    }
}

#[inline(always)]
fn lane(entry: u64) -> usize {
    (entry % (1 << LANE_BITS)) as usize
}

#[inline(always)]
fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(lane(mask.trailing_zeros().into()))?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// An insertion sort, inlined because a call would spill the driver's vectors.
#[inline(always)]
fn sort(entries: &mut [u64]) {
    for next in 1..entries.len() {
        let (entry, mut at) = (entries[next], next);
        while at > 0 && entries[at - 1] >> LANE_BITS < entry >> LANE_BITS {
            entries[at] = entries[at - 1];
            at -= 1;
        }
        entries[at] = entry;
    }
}
