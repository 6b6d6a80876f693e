//! AES-OTR v3, with parallel or serial associated data.
//!
//! - **Designer:** Kazuhiko Minematsu.
//! - **Nonce:** must never repeat under one key.
//! - **Attacks:** none known within this version's claims. The masks of earlier versions
//!   can collide (Bost and Sanders, ASIACRYPT 2016).
//! - **Answers:** match the designer's code.
//!
//! Each pair of blocks goes through a Feistel network of two AES calls, under masks that
//! double from pair to pair. Pairs are independent, so a long message can fill the lanes alone.
//!
//! The variant is a flag in the key, so that both share
//! their code and can share a group.

use std::hint::select_unpredictable;

use super::bulk::{bulk, is_sparse, load_pairs, masked_sum, store_pairs};
use super::field::{Doublings, double_block, times};
use super::last_block::{last, last_len, leading};
use super::two_calls::{Masks, TwoCalls};
use crate::aes::gf::{self, Order, Plain};
use crate::arch::{
    Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE, Span, Width, place, shift_down,
};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Bulk, Group, Tail};
use crate::error::{Error, require};

/// E(0), the first mask of the associated data.
const Q: usize = SCHEDULE;
/// All ones for the serial variant, and otherwise zeros. It is public.
const IS_SERIAL: usize = SCHEDULE + 1;

pub(crate) const fn key<const SERIAL: bool>(len: usize) -> KeySpec {
    KeySpec::aes(len, IS_SERIAL + 1, expand::<SERIAL>).with_tag(16, |len| {
        require!(matches!(len, 4..=16), TagLength, "OTR takes a tag of 4 to 16 bytes", len)
    })
}

fn expand<const SERIAL: bool>(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.encrypt(0, Block::ZERO, Q);
    setup.each(|_, blocks| blocks[IS_SERIAL] = Block::mask(SERIAL));
}

pub(crate) struct Otr<const OPEN: bool>;

/// The pairs before the last 1 to 32 bytes.
#[inline(always)]
fn pairs<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
    job.input().take(job.input().len().saturating_sub(1) / 32 * 32)
}

/// The byte 1 just before a nonce that starts at byte `at`.
#[inline(always)]
fn marker(at: usize) -> Block {
    static MARKERS: [Block; 2] = [Block::from_be(1), Block::ZERO];
    Bytes::from(Block::flatten(&MARKERS)).block(16 - at)
}

/// Whether more than a block follows the [`pairs`].
#[inline(always)]
fn ends_long(job: &AeadJob<'_>) -> bool {
    job.input().len() - pairs(job).len() > 16
}

impl<const OPEN: bool> Across for Otr<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let len = job.nonce().len();
        require!(matches!(len, 1..=15), NonceLength, "OTR takes a nonce of 1 to 15 bytes", len)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<'a, R: Register, const N: usize>(group: Group<'_, 'a, R, N>, aes: &RoundKeys<R, N>) {
        let nonce = group.gather(
            #[inline(always)]
            |job| {
                let (at, tag_len) = (16 - job.nonce().len(), 16 * job.key().tag_len() % 256);
                place::<R>(group.token, job.nonce(), at)
                    ^ marker(at)
                    ^ Block::from_le(tag_len as u128)
            },
        );
        let (q, serial) = (group.key_block(Q), group.key_block(IS_SERIAL));
        let (ending, has_aad) = digest_input(group, aes, q, serial);
        let [nonce, digest] = aes.encrypt_all([nonce, ending]);
        let digest = digest & has_aad;

        let mut state = [serial.select(double_block(nonce ^ digest), nonce), nonce.constant(0)];
        let sparse = is_sparse(group);
        if sparse {
            state = group.bulk::<Self, 2>(state);
        }
        let rest = |job: &AeadJob<'a>| {
            let done = if sparse { bulk::<2>(pairs(job)).len() } else { 0 };
            Span { input: pairs(job).skip(done), output: job.output().skip(done) }
        };
        let [mask, sum] = Self::comb(group, aes, rest, !sparse, state);
        let tag = finish::<R, N, OPEN>(group, aes, mask.reverse_bytes(), sum);
        group.deliver_tags(serial.select(tag, tag ^ digest));
    }
}

/// The Feistel network. The state is the mask L, and the sum of each pair's second block
/// of plaintext. Sealing uses L and then 3 L, and opening the reverse.
impl<const OPEN: bool> TwoCalls<2, 2> for Otr<OPEN> {
    #[inline(always)]
    fn first<R: Register, const N: usize>(
        [l, two_l]: Masks<R, N>,
        [left, _]: [Blocks<R, N>; 2],
    ) -> Blocks<R, N> {
        left ^ if OPEN { l ^ two_l } else { l }
    }

    #[inline(always)]
    fn second<R: Register, const N: usize>(
        [_, sum]: &mut [Blocks<R, N>; 2],
        [l, two_l]: Masks<R, N>,
        [left, right]: [Blocks<R, N>; 2],
        first: Blocks<R, N>,
    ) -> (Blocks<R, N>, [Blocks<R, N>; 2]) {
        if !OPEN {
            *sum ^= right;
        }
        (first ^ right ^ if OPEN { l } else { l ^ two_l }, [first ^ right, left])
    }

    #[inline(always)]
    fn end<R: Register, const N: usize>([_, sum]: &mut [Blocks<R, N>; 2], last: Blocks<R, N>) {
        if OPEN {
            *sum ^= last;
        }
    }
}

/// Writes what follows the pairs, and returns the encrypted checksum. `mask` is a field element.
#[inline(always)]
fn finish<R: Register, const N: usize, const OPEN: bool>(
    group: Group<'_, '_, R, N>,
    aes: &RoundKeys<R, N>,
    mask: Blocks<R, N>,
    sum: Blocks<R, N>,
) -> Blocks<R, N> {
    // With 16 bytes or fewer after the pairs, the block before the last is masked off.
    let [end, control, first, long] = group.gather_all(
        #[inline(always)]
        |job| {
            let (input, long) = (job.input(), Block::mask(ends_long(job)));
            let first = match input.len().checked_sub(16) {
                Some(last) => input.block(pairs(job).len().min(last)),
                None => Block::ZERO,
            };
            [group.last_block(input), shift_down(last_len(input)), first & long, long]
        },
    );
    let last = Tail::new(end, control);
    let doubled = Plain::double(mask);
    let (l, r) = (mask.reverse_bytes(), (mask ^ doubled).reverse_bytes());

    // A short ending is a long one whose first block of plaintext is zero and has no output.
    let mut first_output = first;
    if OPEN {
        first_output ^= aes.encrypt(last.padded() ^ r) & long;
    }
    let z = aes.encrypt(first_output ^ l);
    let last_output = last.trim(last.bytes ^ z);

    let (plaintext, ciphertext) =
        if OPEN { (last_output, last.bytes) } else { (last.bytes, last_output) };
    let w = mask ^ (doubled & long);
    let tag_mask = times::<5, R, N>(w) ^ (Plain::double(w) & last.whole());
    let sum =
        sum ^ long.select(z ^ ciphertext, plaintext) ^ last.marker() ^ tag_mask.reverse_bytes();
    let tag = if OPEN {
        aes.encrypt(sum)
    } else {
        let [tag, pad] = aes.encrypt_all([sum, last_output ^ last.marker() ^ r]);
        first_output ^= pad;
        tag
    };

    group.scatter(first_output, |job, &block| {
        // Which ending a message has is hard to predict, so the other one writes to nowhere.
        let mut nowhere = [0; 16];
        let to = job.output().skip(pairs(job).len());
        select_unpredictable(ends_long(job), to, (&mut nowhere[..]).into()).set_block(0, block);
    });
    group.store_end(last_output, |job| last_len(job.input()));
    tag
}

impl<const OPEN: bool> Bulk<2> for Otr<OPEN> {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !bulk::<2>(pairs(job)).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        aes: &RoundKeys<R, 1>,
        [mask, sum]: [&mut Block; 2],
    ) {
        let (input, output) = (bulk::<2>(pairs(job)), job.output());
        let mut masks = Doublings::<R, N>::new(token, *mask);
        let mut sums = Blocks::splat(token, Block::ZERO);
        for at in (0..input.len()).step_by(2 * Blocks::<R, N>::BYTES) {
            let mut state = [masks.step().reverse_bytes(), sums];
            let pairs = Self::step(
                #[inline(always)]
                |blocks| aes.encrypt_wide(blocks),
                &mut state,
                load_pairs(token, input, at),
            );
            sums = state[1];
            store_pairs(pairs, output, at);
        }
        *sum ^= gf::sum(sums);
        *mask = masks.first();
    }
}

/// The input of the last call in the digest of the associated data, and a mask that says
/// whether there is any. It is a CBC-MAC in the `serial` lanes, and in the others a sum of
/// masked encryptions.
#[inline(always)]
fn digest_input<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    aes: &RoundKeys<R, N>,
    q: Blocks<R, N>,
    serial: Blocks<R, N>,
) -> (Blocks<R, N>, Blocks<R, N>) {
    let mut state = [q.constant(0), q];
    if group.any(|job| job.aad().len() > 16) {
        state = group.absorb(
            |job| leading(job.aad()).skip(parallel_bulk(job).len()),
            group.bulk::<ParallelAad, 2>(state),
            #[inline(always)]
            |[x, mask], block| {
                let output = aes.encrypt(block ^ serial.select(*x, *mask));
                *x = serial.select(output, output ^ *x);
                *mask = serial.select(*mask, double_block(*mask));
            },
        );
    }
    let [x, mask] = state;
    let last = last(group, |job| job.aad());
    let mask = mask.reverse_bytes();
    let doubled = Plain::double(mask);
    let even = last.whole().select(Plain::double(doubled), doubled);
    let last_mask = serial.select(even, even ^ mask).reverse_bytes();
    (x ^ last.padded() ^ last_mask, last.present())
}

/// The associated data that [`ParallelAad`] takes.
#[inline(always)]
fn parallel_bulk<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
    let bulk = bulk::<1>(leading(job.aad()));
    if bulk.is_empty() || job.key().blocks()[IS_SERIAL].to_le() == 0 { bulk } else { Bytes::EMPTY }
}

struct ParallelAad;

impl Bulk<2> for ParallelAad {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !parallel_bulk(job).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        aes: &RoundKeys<R, 1>,
        state: [&mut Block; 2],
    ) {
        masked_sum::<R, N>(token, aes, parallel_bulk(job), state);
    }
}
