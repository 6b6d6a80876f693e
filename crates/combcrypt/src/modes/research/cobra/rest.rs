//! The end of a COBRA message, where less than a pair of blocks is left.

use super::{Lanes, Pair, State};
use crate::aes::gf::{Order, Plain};
use crate::arch::{Block, Blocks, Register, Span};
use crate::batch::view::AeadJob;
use crate::modes::research::field::times;

/// How a message divides into whole pairs and a *rest*.
///
/// The rest is filled up to a final pair with ciphertext stolen from the last pair or two.
/// If there is too little to steal, it is XORed with a keystream instead.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// The bytes in whole pairs.
    pub whole: usize,
    pub rest: usize,
    /// The bytes in the pairs that are stolen from: 0, 32 or 64.
    pub robbed: usize,
}

impl Cut {
    #[inline(always)]
    pub fn of(job: &AeadJob<'_>) -> Self {
        let (whole, rest) = (job.input().len() / 32 * 32, job.input().len() % 32);
        let needed = 32 * (usize::from(rest > 0) + usize::from(matches!(rest, 1..=16)));
        Self { whole, rest, robbed: if needed <= whole { needed } else { 0 } }
    }

    #[inline(always)]
    fn is_streamed(self) -> bool {
        self.robbed == 0 && (self.rest > 0 || self.whole == 0)
    }

    /// The bytes in the last block of the rest.
    #[inline(always)]
    fn tail_len(self) -> usize {
        if self.rest > 16 { self.rest - 16 } else { self.rest }
    }

    /// Where the block lies that gives up all but its first [`tail_len`](Self::tail_len) bytes.
    #[inline(always)]
    fn victim(self) -> usize {
        self.whole - self.robbed + 16
    }
}

impl<R: Register, const N: usize> Lanes<'_, '_, '_, R, N> {
    /// The masks of a final pair that holds stolen bytes.
    #[inline(always)]
    fn final_masks(&self, mask: Blocks<R, N>) -> Pair<R, N> {
        [times::<7, R, N>(mask), times::<7, R, N>(mask ^ self.l)]
    }

    /// Processes the rest, and any pairs that had to wait for it.
    #[inline(always)]
    pub(super) fn finish<const OPEN: bool>(&self, mut state: State<R, N>) -> State<R, N> {
        let group = self.group;
        let tail = group.tail_of(
            #[inline(always)]
            |job| (job.input().last_block(), Cut::of(job).tail_len()),
        );
        let [first, long, streamed, has_final] = group.gather_all(
            #[inline(always)]
            |job| {
                let cut = Cut::of(job);
                let first = if cut.rest > 16 { job.input().block(cut.whole) } else { Block::ZERO };
                let has_final = Block::mask(cut.is_streamed() || cut.robbed > 0);
                [first, Block::mask(cut.rest > 16), Block::mask(cut.is_streamed()), has_final]
            },
        );
        // The rest of the input, filled up with zeros, and the bytes that it covers.
        let rest = [long.select(first, tail.bytes), long & tail.bytes];
        let covered = [long | tail.mask(), long & tail.mask()];

        let mut plaintext = if OPEN {
            self.recover(&mut state, long, tail.mask())
        } else {
            let [victim, last] = group.gather_all(
                #[inline(always)]
                |job| match (Cut::of(job), job.output().as_bytes()) {
                    (Cut { robbed: 0, .. }, _) => [Block::ZERO; 2],
                    (cut, output) => [output.block(cut.victim()), output.block(cut.whole - 16)],
                },
            );
            [covered[0].select(rest[0], victim), covered[1].select(rest[1], last)]
        };
        let [mut v, sum, mask] = state;
        let mut masks = self.final_masks(mask);

        if group.any(|job| Cut::of(job).is_streamed()) {
            let (four_j, mut output) = (times::<4, R, N>(self.j), rest);
            let w = self.by_l.times(v) ^ Plain::double(four_j);
            for (i, j) in [self.j.constant(0), self.j].into_iter().enumerate() {
                output[i] ^= self.aes.encrypt((w ^ j).reverse_bytes()) & covered[i];
                masks[i] = streamed.select(four_j ^ j, masks[i]);
                if OPEN {
                    plaintext[i] = streamed.select(output[i], plaintext[i]);
                }
            }
            if !OPEN {
                // Jobs that steal overwrite this below.
                self.store_rest(output, long);
            }
        }

        let mut final_sum = sum.constant(0);
        let ciphertext = self.pair::<false>(&mut v, &mut final_sum, masks, plaintext);
        if OPEN {
            self.store_rest(plaintext, long)
        } else {
            self.store_final(ciphertext)
        }
        [v, sum ^ (final_sum & has_final), has_final.select(Plain::double(mask), mask)]
    }

    #[inline(always)]
    fn store_rest(&self, [first, second]: Pair<R, N>, long: Blocks<R, N>) {
        self.group.store_end(long.select(second, first), |job| Cut::of(job).tail_len());
        self.group.scatter(first, |job, &block| {
            if Cut::of(job).rest > 16 {
                job.output().set_block(Cut::of(job).whole, block);
            }
        });
    }

    /// Closes the gaps that stealing left, and appends the final pair.
    #[inline(always)]
    fn store_final(&self, [first, second]: Pair<R, N>) {
        for (lane, job) in self.group.each_job().enumerate() {
            let (cut, output, len) = (Cut::of(job), job.output(), job.input().len());
            if cut.robbed == 64 {
                output.set_block(len - 48, output.as_bytes().block(cut.whole - 32));
            }
            if cut.robbed > 0 {
                output.set_block(len - 32, first.as_blocks()[lane]);
                output.set_block(len - 16, second.as_blocks()[lane]);
            }
        }
    }

    /// Undoes the stealing: rebuilds the robbed pairs in the output, and decrypts them there.
    /// Returns the plaintext of the final pair. The victim has kept the bytes in `kept`.
    #[inline(always)]
    fn recover(
        &self,
        state: &mut State<R, N>,
        long: Blocks<R, N>,
        kept: Blocks<R, N>,
    ) -> Pair<R, N> {
        let group = self.group;
        let [victim, before_final, y1, y2] = group.gather_all(
            #[inline(always)]
            |job| {
                let (cut, input) = (Cut::of(job), job.input());
                if cut.robbed == 0 {
                    return [Block::ZERO; 4];
                }
                let starts = [cut.victim(), input.len() - 48, input.len() - 32, input.len() - 16];
                starts.map(|at| input.block(at))
            },
        );
        let last_mask = long.select(state[2], Plain::double(state[2]));
        let masks = self.final_masks(Plain::double(last_mask));
        let [p1, p2] = self.feistel::<true>(masks, [y1, y2], &mut kept.constant(0));
        let x2 = (p2 ^ self.by_l.times(p1)).reverse_bytes();
        // After a short rest, `x2` completes the last pair, which yields the chain's value.
        let v = x2 ^ self.aes.encrypt(before_final ^ (last_mask ^ self.l).reverse_bytes());
        let x1 = (p1 ^ self.by_l.times(v.reverse_bytes())).reverse_bytes();
        let victim = kept.select(victim, long.select(x2, x1));

        for (lane, job) in group.each_job().enumerate() {
            let cut = Cut::of(job);
            if cut.robbed > 0 {
                job.output().set_block(cut.victim() - 16, job.input().block(cut.victim() - 16));
                job.output().set_block(cut.victim(), victim.as_blocks()[lane]);
            }
            if cut.robbed == 64 {
                job.output().set_block(cut.whole - 32, before_final.as_blocks()[lane]);
                job.output().set_block(cut.whole - 16, x2.as_blocks()[lane]);
            }
        }
        *state = self.pairs::<true>(*state, |job| {
            let cut = Cut::of(job);
            let output = job.output().slice(cut.whole - cut.robbed, cut.robbed);
            Span { input: output.as_bytes(), output }
        });
        [(p1 ^ self.by_l.times(state[0])).reverse_bytes(), x2]
    }
}
