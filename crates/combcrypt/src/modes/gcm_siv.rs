//! AES-GCM-SIV (RFC 8452): the tag is the encrypted POLYVAL of the plaintext, and counter mode
//! starts from the tag. Both run under keys that are derived from the nonce.
//!
//! For a short message, making those keys costs more than using them, and each step of it waits
//! for the one before. So four messages go through each stage together:
//!
//! ```text
//! derive each message's two keys         its 4 or 6 blocks side by side
//! raise each H to its powers             a message in each lane
//! expand each encryption key             a message in each lane
//! decrypt the messages being opened      along, from the given tag
//! hash each plaintext, encrypt the hash  along
//! encrypt the messages being sealed      along, from the new tag
//! ```
//!
//! One kernel serves both directions, which halves its code.

use super::forward_key;
use super::ghash::{self, Ghash};
use super::synthetic_iv::{Counting, apply_counter_mode};
use crate::aes::schedule::expand_lanes;
use crate::arch::{AesUnit, Block, Blocks, Kernel, OneKey, Register, SCHEDULE, place};
use crate::batch::key::KeySpec;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::drive::along::{SHORT, in_groups, prefetch_start, schedule};
use crate::error::{Error, require};

/// How many messages go through the stages together: one in each lane of a narrow step.
const TOGETHER: usize = SHORT / 16;

/// The keys of one message, laid out like a key of GCM.
type MessageKeys = [Block; ghash::KEY_BLOCKS];

pub(crate) const fn key(len: usize) -> KeySpec {
    forward_key(len).with_tag(16, |len| {
        require!(len == 16, TagLength, "AES-GCM-SIV takes a tag of 16 bytes", len)
    })
}

#[inline(always)]
fn check(job: &AeadJob<'_>) -> Result<(), Error> {
    let nonce = job.nonce().len();
    require!(nonce == 12, NonceLength, "AES-GCM-SIV takes a nonce of 12 bytes", nonce)?;
    check_lengths(job.aad().len(), job.input().len())?;
    job.check_tag_len()
}

#[inline(always)]
fn check_lengths(aad: usize, message: usize) -> Result<(), Error> {
    require!(
        aad as u64 <= 1 << 36,
        AadLength,
        "AES-GCM-SIV takes associated data of at most 68719476736 (2^36) bytes",
        aad
    )?;
    require!(
        message as u64 <= 1 << 36,
        MessageLength,
        "AES-GCM-SIV takes a message of at most 68719476736 (2^36) bytes",
        message
    )
}

/// The operation that seals and opens under keys of `LEN` bytes.
pub(crate) fn run<const LEN: usize>(jobs: &mut [Job<'_>], config: &Config) {
    let (unit, rounds) = (AesUnit::best(config.features()), const { key(LEN).rounds });
    in_groups(jobs, check, |jobs| unit.along::<GcmSiv, _>((jobs, rounds)));
}

struct GcmSiv;

impl Kernel<(&[&AeadJob<'_>], usize)> for GcmSiv {
    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, (jobs, rounds): (&[&AeadJob<'_>], usize)) {
        if const { R::BLOCKS == 1 } {
            stages::<R, N, 4>(token, jobs, rounds);
        } else if const { R::BLOCKS == 2 } {
            stages::<R, N, 2>(token, jobs, rounds);
        } else {
            stages::<R, N, 1>(token, jobs, rounds);
        }
    }
}

#[inline(always)]
fn stages<R: Register, const WIDE: usize, const NARROW: usize>(
    token: R::Token,
    mut later: &[&AeadJob<'_>],
    rounds: usize,
) {
    #[inline(always)]
    fn blocks(keys: &mut MessageKeys) -> &mut [Block] {
        keys
    }
    let keys = &mut [[Block::ZERO; _]; TOGETHER];
    while !later.is_empty() {
        let jobs;
        (jobs, later) = later.split_at(later.len().min(TOGETHER));
        for job in later.iter().take(TOGETHER) {
            prefetch_start(job, 0..SCHEDULE, 0..0);
        }
        let mut longest = 0;
        for (job, keys) in jobs.iter().zip(&mut *keys) {
            derive::<R, NARROW>(token, job, keys);
            longest = longest.max(job.input().len()).max(job.aad().len());
        }

        let low = ghash::gather::<R, NARROW, _>(token, keys, blocks, ghash::AES);
        let high = ghash::gather(token, keys, blocks, ghash::AES + 1);
        expand_lanes(
            [low, high],
            rounds,
            #[inline(always)]
            |at, words| ghash::scatter(keys, blocks, ghash::AES + at / 16, words),
        );
        // A hash's last sum spans a pending hash, a narrow step and the lengths.
        let step = if longest > Blocks::<R, WIDE>::BYTES { WIDE } else { NARROW } * R::BLOCKS;
        ghash::raise::<R, NARROW, _>(
            token,
            keys,
            blocks,
            [R::BLOCKS + SHORT / 16 + 1, R::BLOCKS, step],
        );

        let mut tags = [Block::ZERO; TOGETHER];
        for sealing in [false, true] {
            for ((job, keys), tag) in jobs.iter().zip(&*keys).zip(&tags) {
                if job.seals() == sealing && !job.input().is_empty() {
                    let aes = OneKey::new(token, rounds, keys, ghash::AES);
                    let first = Blocks::splat(
                        token,
                        if sealing { *tag } else { job.given_tag() } | TOP_BIT,
                    );
                    apply_counter_mode::<GcmSiv, R, WIDE, NARROW>(&aes, job, first);
                }
            }
            if !sealing {
                for ((job, keys), tag) in jobs.iter().zip(&*keys).zip(&mut tags) {
                    *tag = compute_tag::<R, WIDE, NARROW>(token, job, keys, rounds);
                }
            }
        }
        for (job, tag) in jobs.iter().zip(tags) {
            job.deliver_tag(&[tag]);
        }
    }
}

/// It is set in every counter block, and clear in the block that a tag encrypts.
const TOP_BIT: Block = Block::from_le(1 << 127);

impl Counting for GcmSiv {
    /// The first four bytes count, in little-endian order, and wrap without a carry.
    #[inline(always)]
    fn next_blocks<R: Register, const N: usize>(next: &mut Blocks<R, 1>) -> Blocks<R, N> {
        let lanes = Blocks::<R, N>::from_fn(next.token(), |lane| Block::from_le(lane as u128));
        let counters = lanes.add32(Blocks::repeat(*next));
        *next = next.add32(next.constant(Blocks::<R, N>::LANES as u128));
        counters
    }
}

/// Encrypts the nonce behind the counts 0, 1, 2 and so on. The first halves of the results make
/// up H and then the encryption key.
#[inline(always)]
fn derive<R: Register, const NARROW: usize>(
    token: R::Token,
    job: &AeadJob<'_>,
    keys: &mut MessageKeys,
) {
    // The last place takes what AES-256 has no use for, until the schedule overwrites it.
    const PLACES: [[usize; 2]; 2] = [[ghash::H, ghash::AES], [ghash::AES + 1, ghash::AES + 2]];
    let master = schedule::<R>(token, job, 0);
    let mut next = Blocks::<R, 1>::splat(token, place::<R>(token, job.nonce().slice(0, 12), 4));
    for places in &PLACES[..if job.key().rounds() == 10 { 1 } else { 2 }] {
        let mut halves = [[0; 8]; 4];
        master.encrypt(GcmSiv::next_blocks::<R, NARROW>(&mut next)).for_each(
            #[inline(always)]
            |lane, block| halves[lane] = (block.to_le() as u64).to_le_bytes(),
        );
        keys[places[0]] = Block::from_halves(halves[0], halves[1]);
        keys[places[1]] = Block::from_halves(halves[2], halves[3]);
    }
}

/// The tag of the job's plaintext, which for a job that opens has been written to its output.
#[inline(always)]
fn compute_tag<R: Register, const WIDE: usize, const NARROW: usize>(
    token: R::Token,
    job: &AeadJob<'_>,
    keys: &MessageKeys,
    rounds: usize,
) -> Block {
    let len = job.input().len();
    let plaintext = if job.seals() { job.input() } else { job.output().as_bytes().take(len) };
    let polyval = Ghash::<R, true>::new(token, keys);
    let pending = polyval.in_lane(R::BLOCKS - 1, polyval.aad::<WIDE, NARROW>(job.aad()));
    let lengths = polyval.term(ghash::bit_lengths(len, job.aad().len()), 1);
    let hash = ghash::total(polyval.absorb::<WIDE, NARROW>(pending, plaintext, 1) ^ lengths);
    let block = (hash ^ place::<R>(token, job.nonce().slice(0, 12), 0)) & (TOP_BIT ^ Block::ONES);
    OneKey::<R>::new(token, rounds, keys, ghash::AES)
        .encrypt::<1>(Blocks::splat(token, block))
        .first()
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use crate::error::ErrorKind::{AadLength, MessageLength};

    #[test]
    fn a_message_and_its_associated_data_may_have_64_gib_each_and_no_more() {
        let kind = |aad, message| super::check_lengths(aad, message).map_err(|error| error.kind());
        assert_eq!(kind(1 << 36, 1 << 36), Ok(()));
        assert_eq!(kind((1 << 36) + 1, 0), Err(AadLength));
        assert_eq!(kind(0, (1 << 36) + 1), Err(MessageLength));
    }
}
