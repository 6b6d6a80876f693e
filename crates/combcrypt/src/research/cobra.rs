//! COBRA with AES-128, partly reconstructed after the FSE 2014 version.
//!
//! - **Designers:** Elena Andreeva, Atul Luykx, Bart Mennink and Kan Yasuda.
//! - **Nonce:** must never repeat under one key.
//! - **Attacks:** forgeable, with odds of one half after a few hundred queries (Nandi,
//!   ASIACRYPT 2014). It was withdrawn from CAESAR.
//! - **Answers:** no outside ones exist, and no interoperability is claimed. The masks are
//!   unconfirmed, and the treatment of short messages is not the designers'.
//!
//! A chain of multiplications, `P[i] = P[i-1] L ^ X[i]`, runs over the message. Each pair
//! of its values goes through a Feistel network of two AES calls, whose outputs add up to
//! the checksum. The networks are independent, so a long message can fill the lanes alone.

use super::along::{bulk, is_sparse, load_pairs, previous, store_pairs};
use super::ends::absorb_if_any;
use super::field::{Doublings, Multiplier, times};
use crate::Error;
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE, Span, walk};
use crate::engine::{Along, Group, Mode, Setup};
use crate::error::require;
use crate::gf::{self, Order, Plain};
use crate::job::Job;
use crate::key::KeySpec;

const L: usize = SCHEDULE;
const J: usize = SCHEDULE + 1;

pub(super) const KEY: KeySpec = KeySpec::aes(16, J + 1, expand)
    .with_tag(16, |len| require!(len == 16, TagLength, "COBRA takes a tag of 16 bytes", len));

fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.encrypt(0, Block::ZERO, L);
    setup.encrypt(0, Block::from_be(1), J);
}

type Pair<R, const N: usize> = [Blocks<R, N>; 2];

/// The chain's last value, the checksum, and the next pair's mask. The checksum is a block,
/// and the others are field elements.
type State<R, const N: usize> = [Blocks<R, N>; 3];

/// How a message divides into whole pairs and a *rest*.
///
/// The rest is filled up to a final pair with ciphertext stolen from the last pair or two.
/// If there is too little to steal, it is XORed with a keystream instead.
#[derive(Clone, Copy)]
struct Cut {
    /// The bytes in whole pairs.
    whole: usize,
    rest: usize,
    /// The bytes in the pairs that are stolen from: 0, 32 or 64.
    robbed: usize,
}

impl Cut {
    #[inline(always)]
    fn of(job: &Job<'_>) -> Self {
        let (whole, rest) = (job.input.len() / 32 * 32, job.input.len() % 32);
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

pub(super) struct Cobra<const OPEN: bool>;

impl<const OPEN: bool> Cobra<OPEN> {
    /// The pairs that can be processed as they lie in the input.
    #[inline(always)]
    fn intact<'a>(job: &Job<'a>) -> Bytes<'a> {
        let cut = Cut::of(job);
        job.input.take(cut.whole - if OPEN { cut.robbed } else { 0 })
    }
}

impl<const OPEN: bool> Mode for Cobra<OPEN> {
    const HEAVY: bool = true;

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        let len = job.nonce.len();
        require!(len == 16, NonceLength, "COBRA takes a nonce of 16 bytes", len)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [l, j, nonce, rest_len] = group.gather_all(
            #[inline(always)]
            |job| {
                let (key, rest_len) = (job.key.blocks(), Block::from_be(Cut::of(job).rest as u128));
                [key[L], key[J], job.nonce.block(0), rest_len]
            },
        );
        let (l, j) = (l.reverse_bytes(), j.reverse_bytes());
        let lanes = Lanes { group, aes, l, j, by_l: Multiplier::new(l) };

        let mut state = [l ^ nonce.reverse_bytes(), rest_len, times::<4, R, N>(l)];
        let sparse = is_sparse(group);
        if sparse {
            let [v, sum, mask] =
                group.along::<Self, 3>([state[0], state[1], state[2].reverse_bytes()]);
            state = [v, sum, mask.reverse_bytes()];
        }
        state = lanes.pairs::<OPEN>(state, |job| {
            let done = if sparse { bulk::<2>(Self::intact(job)).len() } else { 0 };
            Span { input: Self::intact(job).skip(done), output: job.output.skip(done) }
        });
        let [_, sum, mask] = lanes.finish::<OPEN>(state);

        let theta = mask ^ l;
        let sum = aes.encrypt(sum ^ times::<3, R, N>(theta).reverse_bytes());
        let closing = sum ^ times::<5, R, N>(theta).reverse_bytes() ^ nonce ^ lanes.digest();
        group.deliver_tags(aes.encrypt(closing));
    }
}

/// Turns two values of the chain into ciphertext, or with `OPEN` back, and adds to `sum`.
/// The chain's values and the masks are field elements.
#[inline(always)]
fn feistel<R: Register, const N: usize, const OPEN: bool>(
    encrypt: impl Fn(Blocks<R, N>) -> Blocks<R, N>,
    masks: Pair<R, N>,
    [left, right]: Pair<R, N>,
    sum: &mut Blocks<R, N>,
) -> Pair<R, N> {
    if OPEN {
        let sigma = encrypt(left ^ masks[1].reverse_bytes());
        let right = (right ^ sigma).reverse_bytes();
        let rho = encrypt((right ^ masks[0]).reverse_bytes());
        *sum ^= rho ^ sigma;
        [(left ^ rho).reverse_bytes(), right]
    } else {
        let rho = encrypt((right ^ masks[0]).reverse_bytes());
        let left = left.reverse_bytes() ^ rho;
        let sigma = encrypt(left ^ masks[1].reverse_bytes());
        *sum ^= rho ^ sigma;
        [left, right.reverse_bytes() ^ sigma]
    }
}

/// A group and its keys.
struct Lanes<'k, 'g, 'a, R: Register, const N: usize> {
    group: Group<'g, 'a, R, N>,
    aes: &'k RoundKeys<R, N>,
    l: Blocks<R, N>,
    j: Blocks<R, N>,
    by_l: Multiplier<R, N>,
}

impl<'a, R: Register, const N: usize> Lanes<'_, '_, 'a, R, N> {
    /// Encrypts or decrypts the pair that follows the chain's value `v`.
    #[inline(always)]
    fn pair<const OPEN: bool>(
        &self,
        v: &mut Blocks<R, N>,
        sum: &mut Blocks<R, N>,
        masks: Pair<R, N>,
        input: Pair<R, N>,
    ) -> Pair<R, N> {
        if OPEN {
            let [p1, p2] = self.feistel::<true>(masks, input, sum);
            let x1 = p1 ^ self.by_l.times(std::mem::replace(v, p2));
            [x1.reverse_bytes(), (p2 ^ self.by_l.times(p1)).reverse_bytes()]
        } else {
            let p1 = self.by_l.times(*v) ^ input[0].reverse_bytes();
            *v = self.by_l.times(p1) ^ input[1].reverse_bytes();
            self.feistel::<false>(masks, [p1, *v], sum)
        }
    }

    #[inline(always)]
    fn feistel<const OPEN: bool>(
        &self,
        masks: Pair<R, N>,
        input: Pair<R, N>,
        sum: &mut Blocks<R, N>,
    ) -> Pair<R, N> {
        feistel::<R, N, OPEN>(
            #[inline(always)]
            |blocks| self.aes.encrypt(blocks),
            masks,
            input,
            sum,
        )
    }

    #[inline(always)]
    fn pairs<const OPEN: bool>(
        &self,
        state: State<R, N>,
        span: impl Fn(&Job<'a>) -> Span<'a>,
    ) -> State<R, N> {
        if !OPEN {
            return self.seal_pairs(state, span);
        }
        self.group.transform_spans(
            span,
            state,
            #[inline(always)]
            |[v, sum, next], input| {
                let mask = std::mem::replace(next, Plain::double(*next));
                self.pair::<OPEN>(v, sum, [mask, mask ^ self.l], input)
            },
        )
    }

    /// Like [`pair`](Self::pair) on each pair, but with the chain running one pair ahead,
    /// so that its multiplications hide in the AES calls.
    #[inline(always)]
    fn seal_pairs(&self, state: State<R, N>, span: impl Fn(&Job<'a>) -> Span<'a>) -> State<R, N> {
        let Self { group, aes, l, by_l, .. } = self;
        walk::<R, N, 3, 2, true>(
            group.token,
            group.jobs.len(),
            |lane| span(group.jobs[lane]),
            state,
            #[inline(always)]
            |[v, sum, mask], mut step| {
                let [x1, x2] = step.load();
                let mut p1 = by_l.times(*v) ^ x1.reverse_bytes();
                let mut p2 = by_l.times(p1) ^ x2.reverse_bytes();
                loop {
                    *v = p2;
                    let rho = by_l.times_beside(&mut p2, aes, (*v ^ *mask).reverse_bytes());
                    let y1 = p1.reverse_bytes() ^ rho;
                    *sum ^= rho;
                    p1 = p2 ^ step.ahead().load()[0].reverse_bytes();
                    p2 = p1;
                    let sigma = by_l.times_beside(&mut p2, aes, y1 ^ (*mask ^ *l).reverse_bytes());
                    p2 ^= step.ahead().load()[1].reverse_bytes();
                    *sum ^= sigma;
                    *mask = Plain::double(*mask);
                    step.store([y1, v.reverse_bytes() ^ sigma]);
                    if !step.advance() {
                        break;
                    }
                }
            },
        )
    }

    /// The masks of a final pair that holds stolen bytes.
    #[inline(always)]
    fn final_masks(&self, mask: Blocks<R, N>) -> Pair<R, N> {
        [times::<7, R, N>(mask), times::<7, R, N>(mask ^ self.l)]
    }

    /// Processes the rest, and any pairs that had to wait for it.
    #[inline(always)]
    fn finish<const OPEN: bool>(&self, mut state: State<R, N>) -> State<R, N> {
        let group = self.group;
        let tail = group.tail_of(
            #[inline(always)]
            |job| (job.input.last_block(), Cut::of(job).tail_len()),
        );
        let [first, long, streamed, has_final] = group.gather_all(
            #[inline(always)]
            |job| {
                let cut = Cut::of(job);
                let first = if cut.rest > 16 { job.input.block(cut.whole) } else { Block::ZERO };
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
                |job| match (Cut::of(job), job.output.as_bytes()) {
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
                job.output.set_block(Cut::of(job).whole, block);
            }
        });
    }

    /// Closes the gaps that stealing left, and appends the final pair.
    #[inline(always)]
    fn store_final(&self, [first, second]: Pair<R, N>) {
        for (lane, job) in self.group.each_job().enumerate() {
            let (cut, output, len) = (Cut::of(job), job.output, job.input.len());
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
                let (cut, input) = (Cut::of(job), job.input);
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
                job.output.set_block(cut.victim() - 16, job.input.block(cut.victim() - 16));
                job.output.set_block(cut.victim(), victim.as_blocks()[lane]);
            }
            if cut.robbed == 64 {
                job.output.set_block(cut.whole - 32, before_final.as_blocks()[lane]);
                job.output.set_block(cut.whole - 16, x2.as_blocks()[lane]);
            }
        }
        *state = self.pairs::<true>(*state, |job| {
            let cut = Cut::of(job);
            let output = job.output.slice(cut.whole - cut.robbed, cut.robbed);
            Span { input: output.as_bytes(), output }
        });
        [(p1 ^ self.by_l.times(state[0])).reverse_bytes(), x2]
    }

    /// The digest of the associated data, a polynomial in J.
    #[inline(always)]
    fn digest(&self) -> Blocks<R, N> {
        let [hash] = absorb_if_any(
            self.group,
            |job| job.aad,
            [self.j],
            #[inline(always)]
            |[hash], block| *hash = Plain::multiply(*hash ^ block.reverse_bytes(), self.j),
        );
        let last = self.group.tail(|job| job.aad).padded();
        self.aes.encrypt((hash ^ Plain::double(self.j)).reverse_bytes() ^ last)
    }
}

impl<const OPEN: bool> Along<3> for Cobra<OPEN> {
    #[inline(always)]
    fn applies(job: &Job<'_>) -> bool {
        !bulk::<2>(Self::intact(job)).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [v, sum, mask]: [&mut Block; 3],
    ) {
        let (input, output) = (bulk::<2>(Self::intact(job)), job.output);
        let l = Blocks::<R, 1>::splat(token, job.key.blocks()[L]).reverse_bytes();
        let by_l_squared = Multiplier::new(Plain::multiply(l, l));
        let l = Blocks::join([l; N]);
        let by_l = Multiplier::new(l);
        let mut masks = Doublings::<R, N>::new(token, *mask);
        let mut sums = l.constant(0);
        for at in (0..input.len()).step_by(2 * Blocks::<R, N>::BYTES) {
            let mut pairs = load_pairs::<R, N>(token, input, at);
            if !OPEN {
                // Two steps of the chain at once leave one dependent product a pair.
                let x1 = pairs[0].reverse_bytes();
                let mut p2 = by_l.times(x1) ^ pairs[1].reverse_bytes();
                let mut chain = Blocks::splat(token, *v);
                for lane in p2.as_blocks_mut() {
                    chain = by_l_squared.times(chain) ^ Blocks::splat(token, *lane);
                    *lane = chain.as_blocks()[0];
                }
                let p2 = p2.reload();
                pairs = [by_l.times(previous(v, p2)) ^ x1, p2];
            }
            let mask = masks.step();
            pairs = feistel::<R, N, OPEN>(
                #[inline(always)]
                |blocks| aes.encrypt_wide(blocks),
                [mask, mask ^ l],
                pairs,
                &mut sums,
            );
            if OPEN {
                let [p1, p2] = pairs;
                let x1 = p1 ^ by_l.times(previous(v, p2));
                pairs = [x1.reverse_bytes(), (p2 ^ by_l.times(p1)).reverse_bytes()];
            }
            store_pairs(pairs, output, at);
        }
        *sum ^= gf::sum(sums);
        *mask = masks.first();
    }
}
