//! AES-GCM-SIV (RFC 8452): the tag is the encrypted POLYVAL of the plaintext, and counter mode
//! starts from the tag. Both run under keys that are derived from the nonce.
//!
//! For a short message, making those keys costs more than using them, and each step of it waits
//! for the one before. So a group of messages goes through each stage together:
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

mod polyval;

use arrayvec::ArrayVec;

use super::forward_key;
use super::synthetic_iv::{Counting, apply_counter_mode, given_tag};
use crate::arch::{AesUnit, Block, Blocks, Kernel, Register, RoundKeys, SCHEDULE, place, wipe};
use crate::batch::job::Tag;
use crate::batch::key::{KeySpec, Setup};
use crate::batch::{Config, Job};
use crate::drive::along::{Schedule, in_groups};
use crate::error::{Error, require};

/// How many messages go through the stages together.
const GROUP: usize = 8;

/// The keys of one message: POLYVAL's table, then the schedule of the encryption key.
type MessageKeys = [Block; ENCRYPTION_KEY + SCHEDULE];
const ENCRYPTION_KEY: usize = polyval::TABLE;

pub(crate) const fn key(len: usize) -> KeySpec {
    forward_key(len).with_tag(16, |len| {
        require!(len == 16, TagLength, "AES-GCM-SIV takes a tag of 16 bytes", len)
    })
}

#[inline(always)]
fn check(job: &Job<'_>) -> Result<(), Error> {
    let nonce = job.nonce.len();
    require!(nonce == 12, NonceLength, "AES-GCM-SIV takes a nonce of 12 bytes", nonce)?;
    check_lengths(job.aad.len(), job.input.len())?;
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
    let rounds = const { key(LEN).rounds };
    // A lone message should not pay for wiping a whole group's keys.
    if jobs.len() == 1 {
        run_in_groups::<1>(jobs, config, rounds);
    } else {
        run_in_groups::<GROUP>(jobs, config, rounds);
    }
}

#[inline(never)]
fn run_in_groups<const SIZE: usize>(jobs: &[Job<'_>], config: &Config, rounds: usize) {
    let mut keys = [[Block::ZERO; _]; SIZE];
    in_groups(jobs, check, |jobs| {
        let batch = Batch { jobs, keys: &mut keys, config, rounds };
        AesUnit::best(config.features()).along::<GcmSiv, _>(batch);
    });
    wipe::zero(keys.as_flattened_mut(), Block::ZERO);
}

struct Batch<'g, 'a> {
    jobs: &'g [&'g Job<'a>],
    /// Room for one group.
    keys: &'g mut [MessageKeys],
    config: &'g Config,
    rounds: usize,
}

struct GcmSiv;

impl Kernel<Batch<'_, '_>> for GcmSiv {
    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, batch: Batch<'_, '_>) {
        if const { R::BLOCKS == 1 } {
            batch.run::<R, N, 2, N, 4>(token);
        } else if const { R::BLOCKS == 2 } {
            batch.run::<R, N, 2, 4, 2>(token);
        } else {
            batch.run::<R, N, 1, N, 1>(token);
        }
    }
}

impl Batch<'_, '_> {
    /// The constants count registers: those in a wide and a narrow step of counter mode, those
    /// in a wide step of POLYVAL, and those that hold four blocks.
    #[inline(always)]
    fn run<
        R: Register,
        const WIDE: usize,
        const NARROW: usize,
        const HASH: usize,
        const FOUR: usize,
    >(
        self,
        token: R::Token,
    ) {
        let Self { jobs, keys, config, rounds } = self;
        let mut jobs = jobs.iter();
        let (mut master, mut aes) = (Schedule::<R>::new(0), RoundKeys::<R, 1>::new());
        loop {
            let mut group = ArrayVec::<&Job<'_>, GROUP>::new();
            while group.len() < keys.len()
                && let Some(job) = jobs.next()
            {
                derive::<R, FOUR>(token, master.of(token, job.key), job, &mut keys[group.len()]);
                group.push(job);
            }
            if group.is_empty() {
                return;
            }
            let keys = &mut keys[..group.len()];
            polyval::raise::<R, HASH>(token, &group, keys);
            expand(keys, config, rounds);

            let mut tags = [Block::ZERO; GROUP];
            for sealing in [false, true] {
                for ((job, keys), tag) in group.iter().zip(&*keys).zip(&mut tags) {
                    if seals(job) == sealing && !job.input.is_empty() {
                        aes.load_shared(token, rounds, &keys[ENCRYPTION_KEY..]);
                        let first = if sealing { *tag } else { given_tag(job) } | TOP_BIT;
                        let first = Blocks::splat(token, first);
                        apply_counter_mode::<GcmSiv, R, WIDE, NARROW>(&aes, job, first);
                    }
                }
                if !sealing {
                    for ((job, keys), tag) in group.iter().zip(&*keys).zip(&mut tags) {
                        aes.load_shared(token, rounds, &keys[ENCRYPTION_KEY..]);
                        *tag = compute_tag::<R, HASH, FOUR>(token, &aes, job, keys);
                    }
                }
            }
            for (job, tag) in group.iter().zip(tags) {
                job.deliver_tag(&[tag]);
            }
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
        let counters = lanes.add32(Blocks::join([*next; N]));
        *next = next.add32(next.constant(Blocks::<R, N>::LANES as u128));
        counters
    }
}

#[inline(always)]
fn seals(job: &Job<'_>) -> bool {
    matches!(job.tag, Tag::Write(_))
}

/// Encrypts the nonce behind the counts 0, 1, 2 and so on. The first halves of the results make
/// up H and then the encryption key.
#[inline(always)]
fn derive<R: Register, const FOUR: usize>(
    token: R::Token,
    master: &RoundKeys<R, 1>,
    job: &Job<'_>,
    keys: &mut MessageKeys,
) {
    // The last place takes what AES-256 has no use for, until the schedule overwrites it.
    const PLACES: [[usize; 2]; 2] =
        [[polyval::H, ENCRYPTION_KEY], [ENCRYPTION_KEY + 1, ENCRYPTION_KEY + 2]];
    let mut next = Blocks::<R, 1>::splat(token, place::<R>(token, job.nonce.slice(0, 12), 4));
    for places in &PLACES[..if job.key.rounds() == 10 { 1 } else { 2 }] {
        let mut halves = [[0; 8]; 4];
        master.encrypt_wide(GcmSiv::next_blocks::<R, FOUR>(&mut next)).for_each(
            #[inline(always)]
            |lane, block| halves[lane] = (block.to_le() as u64).to_le_bytes(),
        );
        keys[places[0]] = Block::from_halves(halves[0], halves[1]);
        keys[places[1]] = Block::from_halves(halves[2], halves[3]);
    }
}

/// Turns each encryption key into its schedule, with the kernel that expands all other keys.
#[inline(never)]
fn expand(keys: &mut [MessageKeys], config: &Config, rounds: usize) {
    let mut entries: ArrayVec<_, GROUP> =
        keys.iter_mut().map(|keys| (&[][..], &mut keys[ENCRYPTION_KEY..])).collect();
    Setup { keys: &mut entries, config, rounds }.expand_derived(0, 0);
}

/// The tag of the job's plaintext, which for a job that opens has been written to its output.
#[inline(always)]
fn compute_tag<R: Register, const HASH: usize, const FOUR: usize>(
    token: R::Token,
    aes: &RoundKeys<R, 1>,
    job: &Job<'_>,
    keys: &MessageKeys,
) -> Block {
    let len = job.input.len();
    let plaintext = if seals(job) { job.input } else { job.output.as_bytes().take(len) };
    let hash = polyval::hash::<R, HASH, FOUR>(token, keys, job.aad, plaintext);
    let block = hash ^ place::<R>(token, job.nonce.slice(0, 12), 0);
    aes.encrypt(Blocks::splat(token, block & (TOP_BIT ^ Block::ONES))).first()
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
