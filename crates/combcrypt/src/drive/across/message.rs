//! Reads and writes the bytes after a message's whole blocks, whether it is in one piece or `CHAINED`.

use super::{Group, Tail};
use crate::arch::{Blocks, Register, Segments};
use crate::batch::view::AeadJob;

#[inline(always)]
fn segments<'a>(job: &AeadJob<'a>) -> Segments<'a> {
    job.segments().unwrap_or(Segments::NONE)
}

impl<R: Register, const N: usize> Group<'_, '_, R, N> {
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
            Some(self.tail(|job| job.input()))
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
