//! ChaCha20-Poly1305 (RFC 8439) and XChaCha20-Poly1305 (draft-irtf-cfrg-xchacha).
//!
//! Block 0 of a message's keystream gives Poly1305's one-time key, and the rest encrypts.
//! XChaCha20 first derives a subkey from the key and two thirds of its nonce. A batch is sorted by
//! length, and goes through these passes some jobs at a time:
//!
//! ```text
//! sealing:  [subkeys]   one-time keys and ciphertexts   tags
//! opening:  [subkeys]   one-time keys                   tags   plaintexts whose tags were right
//! ```
//!
//! So a forged message is never decrypted.

use std::cell::Cell;

use arrayvec::ArrayVec;

use super::chacha20::queue::Queue;
use super::chacha20::{self, AT_ONCE, END, Key, Message, Subkeys, alone};
use super::poly1305::{self, OneTimeKey, Part, Tags};
use super::{BLOCK, text};
use crate::arch::words::{WordKernel, WordToken, WordUnit};
use crate::arch::{Block, Features, wipe};
use crate::batch::job::HORIZON;
use crate::batch::key::KeySpec;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::comb;
use crate::error::{Error, error, require};

pub(crate) const KEY: KeySpec = chacha20::KEY
    .with_tag(16, |n| require!(n == 16, TagLength, "Poly1305 takes a tag of 16 bytes", n));

const NO_KEY: Key = [Block::ZERO; 2];

/// Which of the two algorithms, by the length of its nonce.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Nonce {
    Plain = 12,
    Extended = 24,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Seal,
    Open,
}

/// Seals or opens whole and chained messages.
#[inline]
pub(crate) fn run(nonce: Nonce, direction: Direction, jobs: &[Job<'_>], config: &Config) {
    let jobs = AeadJob::all(jobs);
    match jobs {
        [job] if job.admit(check(nonce, job)) => {
            run_alone(nonce, direction, job, config.features())
        }
        [_] => {}
        _ => run_many(nonce, direction, jobs, config),
    }
}

#[inline(always)]
fn check(nonce: Nonce, job: &AeadJob<'_>) -> Result<(), Error> {
    let given = job.nonce().len();
    match nonce {
        _ if given == nonce as usize => {}
        Nonce::Plain => {
            return Err(error!(NonceLength, "ChaCha20-Poly1305 takes a nonce of 12 bytes", given));
        }
        Nonce::Extended => {
            return Err(error!(NonceLength, "XChaCha20-Poly1305 takes a nonce of 24 bytes", given));
        }
    }
    job.check_tag_len()?;
    let len = text::len(job.cipher());
    let fits = len as u64 <= END - BLOCK as u64;
    require!(
        fits,
        MessageLength,
        "ChaCha20-Poly1305 takes a message of at most 2^38 - 64 bytes",
        len
    )
}

/// A job's keystream from block 0, with `subkey` if its nonce is extended.
#[inline(always)]
fn message<'a>(
    nonce: Nonce,
    job: &'a AeadJob<'a>,
    subkey: impl FnOnce() -> &'a Key,
    one_time_key: &'a OneTimeKey,
) -> Message<'a> {
    let (key, first) = match nonce {
        Nonce::Plain => (chacha20::key_of(job.cipher()), u32::from_le_bytes(job.nonce().array(0))),
        Nonce::Extended => (subkey(), 0),
    };
    let first = (u64::from(first) << 32).to_le_bytes();
    let nonce = Block::from_halves(first, job.nonce().array(nonce as usize - 8));
    let (skipped, blocks) = (BLOCK as u32, 1 + text::len(job.cipher()).div_ceil(BLOCK));
    let (one_time_key, job) = (Some(one_time_key), Some(job.cipher()));
    Message { key, nonce, counter: 0, skipped, blocks, one_time_key, job }
}

fn run_alone(nonce: Nonce, direction: Direction, job: &AeadJob<'_>, features: Features) {
    let (unit, mut subkey) = (WordUnit::best(features), [NO_KEY]);
    if nonce == Nonce::Extended {
        unit.run::<Subkeys, _>((&[job][..], &mut subkey[..], 1));
    }
    unit.run::<Alone, _>((nonce, direction, job, &subkey[0], features));
    wipe::zero(&mut subkey, NO_KEY);
}

/// One message, whose first blocks come from the same vector as its one-time key.
struct Alone;

impl WordKernel<(Nonce, Direction, &AeadJob<'_>, &Key, Features)> for Alone {
    #[inline(always)]
    fn run<T: WordToken>(token: T, args: (Nonce, Direction, &AeadJob<'_>, &Key, Features)) {
        let ((nonce, direction, job, subkey, features), key) = (args, Cell::new(NO_KEY));
        alone::encrypt(
            token,
            &message(nonce, job, || subkey, &key),
            #[inline(always)]
            || {
                if direction == Direction::Open {
                    poly1305::deliver(job, &key, Part::Input, features);
                }
                job.succeeded()
            },
        );
        if direction == Direction::Seal {
            poly1305::deliver(job, &key, Part::Output, features);
        }
    }
}

#[inline(never)]
fn run_many(nonce: Nonce, direction: Direction, jobs: &[AeadJob<'_>], config: &Config) {
    let waiting = jobs[0].operation();
    let (mut admitted, mut ranks) = (ArrayVec::<_, HORIZON>::new(), [0; HORIZON]);
    for job in jobs {
        if job.awaits(waiting) && job.admit(check(nonce, job)) {
            ranks[admitted.len()] = comb::rank(poly1305::covered(job) / BLOCK);
            admitted.push(job);
        }
    }
    let mut spare = ArrayVec::<_, HORIZON>::try_from(&admitted[..]).expect("the same capacity");
    for jobs in comb::sorted(&admitted, &ranks[..admitted.len()], &mut spare).chunks(AT_ONCE) {
        match jobs {
            [job] => run_alone(nonce, direction, job, config.features()),
            _ => run_passes(nonce, direction, jobs, config),
        }
    }
}

/// Takes some sorted jobs through all the passes. Only kernels touch the keys that lie here.
#[inline(always)]
fn run_passes(nonce: Nonce, direction: Direction, jobs: &[&AeadJob<'_>], config: &Config) {
    let (features, cap) = (config.features(), config.lane_cap());
    let unit = WordUnit::best(features);
    let mut subkeys = ArrayVec::<_, AT_ONCE>::new();
    if nonce == Nonce::Extended {
        subkeys.extend(jobs.iter().map(|_| NO_KEY));
        unit.run::<Subkeys, _>((jobs, &mut subkeys[..], cap));
    }
    let mut keys = [NO_KEY; AT_ONCE];
    let cells = Cell::from_mut(&mut keys[..jobs.len()]).as_slice_of_cells();
    let mut messages = ArrayVec::<_, AT_ONCE>::new();
    for (index, (job, key)) in jobs.iter().zip(cells).enumerate() {
        let message = message(nonce, job, || &subkeys[index], key);
        messages.push(match direction {
            Direction::Seal => message,
            Direction::Open => Message { blocks: 1, job: None, ..message },
        });
    }
    unit.run::<Queue, _>((&messages[..], cap));

    let ciphertext = if direction == Direction::Seal { Part::Output } else { Part::Input };
    poly1305::deliver_all(Tags { jobs, keys: cells, ciphertext }, features, cap);

    if direction == Direction::Open {
        for (message, &job) in messages.iter_mut().zip(jobs) {
            (message.counter, message.skipped, message.one_time_key) = (1, 0, None);
            message.job = job.succeeded().then_some(job.cipher());
            message.blocks = message.job.map_or(0, text::len).div_ceil(BLOCK);
        }
        unit.run::<Queue, _>((&messages[..], cap));
    }
    drop(messages);
    wipe::zero(&mut keys[..jobs.len()], NO_KEY);
    wipe::zero(&mut subkeys, NO_KEY);
}
