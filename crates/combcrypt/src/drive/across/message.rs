//! The same three accesses to a message, whether it is whole or `CHAINED`: its whole blocks,
//! and reading and writing the bytes after them.

use super::{Group, Tail};
use crate::arch::{Blocks, Register, Segments, Step, walk_segments};
use crate::batch::Job;

#[inline(always)]
fn segments<'a>(job: &Job<'a>) -> Segments<'a> {
    job.segments().unwrap_or(Segments::NONE)
}

impl<R: Register, const N: usize> Group<'_, '_, R, N> {
    /// [`each_step`](Self::each_step) for either kind of buffer.
    #[inline(always)]
    pub fn each_message_step<const CHAINED: bool, const S: usize>(
        self,
        state: [Blocks<R, N>; S],
        mut step: impl FnMut(&mut [Blocks<R, N>; S], &Step<'_, R, N, 1, true>),
    ) -> [Blocks<R, N>; S] {
        if const { !CHAINED } {
            return self.each_step(state, step);
        }
        walk_segments::<R, N, S>(
            self.token,
            self.jobs.len(),
            |lane| segments(self.jobs[lane]),
            state,
            #[inline(always)]
            |state, mut at| loop {
                step(state, &at);
                if !at.advance() {
                    break;
                }
            },
        )
    }

    /// What follows the whole blocks of each message, unless no message has such bytes.
    #[inline(always)]
    pub fn message_tail<const CHAINED: bool>(self) -> Option<Tail<R, N>> {
        if !self.any(|job| !job.message_len::<CHAINED>().is_multiple_of(16)) {
            None
        } else if const { CHAINED } {
            Some(self.tail_of(|job| {
                let len = segments(job).len() % 16;
                (segments(job).last_bytes(len), len)
            }))
        } else {
            Some(self.tail(|job| job.input))
        }
    }

    /// [`store_tail`](Self::store_tail) for either kind of buffer.
    #[inline(always)]
    pub fn store_message_tail<const CHAINED: bool>(self, blocks: Blocks<R, N>) {
        if const { CHAINED } {
            self.scatter(blocks, |job, block| {
                segments(job).store_end(segments(job).len() % 16, block)
            });
        } else {
            self.store_tail(blocks);
        }
    }
}
