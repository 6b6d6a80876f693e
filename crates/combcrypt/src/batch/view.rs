//! What a kernel sees of its jobs.
//!
//! One [`Job`] record serves every algorithm, so that a batch can mix them. A kernel never reads
//! that record. It takes a [`View`] for its kind of algorithm, which has only the arguments of
//! that kind, under the names that the standards give them.

use std::marker::PhantomData;

use super::job::{Extra, Job, Operation, Tag};
use super::key::Secret;
use super::pieces::Progress;
use crate::arch::{Block, Bytes, Output, Segments, Span};
use crate::error::{Error, require};

/// A job, as an algorithm of kind `K` sees it.
#[repr(transparent)]
pub(crate) struct View<'a, K>(Job<'a>, PhantomData<K>);

/// A cipher without a tag.
pub(crate) enum Cipher {}
/// Authenticated encryption.
pub(crate) enum Aead {}
/// A MAC, or a hash, whose key is empty and whose tag is its digest.
pub(crate) enum Mac {}
/// A key derivation, whose input is a secret or password.
pub(crate) enum Derivation {}

pub(crate) type CipherJob<'a> = View<'a, Cipher>;
pub(crate) type AeadJob<'a> = View<'a, Aead>;
pub(crate) type MacJob<'a> = View<'a, Mac>;
pub(crate) type DerivationJob<'a> = View<'a, Derivation>;

/// The kinds that turn an input into an output under a nonce.
pub(crate) trait Encrypts {}
impl Encrypts for Cipher {}
impl Encrypts for Aead {}

/// The kinds that write or check a tag.
pub(crate) trait Authenticates {}
impl Authenticates for Aead {}
impl Authenticates for Mac {}

/// The kinds whose message may arrive in pieces.
pub(crate) trait Streams {}
impl Streams for Cipher {}
impl Streams for Mac {}

impl<'a, K> View<'a, K> {
    /// The views of the jobs that an operation is given. Only those that wait with the first are
    /// sure to be of its kind.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub fn all<'j>(jobs: &'j [Job<'a>]) -> &'j [Self] {
        // SAFETY: a view is transparent over its job.
        unsafe { std::slice::from_raw_parts(jobs.as_ptr().cast(), jobs.len()) }
    }

    #[inline(always)]
    pub fn of<'j>(job: &'j Job<'a>) -> &'j Self {
        &Self::all(std::slice::from_ref(job))[0]
    }

    #[inline(always)]
    pub(super) fn job(&self) -> &Job<'a> {
        &self.0
    }

    /// What the job waits for, or `None` once its result stands.
    #[inline(always)]
    pub fn operation(&self) -> Option<Operation> {
        self.0.operation.get()
    }

    /// See [`Job::awaits`].
    #[inline(always)]
    pub fn awaits(&self, operation: Option<Operation>) -> bool {
        self.0.awaits(operation)
    }

    /// See [`Job::admit`].
    #[inline(always)]
    pub fn admit(&self, checked: Result<(), Error>) -> bool {
        self.0.admit(checked)
    }

    /// Whether the job is done, and has not failed.
    #[inline(always)]
    pub fn succeeded(&self) -> bool {
        self.0.succeeded()
    }

    #[inline(always)]
    pub fn key(&self) -> &'a Secret {
        self.0.key
    }

    /// The message, if it is in one buffer.
    #[inline(always)]
    pub fn input(&self) -> Bytes<'a> {
        self.0.input
    }

    /// Whether the job has any argument that few jobs have, such as a suffix or a stream.
    #[inline(always)]
    pub fn has_extra(&self) -> bool {
        !matches!(self.0.extra, Extra::None)
    }
}

impl<'a, K: Encrypts> View<'a, K> {
    /// The nonce, IV or tweak.
    #[inline(always)]
    pub fn nonce(&self) -> Bytes<'a> {
        self.0.nonce
    }

    /// At least as long as the input, and either apart from it or at the same address.
    #[inline(always)]
    pub fn output(&self) -> Output<'a> {
        self.0.output
    }

    #[inline(always)]
    pub fn span(&self) -> Span<'a> {
        Span { input: self.0.input, output: self.0.output }
    }

    /// The segments of a job with a chained buffer.
    #[inline(always)]
    pub fn segments(&self) -> Option<Segments<'a>> {
        self.0.segments()
    }

    /// The length of the message, for a kernel that is compiled for chained buffers or for whole ones.
    #[inline(always)]
    pub fn message_len<const CHAINED: bool>(&self) -> usize {
        if CHAINED { self.segments().map_or(0, Segments::len) } else { self.0.input.len() }
    }

    /// Zeroes what the job wrote and fails it.
    #[inline(always)]
    pub fn reject(&self, error: Error) {
        self.0.reject(error);
    }

    /// Records the length of a result that is not as long as the input.
    #[inline(always)]
    pub fn succeed_with(&self, len: usize) {
        self.0.settle(Ok(len));
    }
}

impl<'a, K: Authenticates> View<'a, K> {
    /// The length of the tag that the caller gave or has room for, if there is one.
    #[inline(always)]
    pub fn tag_len(&self) -> Option<usize> {
        match self.0.tag {
            Tag::None => None,
            Tag::Write(tag) => Some(tag.len()),
            Tag::Check(tag) => Some(tag.len()),
        }
    }

    /// Where the tag goes, if the job writes one.
    #[inline(always)]
    pub fn tag_to_write(&self) -> Option<Output<'a>> {
        if let Tag::Write(tag) = self.0.tag { Some(tag) } else { None }
    }

    /// Requires the tag to have the length that the key fixes.
    #[inline(always)]
    pub fn check_tag_len(&self) -> Result<(), Error> {
        let Some(given) = self.tag_len() else { return Ok(()) };
        let fixed = self.0.key.tag_len();
        require!(given == fixed, TagLength, "a tag must have the length that its key fixes", given)
    }

    /// See [`Job::deliver_tag`].
    #[inline(always)]
    pub fn deliver_tag(&self, computed: &[Block]) {
        self.0.deliver_tag(computed);
    }
}

impl<'a, K: Streams> View<'a, K> {
    /// The stream that this job is a piece of.
    #[inline(always)]
    pub fn progress(&self) -> Option<&'a Progress> {
        self.0.progress()
    }
}

impl CipherJob<'_> {
    /// The IV, which must be a block, or for a piece of a stream the chaining value so far.
    #[inline(always)]
    pub fn iv(&self) -> Block {
        self.progress().map_or_else(|| self.0.nonce.block(0), |progress| progress.aes.get())
    }

    /// For a run of sectors, the number of the first and the length of each.
    #[inline(always)]
    pub fn sectors(&self) -> Option<(u64, usize)> {
        match self.0.extra {
            Extra::Sectors { first, len } => Some((first, len)),
            _ => None,
        }
    }
}

impl<'a> AeadJob<'a> {
    /// The job as the cipher within the algorithm sees it.
    #[inline(always)]
    pub fn cipher(&self) -> &CipherJob<'a> {
        View::of(&self.0)
    }

    /// Whether the job writes its tag. If not, it checks one.
    #[inline(always)]
    pub fn seals(&self) -> bool {
        self.tag_to_write().is_some()
    }

    /// What encrypt-then-MAC authenticates after the segments of a chained buffer.
    #[inline(always)]
    pub fn suffix_of_segments(&self) -> Bytes<'a> {
        self.0.input
    }

    /// The associated data.
    #[inline(always)]
    pub fn aad(&self) -> Bytes<'a> {
        self.0.aad
    }

    /// Several strings of associated data, which then stand for `aad` and `nonce`.
    #[inline(always)]
    pub fn strings(&self) -> Option<&'a [&'a [u8]]> {
        match self.0.extra {
            Extra::Strings(strings) => Some(strings),
            _ => None,
        }
    }

    /// The tag of a job that opens. It must have been checked to be a whole block.
    #[inline(always)]
    pub fn given_tag(&self) -> Block {
        match self.0.tag {
            Tag::Check(tag) => tag.block(0),
            _ => Block::ZERO,
        }
    }
}

impl<'a> MacJob<'a> {
    /// What is authenticated before the message.
    #[inline(always)]
    pub fn prefix(&self) -> Bytes<'a> {
        self.0.aad
    }

    /// What is authenticated between the prefix and the message. Only CBC with HMAC has an IV.
    #[inline(always)]
    pub fn covered_iv(&self) -> Bytes<'a> {
        self.0.nonce
    }

    /// What is authenticated after the message.
    #[inline(always)]
    pub fn suffix(&self) -> Bytes<'a> {
        if let Extra::Suffix(suffix) = self.0.extra { suffix } else { Bytes::EMPTY }
    }
}

impl<'a> DerivationJob<'a> {
    #[inline(always)]
    pub fn salt(&self) -> Bytes<'a> {
        self.0.nonce
    }

    /// HKDF's context.
    #[inline(always)]
    pub fn info(&self) -> Bytes<'a> {
        self.0.aad
    }

    /// Where the derived key goes.
    #[inline(always)]
    pub fn output_key(&self) -> Output<'a> {
        self.0.output
    }

    /// PBKDF2's count.
    #[inline(always)]
    pub fn iterations(&self) -> u32 {
        if let Extra::Iterations(count) = self.0.extra { count } else { 0 }
    }

    /// Where PBKDF2 keeps its state, if the job is one slice of a longer derivation.
    #[inline(always)]
    pub fn saved_state(&self) -> Option<Output<'a>> {
        if let Tag::Write(state) = self.0.tag { Some(state) } else { None }
    }
}
