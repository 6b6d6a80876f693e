//! Julius-ECB v1.0, the regular version.
//!
//! - **Designer:** Lear Bahack.
//! - **Nonce:** should be unique. A repeat is claimed to show only whether all inputs repeat.
//! - **Attacks:** forgeries under weak keys, like GCM's (Abdelraheem, Beelen, Bogdanov and
//!   Tischhauser, 2015). It has had little analysis.
//! - **Answers:** match the designer's draft code once its multiplication and key schedule
//!   are corrected. That draft cannot decrypt. No interoperability is claimed.
//!
//! The message is put behind 16 to 31 zero bytes, to end on a whole block. One pass hashes
//! it, as a polynomial in δ = E(0). A second adds masks that are the encrypted hash μ times
//! powers of δ, and encrypts each block. Both passes are parallel.
//!
//! The hash covers the message's length, which the sealed form leaves out. Opening tries all
//! 16 candidates, so a blind forgery is up to 16 times likelier than 2^-128.
//!
//! A job's output is exactly as long as the sealed message, and both passes work in it.

use super::bulk::{bulk, is_sparse};
use super::field::Multiplier;
use super::last_block::{absorb_if_any, last_len};
use super::verdict::{NO_LENGTH, accept, is_zero, settle};
use crate::aes::gf::{self, Order, Plain, Product, swap_halves};
use crate::arch::{
    ALONG_LANES, Block, Blocks, Bytes, Kernel, Register, RoundKeys, SCHEDULE, Span, Width,
    shift_down,
};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Bulk, Group};
use crate::error::{Error, require};
use crate::modes::{INVERSE, expand_both_ways};

/// δ^0 to δ^16, as field elements, and then the sum of the halves of each.
const POWERS: usize = 2 * SCHEDULE;
const DELTA: usize = POWERS + 1;
const HALVES: usize = POWERS + ALONG_LANES + 1;

pub(crate) const KEY: KeySpec = KeySpec::aes(16, HALVES + ALONG_LANES + 1, expand);

fn expand(setup: &mut Setup<'_, '_>) {
    expand_both_ways(setup);
    setup.encrypt(0, Block::ZERO, DELTA);
    setup.across::<Powers, _>(());
}

struct Powers;

impl Kernel<(&mut [(&[u8], &mut [Block])], ())> for Powers {
    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        (keys, ()): (&mut [(&[u8], &mut [Block])], ()),
    ) {
        for (_, blocks) in keys {
            let mut power = Blocks::<R, 1>::splat(token, Block::from_le(1));
            let delta = Multiplier::new(Blocks::splat(token, blocks[DELTA]).reverse_bytes());
            for n in 0..=ALONG_LANES {
                blocks[POWERS + n] = power.first();
                blocks[HALVES + n] = (power ^ swap_halves(power)).first();
                power = delta.times(power);
            }
        }
    }
}

pub(crate) fn sealed_len(message_len: usize) -> usize {
    (message_len.div_ceil(16) + 1).saturating_mul(16)
}

/// The first two blocks hold all the zeros, and have masks of their own. The *body* follows.
const HEAD: usize = 32;

#[inline(always)]
fn body<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
    job.output().as_bytes().skip(HEAD)
}

pub(crate) struct Julius<const OPEN: bool>;

impl<const OPEN: bool> Across for Julius<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;
    const SCHEDULE: usize = if OPEN { INVERSE } else { 0 };

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let (nonce, len, room) = (job.nonce().len(), job.input().len(), job.output().len());
        require!(nonce == 16, NonceLength, "Julius takes a nonce of 16 bytes", nonce)?;
        if OPEN {
            let valid = len > 0 && len.is_multiple_of(16);
            require!(valid, MessageLength, "a sealed Julius message has 16, 32, 48, ... bytes", len)
        } else {
            let fits = room == sealed_len(len);
            require!(fits, OutputLength, "Julius needs an output of `sealed_len` bytes", room)
        }
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        if OPEN { open(group, aes) } else { seal(group, aes) }
    }
}

#[inline(always)]
fn seal<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
    // The message's first 1 to 16 bytes end the second block.
    let [start, shift] = group.gather_all(
        #[inline(always)]
        |job| [job.input().padded_block(), shift_down(last_len(job.input()))],
    );
    let second = start.reverse_bytes().shuffle(shift).reverse_bytes();
    for job in group.each_job() {
        job.output().skip(HEAD).copy_from(job.input().skip(last_len(job.input())));
        job.succeed_with(job.output().len());
    }
    let delta = Multiplier::new(group.key_block(DELTA));
    let mu = aes.encrypt(hash(group, &delta, |job| job.input().len(), second).reverse_bytes());
    let second_mask = mask_body::<R, N, false>(group, aes, &delta, mu);
    let [first, second] = aes.encrypt_all([mu, second ^ second_mask]);
    group.scatter(first, |job, &block| job.output().set_block(0, block));
    store_second(group, second);
}

#[inline(always)]
fn open<R: Register, const N: usize>(group: Group<'_, '_, R, N>, inverse: &RoundKeys<R, N>) {
    let [first, second, has_second, shortest] = group.gather_all(
        #[inline(always)]
        |job| {
            let (sealed, len) = (job.input(), job.input().len());
            let shortest = Block::from_le(len.saturating_sub(HEAD - 1) as u128);
            [sealed.block(0), sealed.take(HEAD).last_block(), Block::mask(len > 16), shortest]
        },
    );
    let delta = Multiplier::new(group.key_block(DELTA));
    // The first block of plaintext is zero, so it decrypts to its mask.
    let mu = inverse.decrypt(first);
    let second_mask = mask_body::<R, N, true>(group, inverse, &delta, mu);
    let second = (inverse.decrypt(second) ^ second_mask) & has_second;
    store_second(group, second);

    // With a length of zero in the hash, it falls short by the true length times a power of δ.
    let shortfall = hash(group, &delta, |_| 0, second) ^ inverse.decrypt(mu).reverse_bytes();
    let weight = power(group, &delta, |job| job.aad().len().div_ceil(16) + job.input().len() / 16);
    let (weight, mut found) = (Multiplier::new(weight), mu.constant(NO_LENGTH));
    for extra in 0..16 {
        let len = shortest.add64(mu.constant(extra) & has_second);
        let zeros = second & mu.constant(u128::MAX >> 8 >> (8 * extra));
        found = accept(found, is_zero((weight.times(len) ^ shortfall) | zeros), len);
    }
    settle(group, found, |job, len| {
        job.output().copy_from(job.output().as_bytes().skip(job.output().len() - len));
        job.output().skip(len).fill(0);
    });
}

/// The empty message has no second block.
#[inline(always)]
fn store_second<R: Register, const N: usize>(group: Group<'_, '_, R, N>, second: Blocks<R, N>) {
    group.scatter(second, |job, &block| {
        if job.output().len() >= HEAD {
            job.output().set_block(16, block);
        }
    });
}

/// δ to the power of a public `exponent`.
#[inline(always)]
fn power<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    delta: &Multiplier<R, N>,
    exponent: impl Fn(&AeadJob<'a>) -> usize,
) -> Blocks<R, N> {
    let bits = group.each_job().fold(1, |bits, job| bits | exponent(job));
    let mut power = group.splat(Block::from_le(1));
    for bit in (0..bits.ilog2() + 1).rev() {
        power = Plain::multiply(power, power);
        power = group.mask(|job| exponent(job) >> bit & 1 == 1).select(delta.times(power), power);
    }
    power
}

/// Hashes the header, which states the length `len(job)`, the two blocks of the head, and
/// the body. Returns a field element.
#[inline(always)]
fn hash<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    delta: &Multiplier<R, N>,
    len: impl Fn(&AeadJob<'a>) -> usize,
    second: Blocks<R, N>,
) -> Blocks<R, N> {
    let [nonce, lengths, has_second] = group.gather_all(
        #[inline(always)]
        |job| {
            let lengths = Block::from_le((job.aad().len() as u128) << 64 | len(job) as u128);
            let has_second = Block::mask(job.output().len() >= HEAD);
            [job.nonce().block(0), lengths, has_second]
        },
    );
    let [hash] = absorb_if_any(
        group,
        |job| job.aad(),
        [delta.times(delta.element() ^ nonce.reverse_bytes()) ^ lengths],
        #[inline(always)]
        |[hash], block| *hash = delta.times(*hash) ^ block.reverse_bytes(),
    );
    let tail = group.tail(|job| job.aad());
    let hash = tail.present().select(delta.times(hash) ^ tail.bytes.reverse_bytes(), hash);
    let hash = delta.times(hash);
    let hash = has_second.select(delta.times(hash) ^ second.reverse_bytes(), hash);
    let [hash] = group.absorb(
        |job| body(job).skip(bulk::<1>(body(job)).len()),
        group.bulk::<Hash, 1>([hash]),
        #[inline(always)]
        |[hash], block| *hash = delta.times(*hash) ^ block.reverse_bytes(),
    );
    hash
}

/// `element` times δ^`n`, by [Karatsuba](Product::karatsuba).
#[inline(always)]
fn term<R: Register>(element: Blocks<R, 1>, key: &[Block], n: usize) -> Product<R, 1> {
    let token = element.token();
    let halves = Blocks::splat(token, key[HALVES + n]);
    Product::karatsuba(element, Blocks::splat(token, key[POWERS + n]), (halves, false))
}

struct Hash;

impl Bulk<1> for Hash {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !bulk::<1>(body(job)).is_empty()
    }

    /// Each lane of one register hashes its own share of the blocks, with one reduction
    /// for `N` of them. The lanes are weighed and added at the end.
    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        _: &RoundKeys<R, 1>,
        [hash]: [&mut Block; 1],
    ) {
        let (body, key) = (bulk::<1>(body(job)), &job.key().blocks()[..=HALVES + ALONG_LANES]);
        let (powers, last) = (&key[POWERS..], R::BLOCKS - 1);
        let mut sums =
            Blocks::from_fn(token, |lane| if lane == last { *hash } else { Block::ZERO });
        for at in (0..body.len()).step_by(Blocks::<R, N>::BYTES) {
            let blocks = Blocks::<R, N>::load(token, body, at).reverse_bytes().split();
            let mut product = term(sums, key, N * R::BLOCKS);
            for n in 1..N {
                product = (product ^ term(blocks[n - 1], key, (N - n) * R::BLOCKS)).pin();
            }
            sums = Plain::reduce(product.after_karatsuba()) ^ blocks[N - 1];
        }
        *hash = gf::sum(Plain::multiply(sums, Blocks::from_fn(token, |lane| powers[last - lane])));
    }
}

impl<const OPEN: bool> Julius<OPEN> {
    /// The body, before the pass with the masks.
    #[inline(always)]
    fn source<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
        if OPEN { job.input().skip(HEAD) } else { body(job) }
    }
}

/// Masks and encrypts the body, or undoes that. Returns the mask of the second block.
#[inline(always)]
fn mask_body<R: Register, const N: usize, const OPEN: bool>(
    group: Group<'_, '_, R, N>,
    cipher: &RoundKeys<R, N>,
    delta: &Multiplier<R, N>,
    mu: Blocks<R, N>,
) -> Blocks<R, N> {
    // The masks must cancel in the hash. With an odd number of blocks, the second block
    // takes the sum of its neighbours' masks.
    let odd = group.mask(|job| job.output().len() / 16 % 2 == 1);
    let mu_delta = delta.times(mu.reverse_bytes());
    let mut state = [odd.select(mu_delta, delta.times(mu_delta))];
    let sparse = is_sparse(group);
    if sparse {
        state = group.bulk::<Julius<OPEN>, 1>(state);
    }
    group.transform_spans(
        |job| {
            let source = Julius::<OPEN>::source(job);
            let done = if sparse { bulk::<1>(source).len() } else { 0 };
            Span { input: source.skip(done), output: job.output().skip(HEAD + done) }
        },
        state,
        #[inline(always)]
        |[element], [block]| {
            let mask = element.reverse_bytes();
            if OPEN {
                *element = delta.times(*element);
                [cipher.decrypt(block) ^ mask]
            } else {
                [delta.times_beside(element, cipher, block ^ mask)]
            }
        },
    );
    mu_delta.reverse_bytes() ^ (mu & odd)
}

impl<const OPEN: bool> Bulk<1> for Julius<OPEN> {
    const SCHEDULE: usize = if OPEN { INVERSE } else { 0 };

    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        Hash::applies(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        cipher: &RoundKeys<R, 1>,
        [element]: [&mut Block; 1],
    ) {
        let (input, output) = (bulk::<1>(Self::source(job)), job.output().skip(HEAD));
        let powers = &job.key().blocks()[POWERS..=POWERS + ALONG_LANES];
        let stride = Blocks::<R, 1>::splat(token, powers[Blocks::<R, N>::LANES]);
        let powers = Blocks::<R, N>::load(token, Block::flatten(powers).into(), 0);
        let mut first = Blocks::<R, 1>::splat(token, *element);
        for at in (0..input.len()).step_by(Blocks::<R, N>::BYTES) {
            let masks = Multiplier::new(Blocks::repeat(first)).times(powers).reverse_bytes();
            first = Multiplier::new(first).times(stride);
            let blocks = Blocks::load(token, input, at);
            match OPEN {
                true => (cipher.decrypt_wide(blocks) ^ masks).store(output, at),
                false => cipher.encrypt_wide(blocks ^ masks).store(output, at),
            }
        }
        *element = first.as_blocks()[0];
    }
}
