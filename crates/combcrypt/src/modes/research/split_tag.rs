//! Tag splitting, by which McOE-G and POET keep a ciphertext as short as its message.
//!
//! The last `r` bytes of the message are filled up with the start of a secret block τ, and
//! enciphered. The first `r` bytes of the result end the ciphertext. The others begin the
//! tag, and `r` bytes of one more block complete it.

use super::last_block::rotate_up;
use crate::arch::{Blocks, Register};
use crate::batch::view::AeadJob;
use crate::drive::across::{Group, Tail};

/// The last block of each lane, on its way through the cipher.
pub(super) struct SplitTag<R, const N: usize, const OPEN: bool> {
    tail: Tail<R, N>,
    /// The first `16 - r` bytes of τ, from byte `r` on.
    filler: Blocks<R, N>,
    /// The tag to be checked, rotated in the same way.
    given: Blocks<R, N>,
}

impl<R: Register, const N: usize, const OPEN: bool> SplitTag<R, N, OPEN> {
    /// Takes the last `r(job)` bytes of each input.
    #[inline(always)]
    pub fn new<'a>(
        group: Group<'_, 'a, R, N>,
        r: impl Fn(&AeadJob<'a>) -> usize,
        tau: Blocks<R, N>,
    ) -> Self {
        let tail = group.tail_of(
            #[inline(always)]
            |job| (job.input().last_block(), r(job)),
        );
        let filler = rotate_up(group, tau, &r);
        let given =
            if OPEN { rotate_up(group, group.gather(AeadJob::given_tag), &r) } else { filler };
        Self { tail, filler, given }
    }

    /// All ones in the lanes where `r` is not zero.
    #[inline(always)]
    pub fn present(&self) -> Blocks<R, N> {
        self.tail.present()
    }

    /// The whole block to encipher or decipher.
    #[inline(always)]
    pub fn input(&self) -> Blocks<R, N> {
        self.tail.mask().select(self.tail.bytes, self.given)
    }

    /// Writes the end of the output, and writes or checks the tag. `output` is what became
    /// of [`input`](Self::input), and `extra` is the block after it.
    #[inline(always)]
    pub fn finish<'a>(
        self,
        group: Group<'_, 'a, R, N>,
        r: impl Fn(&AeadJob<'a>) -> usize,
        output: Blocks<R, N>,
        extra: Blocks<R, N>,
    ) {
        group.store_end(output, &r);
        // Opening yields the given tag exactly if both the filler and the extra bytes are right.
        let start = if OPEN { output ^ self.filler ^ self.given } else { output };
        let rotated = self.tail.mask().select(extra, start);
        group.deliver_tags(rotate_up(group, rotated, |job| 16 - r(job)));
    }
}
