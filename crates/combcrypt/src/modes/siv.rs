//! SIV (RFC 5297): S2V, a CMAC over a list of strings that ends with the plaintext, gives
//! the tag V, from which counter mode starts.
//!
//! S2V runs across a group. Counter mode is a second pass, since it needs V.

use super::synthetic_iv::{Counting, apply_counter_mode};
use super::{cbc, half_key_len};
use crate::aes::gf::{self, Order, Plain};
use crate::arch::{
    Block, Blocks, Bytes, OneKey, Output, Register, RoundKeys, SCHEDULE, Span, Width, shift_down,
};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Bulk, Group};
use crate::error::{Error, require};

/// Counter mode's schedule comes first in a key.
const MAC_KEY: usize = SCHEDULE;
/// CMAC's subkeys for a last block that is whole, and for one that is padded.
const K1: usize = MAC_KEY + SCHEDULE;
const K2: usize = K1 + 1;

/// `half` is the length of each of the two AES keys.
pub(crate) const fn key(half: usize) -> KeySpec {
    let spec = KeySpec {
        len: 2 * half,
        check_len: match half {
            16 => |n| require!(n == 32, KeyLength, "AES-128-SIV takes a key of 32 bytes", n),
            24 => |n| require!(n == 48, KeyLength, "AES-192-SIV takes a key of 48 bytes", n),
            _ => |n| require!(n == 64, KeyLength, "AES-256-SIV takes a key of 64 bytes", n),
        },
        ..KeySpec::aes(half, K2 + 1, expand)
    };
    spec.with_tag(16, |len| require!(len == 16, TagLength, "AES-SIV takes a tag of 16 bytes", len))
}

fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(half_key_len(setup), 0);
    setup.expand(0, MAC_KEY);
    setup.encrypt(MAC_KEY, Block::ZERO, K1);
    setup.each(|_, blocks| {
        blocks[K1] = gf::double(blocks[K1]);
        blocks[K2] = gf::double(blocks[K1]);
    });
}

/// Both directions, which differ only in whether counter mode comes before S2V or after it.
pub(crate) struct Siv;

impl Across for Siv {
    type Kind = Aead;

    const SCHEDULE: usize = MAC_KEY;
    const WIDTH: Width = Width::Narrowing;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        if let Some(strings) = job.strings() {
            let count = strings.len();
            require!(
                count <= 126,
                AadLength,
                "AES-SIV takes a list of at most 126 strings",
                count
            )?;
        }
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let s2v = S2v { group, aes, k1: group.key_block(K1), k2: group.key_block(K2) };
        let header = s2v.strings();
        if group.any(|job| !job.seals()) {
            count::<R, N, false>(group, group.gather(AeadJob::given_tag));
        }
        let v = s2v.finish(header);
        count::<R, N, true>(group, v);
        group.deliver_tags(v);
    }
}

/// Counter mode, for the jobs that seal or for those that open. V is secret until it is delivered,
/// and with bit 63 clear it needs no carry.
#[inline(always)]
fn count<R: Register, const N: usize, const SEALING: bool>(
    group: Group<'_, '_, R, N>,
    v: Blocks<R, N>,
) {
    group.bulk::<Counter<SEALING>, 1>([v.reverse_bytes() & v.constant(!(1 << 63 | 1 << 31))]);
}

struct Counter<const SEALING: bool>;

impl<const SEALING: bool> Bulk<1> for Counter<SEALING> {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        job.seals() == SEALING && !job.input().is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        _: &RoundKeys<R, 1>,
        [first]: [&mut Block; 1],
    ) {
        let (aes, first) = (
            &OneKey::<R>::new(token, job.key().rounds(), job.key().blocks(), 0),
            Blocks::splat(token, *first),
        );
        if const { R::BLOCKS < 4 } {
            apply_counter_mode::<Self, R, N, 2>(aes, job, first);
        } else {
            apply_counter_mode::<Self, R, N, 1>(aes, job, first);
        }
    }
}

impl<const SEALING: bool> Counting for Counter<SEALING> {
    #[inline(always)]
    fn next_blocks<R: Register, const N: usize>(next: &mut Blocks<R, 1>) -> Blocks<R, N> {
        let lanes = Blocks::<R, N>::from_fn(next.token(), |lane| Block::from_le(lane as u128));
        let counters = lanes.add64(Blocks::repeat(*next));
        *next = next.add64(next.constant(Blocks::<R, N>::LANES as u128));
        counters.reverse_bytes()
    }
}

/// The plaintext, which a job that opens has written by the time that S2V reads it.
#[inline(always)]
fn plaintext<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
    if job.seals() { job.input() } else { job.output().as_bytes().take(job.input().len()) }
}

/// String `index` of a job, if it has one. Of `aad` and `nonce`, an empty one is left out.
#[inline(always)]
fn string<'a>(job: &AeadJob<'a>, index: usize) -> Option<Bytes<'a>> {
    match job.strings() {
        Some(strings) => strings.get(index).map(|&string| string.into()),
        _ => {
            let (first, second) = if job.aad().is_empty() {
                (job.nonce(), job.aad())
            } else {
                (job.aad(), job.nonce())
            };
            [first, second].get(index).copied().filter(|string| !string.is_empty())
        }
    }
}

struct S2v<'s, 'g, 'a, R: Register, const N: usize> {
    group: Group<'g, 'a, R, N>,
    aes: &'s RoundKeys<R, N>,
    k1: Blocks<R, N>,
    k2: Blocks<R, N>,
}

impl<'a, R: Register, const N: usize> S2v<'_, '_, 'a, R, N> {
    /// The value D after all strings but the plaintext.
    #[inline(always)]
    fn strings(&self) -> Blocks<R, N> {
        let (group, mut index) = (self.group, 0);
        // The CMAC of a block of zeros.
        let mut d = self.aes.encrypt(self.k1);
        while group.any(|job| string(job, index).is_some()) {
            let bytes = |job: &AeadJob<'a>| string(job, index).unwrap_or(Bytes::EMPTY);
            let leading_len = |job: &AeadJob<'a>| bytes(job).len().saturating_sub(1) / 16 * 16;
            let mut mac = d.constant(0);
            if group.any(|job| bytes(job).len() > 16) {
                [mac] = group.absorb(
                    |job| bytes(job).take(leading_len(job)),
                    [mac],
                    #[inline(always)]
                    |[mac], block| *mac = self.aes.encrypt(block ^ *mac),
                );
            }
            let last = group.tail_of(
                #[inline(always)]
                |job| (bytes(job).last_block(), bytes(job).len() - leading_len(job)),
            );
            let cmac =
                self.aes.encrypt(mac ^ last.padded() ^ last.whole().select(self.k1, self.k2));
            d = group.mask(|job| string(job, index).is_some()).select(double(d) ^ cmac, d);
            index += 1;
        }
        d
    }

    /// V: the CMAC of the plaintext with D added to its last 16 bytes or, if it has fewer,
    /// of the padded plaintext plus twice D.
    #[inline(always)]
    fn finish(&self, d: Blocks<R, N>) -> Blocks<R, N> {
        let leading = |job: &AeadJob<'a>| Span {
            input: plaintext(job).take(job.input().len().saturating_sub(16)),
            output: Output::EMPTY,
        };
        let mac = cbc::chain::<R, N, false, _>(self.group, self.aes, leading, d.constant(0));
        // D straddles the last whole block and the tail.
        let [block, into_block, into_tail, long] = self.group.gather_all(
            #[inline(always)]
            |job| {
                let len = job.input().len();
                let block =
                    if len >= 16 { plaintext(job).block(len / 16 * 16 - 16) } else { Block::ZERO };
                [block, shift_down(16 - len % 16), shift_down(len % 16), Block::mask(len >= 16)]
            },
        );
        let tail = self.group.tail(plaintext);
        let block = mac ^ block ^ d.reverse_bytes().shuffle(into_block).reverse_bytes();
        let straddled = self.aes.encrypt(block) ^ tail.padded() ^ d.shuffle(into_tail) ^ self.k2;
        let last = tail.present().select(straddled, block ^ self.k1);
        self.aes.encrypt(long.select(last, tail.padded() ^ double(d) ^ self.k1))
    }
}

#[inline(always)]
fn double<R: Register, const N: usize>(block: Blocks<R, N>) -> Blocks<R, N> {
    Plain::double(block.reverse_bytes()).reverse_bytes()
}
