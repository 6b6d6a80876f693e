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

mod bulk;
mod rest;

use self::rest::Cut;
use super::bulk::{bulk, is_sparse};
use super::field::{Multiplier, times};
use super::last_block::absorb_if_any;
use crate::aes::gf::{Order, Plain};
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE, Span, Width, walk};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group};
use crate::error::{Error, require};

const L: usize = SCHEDULE;
const J: usize = SCHEDULE + 1;

pub(crate) const KEY: KeySpec = KeySpec::aes(16, J + 1, expand)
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

pub(crate) struct Cobra<const OPEN: bool>;

impl<const OPEN: bool> Cobra<OPEN> {
    /// The pairs that can be processed as they lie in the input.
    #[inline(always)]
    fn intact<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
        let cut = Cut::of(job);
        job.input().take(cut.whole - if OPEN { cut.robbed } else { 0 })
    }
}

impl<const OPEN: bool> Across for Cobra<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let len = job.nonce().len();
        require!(len == 16, NonceLength, "COBRA takes a nonce of 16 bytes", len)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [l, j, nonce, rest_len] = group.gather_all(
            #[inline(always)]
            |job| {
                let (key, rest_len) =
                    (job.key().blocks(), Block::from_be(Cut::of(job).rest as u128));
                [key[L], key[J], job.nonce().block(0), rest_len]
            },
        );
        let (l, j) = (l.reverse_bytes(), j.reverse_bytes());
        let lanes = Lanes { group, aes, l, j, by_l: Multiplier::new(l) };

        let mut state = [l ^ nonce.reverse_bytes(), rest_len, times::<4, R, N>(l)];
        let sparse = is_sparse(group);
        if sparse {
            let [v, sum, mask] =
                group.bulk::<Self, 3>([state[0], state[1], state[2].reverse_bytes()]);
            state = [v, sum, mask.reverse_bytes()];
        }
        state = lanes.pairs::<OPEN>(state, |job| {
            let done = if sparse { bulk::<2>(Self::intact(job)).len() } else { 0 };
            Span { input: Self::intact(job).skip(done), output: job.output().skip(done) }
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
        span: impl Fn(&AeadJob<'a>) -> Span<'a>,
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
    fn seal_pairs(
        &self,
        state: State<R, N>,
        span: impl Fn(&AeadJob<'a>) -> Span<'a>,
    ) -> State<R, N> {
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

    /// The digest of the associated data, a polynomial in J.
    #[inline(always)]
    fn digest(&self) -> Blocks<R, N> {
        let [hash] = absorb_if_any(
            self.group,
            |job| job.aad(),
            [self.j],
            #[inline(always)]
            |[hash], block| *hash = Plain::multiply(*hash ^ block.reverse_bytes(), self.j),
        );
        let last = self.group.tail(|job| job.aad()).padded();
        self.aes.encrypt((hash ^ Plain::double(self.j)).reverse_bytes() ^ last)
    }
}
