//! Three strings read as one, without copying them together.

use super::Group;
use crate::arch::{Block, Blocks, Bytes, GROUP_LANES, Register};
use crate::batch::view::{Mac, MacJob};

/// A prefix, a body and a suffix.
#[derive(Clone, Copy)]
pub(crate) struct Joined<'a>(pub [Bytes<'a>; 3]);

impl<'a> Joined<'a> {
    /// What a MAC job authenticates.
    #[inline(always)]
    pub fn message(job: &MacJob<'a>) -> Self {
        Self([job.prefix(), job.input(), job.suffix()])
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0[0].len() + self.0[1].len() + self.0[2].len()
    }

    /// Whether there is only a body.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.0[0].len() | self.0[2].len() == 0
    }

    /// The 16 bytes from `at`, with zeros past the end.
    #[inline(always)]
    pub fn padded_le(self, at: usize) -> u128 {
        let (mut value, mut start) = (0, 0);
        for part in self.0 {
            if start < at + 16 && at < start + part.len() {
                value |= part.skip(at.saturating_sub(start)).padded_le()
                    << (8 * start.saturating_sub(at));
            }
            start += part.len();
        }
        value
    }

    /// The last 16 bytes, preceded by zeros if there are fewer.
    #[inline(always)]
    pub fn last_block(self) -> Block {
        let [_, body, suffix] = self.0;
        if suffix.is_empty() && body.len() >= 16 {
            return body.last_block();
        }
        let missing = 16usize.saturating_sub(self.len());
        Block::from_le(self.padded_le(self.len().saturating_sub(16)) << (8 * missing.min(15)))
    }

    /// Where a part starts and ends.
    #[inline(always)]
    fn bounds(self, part: usize) -> (usize, usize) {
        let [prefix, body, _] = self.0.map(Bytes::len);
        let start = [0, prefix, prefix + body][part];
        (start, start + self.0[part].len())
    }
}

impl<'a, R: Register, const N: usize> Group<'_, 'a, R, N, Mac> {
    /// Like [`absorb`](Self::absorb), for the whole blocks within the first `len(job)`
    /// bytes of `joined(job)`.
    #[inline(always)]
    pub fn absorb_joined<'s, const S: usize>(
        self,
        joined: impl Fn(&MacJob<'a>) -> Joined<'s>,
        len: impl Fn(&MacJob<'a>) -> usize,
        mut state: [Blocks<R, N>; S],
        mut step: impl FnMut(&mut [Blocks<R, N>; S], Blocks<R, N>),
    ) -> [Blocks<R, N>; S] {
        // Even phases take the blocks that lie within a part. Odd ones take the block that
        // starts in that part and reaches into the next, from a copy.
        let plain = !self.any(|job| !joined(job).is_plain());
        let mut seams = [Block::ZERO; GROUP_LANES];
        for phase in if plain { 2..3 } else { 0..5 } {
            let mut spans = [Bytes::EMPTY; GROUP_LANES];
            for ((job, span), seam) in self.each_job().zip(&mut spans).zip(&mut seams) {
                let (joined, limit) = (joined(job), len(job));
                if plain {
                    *span = joined.0[1].take(limit);
                    continue;
                }
                let (start, end) = joined.bounds(phase / 2);
                let at = end / 16 * 16;
                if phase % 2 == 0 {
                    let within = joined.0[phase / 2].take(limit.saturating_sub(start));
                    *span = within.skip(start.wrapping_neg() % 16);
                } else if start <= at && at < end && at + 16 <= limit {
                    *seam = Block::from_le(joined.padded_le(at));
                    *span = Block::flatten(std::slice::from_ref(seam)).into();
                }
            }
            state = self.absorb_lanes(
                |lane| spans[lane],
                state,
                #[inline(always)]
                |state, block| step(state, block),
            );
        }
        state
    }
}
