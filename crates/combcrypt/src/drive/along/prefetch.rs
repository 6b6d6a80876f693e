//! Fetches the keys and messages of later jobs while earlier ones run.
//!
//! The requests are spread out. A whole packet's worth at once would hold up the loads of the
//! running job, which costs more than it saves when the packet is in the second cache already.

use std::ops::Range;

use super::SHORT_MESSAGE;
use crate::arch::{Bytes, hint};
use crate::batch::view::View;

/// The bytes in a cache line.
const LINE: usize = 64;

/// Starts to fetch what a job reads first: the start of its message, the blocks `key` of its key,
/// and for a long message also the blocks `long_key`.
#[inline(always)]
pub(crate) fn prefetch_start(
    job: &View<'_, impl Sized>,
    key: Range<usize>,
    long_key: Range<usize>,
) {
    let prefetch = |blocks: Range<usize>| {
        let start = job.key().blocks().as_ptr().wrapping_add(blocks.start);
        for line in 0..blocks.len().div_ceil(LINE / 16) {
            hint::prefetch(start.wrapping_byte_add(LINE * line));
        }
    };
    prefetch(key);
    (0..SHORT_MESSAGE / LINE).for_each(|line| job.input().prefetch(LINE * line));
    if job.input().len() > SHORT_MESSAGE {
        prefetch(long_key);
    }
}

/// The rest of the next message, of which each wide step fetches as much as it takes itself.
#[derive(Clone, Copy)]
pub(crate) struct Upcoming {
    /// How far it lies from the running message, modulo the size of memory.
    distance: usize,
}

impl Upcoming {
    /// After a longer message than this, the next would have left the cache again.
    const LONGEST: usize = 4096;

    /// Fetches what follows in the running message itself.
    pub const NONE: Self = Self { distance: SHORT_MESSAGE };

    #[inline(always)]
    pub fn new<K>(job: &View<'_, K>, later: &[&View<'_, K>]) -> Self {
        match later.first() {
            Some(next) if job.input().len() <= Self::LONGEST => {
                let apart = next.input().address().wrapping_sub(job.input().address());
                Self { distance: apart.wrapping_add(SHORT_MESSAGE) }
            }
            _ => Self::NONE,
        }
    }

    /// The share of a step that takes the first `len` bytes of `input`.
    #[inline(always)]
    pub fn prefetch(self, input: Bytes<'_>, len: usize) {
        for line in 0..len / LINE {
            input.prefetch(self.distance.wrapping_add(LINE * line));
        }
    }
}
