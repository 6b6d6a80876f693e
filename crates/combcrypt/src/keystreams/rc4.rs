//! RC4, a byte at a time and a message at a time.

use std::cell::Cell;

use super::keys;
use crate::arch::{Block, wipe};
use crate::batch::key::{KeySpec, Secret};
use crate::batch::pieces::Progress;
use crate::batch::saved::SavedKeystream;
use crate::batch::view::CipherJob;
use crate::batch::{Config, Job};
use crate::error::{Error, require};

pub(crate) const KEY: KeySpec = keys::spec(
    16,
    |n| require!(matches!(n, 1..=256), KeyLength, "RC4 takes a key of 1 to 256 bytes", n),
    16,
    |setup| setup.each(|key, blocks| shuffle(key, Block::flatten_mut(blocks))),
);

/// Checks the nonce of a new stream, and sets its state.
pub(crate) fn begin(key: &Secret, nonce: &[u8], progress: &mut Progress) -> Result<(), Error> {
    check_nonce(nonce.len())?;
    start(&progress.keystream.insert(SavedKeystream::new(STATE)?).state, key);
    Ok(())
}

/// The state is the permutation, then the indices i and j.
const STATE: usize = 258;

fn check_nonce(len: usize) -> Result<(), Error> {
    require!(len == 0, NonceLength, "RC4 takes a nonce of 0 bytes", len)
}

/// An expanded key is the first permutation.
fn shuffle(key: &[u8], permutation: &mut [u8]) {
    permutation.iter_mut().zip(0..=255).for_each(|(entry, i)| *entry = i);
    let mut j = 0u8;
    for (i, &byte) in (0..256).zip(key.iter().cycle()) {
        j = j.wrapping_add(permutation[i]).wrapping_add(byte);
        permutation.swap(i, j.into());
    }
}

fn start(state: &[Cell<u32>], key: &Secret) {
    state.iter().zip(Block::flatten(key.blocks())).for_each(|(word, &byte)| word.set(byte.into()));
}

pub(crate) fn apply(jobs: &mut [Job<'_>], _: &Config) {
    let jobs = CipherJob::all(jobs);
    let job = &jobs[0];
    if job.admit(check_nonce(job.nonce().len())) {
        wipe::leaving_no_trace(
            #[inline(always)]
            || match SavedKeystream::of(job) {
                Some(saved) => encrypt(&saved.state, job),
                None => {
                    let state = [const { Cell::new(0) }; STATE];
                    start(&state, job.key());
                    encrypt(&state, job);
                }
            },
        );
    }
}

fn encrypt(state: &[Cell<u32>], job: &CipherJob<'_>) {
    let (state, output) = (&state[..STATE], job.output().slice(0, job.input().len()));
    let entry = |index: u32| &state[index as usize % 256];
    let (mut i, mut j) = (state[256].get(), state[257].get());
    for at in 0..job.input().len() {
        i = i.wrapping_add(1);
        let a = entry(i).get();
        j = j.wrapping_add(a);
        let b = entry(j).replace(a);
        entry(i).set(b);
        let [byte] = job.input().array(at);
        output.set_array(at, [byte ^ entry(a.wrapping_add(b)).get() as u8]);
    }
    state[256].set(i);
    state[257].set(j);
}
