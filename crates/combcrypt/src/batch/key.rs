//! Expanded keys: what the `Key` types of all fronts have in common.

use std::mem::MaybeUninit;

use arrayvec::ArrayVec;

use crate::arch::{Block, KeyMemory, hint, wipe, with_data_independent_timing};
use crate::batch::Config;
use crate::error::{BatchError, Error, error, require};

/// Accepts or refuses a length.
pub(crate) type LengthCheck = fn(usize) -> Result<(), Error>;

/// How an algorithm turns key bytes into a [`Secret`].
#[derive(Clone, Copy)]
pub(crate) struct KeySpec {
    /// The usual key length.
    pub len: usize,
    pub check_len: LengthCheck,
    /// The full tag length, or 0.
    pub tag_len: usize,
    pub check_tag_len: LengthCheck,
    /// The number of AES rounds, or 0. Only jobs that agree on it share a group.
    pub rounds: usize,
    /// The size of the expanded key. Its layout is the algorithm's own, and the same on
    /// every back end.
    pub blocks: usize,
    /// Fills in the blocks, which may still hold an earlier key.
    pub expand: fn(&mut Setup<'_, '_>),
}

impl KeySpec {
    /// One AES key of `len` bytes, and no tag.
    pub const fn aes(len: usize, blocks: usize, expand: fn(&mut Setup<'_, '_>)) -> Self {
        let check_len: LengthCheck = match len {
            16 => |n| require!(n == 16, KeyLength, "AES-128 takes a key of 16 bytes", n),
            24 => |n| require!(n == 24, KeyLength, "AES-192 takes a key of 24 bytes", n),
            _ => |n| require!(n == 32, KeyLength, "AES-256 takes a key of 32 bytes", n),
        };
        let rounds = len / 4 + 6;
        Self { len, check_len, tag_len: 0, check_tag_len: no_tag, rounds, blocks, expand }
    }

    pub const fn with_tag(self, tag_len: usize, check_tag_len: LengthCheck) -> Self {
        Self { tag_len, check_tag_len, ..self }
    }
}

/// The [`KeySpec::check_tag_len`] of an algorithm without a tag.
pub(crate) fn no_tag(_: usize) -> Result<(), Error> {
    Err(error!(Unsupported, "this algorithm has no tag"))
}

/// The bytes that the caller gave, and the blocks to expand them into.
pub(crate) type Entry<'k> = (&'k [u8], &'k mut [Block]);

/// Keys of one algorithm that are being expanded. Each method works on all of them.
pub(crate) struct Setup<'s, 'k> {
    pub keys: &'s mut [Entry<'k>],
    pub config: &'s Config,
    pub rounds: usize,
}

impl Setup<'_, '_> {
    /// Calls `derive` with each key's given bytes and its blocks. It must not branch on either.
    pub fn each(&mut self, derive: impl Fn(&[u8], &mut [Block])) {
        self.keys.iter_mut().for_each(|(bytes, blocks)| derive(bytes, blocks));
    }
}

/// An expanded key. Its blocks lie elsewhere, so that moving it leaves no copy behind.
pub(crate) struct Secret {
    blocks: KeyMemory,
    rounds: u8,
    tag_len: u8,
}

/// The key of a job that needs none.
pub(crate) static NO_KEY: Secret = Secret { blocks: KeyMemory::EMPTY, rounds: 0, tag_len: 0 };

impl Secret {
    /// Room for a key, if `len` is a length that the algorithm takes.
    pub fn blank(spec: &KeySpec, len: usize) -> Result<Self, Error> {
        (spec.check_len)(len)?;
        KeyMemory::new(spec.blocks).map(|blocks| Self::of(spec, blocks))
    }

    /// Room for a key in the caller's memory, which needs 16 bytes for each of its blocks.
    pub fn blank_in(spec: &KeySpec, memory: &'static mut [MaybeUninit<u8>]) -> Result<Self, Error> {
        KeyMemory::within(memory, spec.blocks).map(|blocks| Self::of(spec, blocks))
    }

    fn of(spec: &KeySpec, blocks: KeyMemory) -> Self {
        Self { blocks, rounds: spec.rounds as u8, tag_len: spec.tag_len as u8 }
    }

    pub fn new(spec: &KeySpec, bytes: &[u8]) -> Result<Self, Error> {
        let mut secret = Self::blank(spec, bytes.len())?;
        expand_all([(spec, &mut secret, bytes)].into_iter(), &Config::new());
        Ok(secret)
    }

    pub fn set_tag_len(&mut self, spec: &KeySpec, len: usize) -> Result<(), Error> {
        (spec.check_tag_len)(len)?;
        self.tag_len = len as u8;
        Ok(())
    }

    #[inline(always)]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// Starts to fetch `count` blocks from block `at`.
    #[inline(always)]
    pub fn prefetch(&self, at: usize, count: usize) {
        for block in (at..at + count).step_by(4) {
            hint::prefetch(self.blocks.as_ptr().wrapping_add(block));
        }
    }

    #[inline(always)]
    pub fn rounds(&self) -> usize {
        self.rounds.into()
    }

    #[inline(always)]
    pub fn tag_len(&self) -> usize {
        self.tag_len.into()
    }
}

impl Clone for Secret {
    fn clone(&self) -> Self {
        let mut blocks = KeyMemory::new(self.blocks.len()).unwrap_or_else(|_| {
            std::alloc::handle_alloc_error(std::alloc::Layout::for_value(self.blocks()))
        });
        wipe::leaving_no_trace(|| blocks.copy_from_slice(&self.blocks));
        Self { blocks, ..*self }
    }
}

/// Expands keys whose lengths have been checked, neighbours of one algorithm side by side.
pub(crate) fn expand_all<'k>(
    keys: impl Iterator<Item = (&'k KeySpec, &'k mut Secret, &'k [u8])>,
    config: &Config,
) {
    let mut keys = keys.peekable();
    while let Some(&(spec, ..)) = keys.peek() {
        let mut run = ArrayVec::<_, 64>::new();
        while !run.is_full()
            && let Some((_, secret, bytes)) = keys.next_if(|key| std::ptr::eq(key.0, spec))
        {
            run.push((bytes, &mut secret.blocks[..]));
        }
        let mut setup = Setup { keys: &mut run, config, rounds: spec.rounds };
        with_data_independent_timing(|| wipe::leaving_no_trace(|| (spec.expand)(&mut setup)));
    }
}

/// Checks the arguments of a `rekey_batch`.
pub(crate) fn check_all<'k>(
    specs: impl ExactSizeIterator<Item = &'k KeySpec>,
    bytes: &[&[u8]],
) -> Result<(), BatchError> {
    let (keys, given) = (specs.len(), bytes.len());
    let mut outcome = Ok(());
    for (index, (spec, bytes)) in specs.zip(bytes).enumerate() {
        if let Err(error) = (spec.check_len)(bytes.len()) {
            BatchError::record(&mut outcome, index, error);
        }
    }
    if keys != given {
        let error = error!(Count, "a list of key bytes needs one entry per key", given);
        BatchError::record(&mut outcome, keys.min(given), error);
    }
    outcome
}
