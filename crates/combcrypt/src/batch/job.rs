//! The unit of work, and the hand-over from the public fronts to the algorithms.

use std::cell::Cell;
use std::fmt;

use crate::arch::{
    Block, Buffer, Bytes, Output, Segments, Shape, Span, equal_in_constant_time,
    with_data_independent_timing,
};
use crate::batch::Config;
use crate::batch::key::{NO_KEY, Secret};
use crate::batch::pieces::Progress;
use crate::batch::view::AeadJob;
use crate::error::{Error, error};

/// How many jobs an operation sees at once. They are sorted on the stack.
pub(crate) const HORIZON: usize = 256;

/// One algorithm, in one direction or in both.
///
/// It gets at most [`HORIZON`] jobs, of which the first is waiting for it. It must
/// finish that job or hand it to another operation, and should take along all the
/// others that wait for the same operation.
pub(crate) type Operation = for<'a> fn(&mut [Job<'a>], &Config);

/// Where a tag or digest goes, or what it must equal.
#[derive(Clone, Copy)]
pub(super) enum Tag<'a> {
    None,
    Write(Output<'a>),
    Check(Bytes<'a>),
}

/// Arguments that few jobs have.
#[derive(Clone, Copy)]
pub(crate) enum Extra<'a> {
    None,
    /// Authenticated after the message.
    Suffix(Bytes<'a>),
    /// Several strings of associated data, in place of `aad` and `nonce`.
    Strings(&'a [&'a [u8]]),
    /// The buffer is a run of sectors of `len` bytes, numbered from `first`.
    Sectors {
        first: u64,
        len: usize,
    },
    /// The buffer is one piece of a longer message.
    Piece(&'a Progress),
    /// The message is in segments. The job's `output` is empty, and its `input` is the suffix.
    Chained(Segments<'a>),
    /// How many iterations a key derivation takes.
    Iterations(u32),
}

/// One message and what to do with it, waiting for [`run`](crate::run).
///
/// Jobs come from the `*_job` methods of keys, hashes and streams. Making one does no
/// work and cannot fail: a wrong argument shows in its [`result`](Self::result).
///
/// ```
/// use combcrypt::{Buffer, ErrorKind, aead};
///
/// let key = aead::Key::new(&aead::AES_128_CCM, &[7; 16])?;
/// let (mut first, mut second, mut tags) = (*b"hello", *b"world", [[0; 16]; 2]);
/// let [first_tag, second_tag] = &mut tags;
/// let mut jobs = [
///     key.seal_job(&[1; 12], b"", Buffer::in_place(&mut first), first_tag),
///     key.seal_job(&[2; 16], b"", Buffer::in_place(&mut second), second_tag),
/// ];
/// assert_eq!(jobs[0].result().unwrap_err().kind(), ErrorKind::NotRun);
///
/// assert!(combcrypt::run(&mut jobs).is_err());
/// assert_eq!(jobs[0].result(), Ok(5));
/// assert_eq!(jobs[1].result().unwrap_err().kind(), ErrorKind::NonceLength);
/// assert_eq!(&second, b"world");
/// # Ok::<(), combcrypt::Error>(())
/// ```
#[must_use = "a job does nothing until it is passed to `run`"]
// In this order, what every pass over a batch reads lies together.
#[repr(C)]
pub struct Job<'a> {
    /// What the job waits for, or `None` once its result stands.
    pub(super) operation: Cell<Option<Operation>>,
    /// From the start, [`Error::UNVERIFIED`] if the job checks a tag, and otherwise the usual
    /// length. Admitting a job is then a single store, and a forgotten one fails closed.
    result: Cell<Result<usize, Error>>,
    pub(super) key: &'a Secret,
    pub(super) input: Bytes<'a>,
    /// Empty for hashes and MACs; otherwise at least as long as `input`, and either
    /// apart from it or starting at the same address.
    pub(super) output: Output<'a>,
    pub(super) nonce: Bytes<'a>,
    /// Associated data, or what is authenticated before the message.
    pub(super) aad: Bytes<'a>,
    pub(super) tag: Tag<'a>,
    pub(super) extra: Extra<'a>,
}

impl<'a> Job<'a> {
    /// A job that only reads its message.
    #[inline]
    pub(crate) fn reading(operation: Operation, key: &'a Secret, message: Bytes<'a>) -> Self {
        Self {
            operation: Cell::new(Some(operation)),
            key,
            nonce: Bytes::EMPTY,
            aad: Bytes::EMPTY,
            input: message,
            output: Output::EMPTY,
            tag: Tag::None,
            extra: Extra::None,
            result: Cell::new(Ok(0)),
        }
    }

    /// A job that has failed before it is run.
    #[inline]
    pub(crate) fn failed(error: Error) -> Self {
        let blank = Self::reading(refuse_chained, &NO_KEY, Bytes::EMPTY);
        Self { operation: Cell::new(None), result: Cell::new(Err(error)), ..blank }
    }

    /// A job that turns the buffer's input into its output.
    #[inline]
    pub(crate) fn writing(operation: Operation, key: &'a Secret, buffer: Buffer<'a>) -> Self {
        Self::chaining(operation, None, key, buffer)
    }

    /// Like [`writing`](Self::writing), where a chained buffer goes to the operation `chained`.
    #[inline]
    pub(crate) fn chaining(
        whole: Operation,
        chained: Option<Operation>,
        key: &'a Secret,
        buffer: Buffer<'a>,
    ) -> Self {
        let (shape, (input, output)) = (buffer.shape(), buffer.into_parts());
        let (operation, extra, len): (Operation, _, _) = match shape {
            Shape::Whole => (whole, Extra::None, input.len()),
            Shape::Short => (refuse_short_output, Extra::None, 0),
            Shape::Chained(all) => {
                (chained.unwrap_or(refuse_chained), Extra::Chained(all), all.len())
            }
        };
        Self { output, extra, result: Cell::new(Ok(len)), ..Self::reading(operation, key, input) }
    }

    #[inline]
    pub(crate) fn with_nonce(self, nonce: impl Into<Bytes<'a>>) -> Self {
        Self { nonce: nonce.into(), ..self }
    }

    /// Sets the associated data, or what a MAC authenticates before the message.
    #[inline]
    pub(crate) fn with_aad(self, aad: impl Into<Bytes<'a>>) -> Self {
        Self { aad: aad.into(), ..self }
    }

    /// Sets the input and the output, which must be apart or start at the same address.
    #[inline]
    pub(crate) fn with_span(self, Span { input, output }: Span<'a>) -> Self {
        Self { input, output, ..self }
    }

    /// Sets the length that the job reports if it succeeds without checking a tag.
    #[inline]
    pub(crate) fn yielding(self, len: usize) -> Self {
        Self { result: Cell::new(Ok(len)), ..self }
    }

    #[inline]
    pub(crate) fn with_extra(self, extra: Extra<'a>) -> Self {
        Self { extra, ..self }
    }

    #[inline]
    pub(crate) fn writing_tag(self, tag: impl Into<Output<'a>>) -> Self {
        Self { tag: Tag::Write(tag.into()), ..self }
    }

    #[inline]
    pub(crate) fn checking_tag(self, tag: impl Into<Bytes<'a>>) -> Self {
        Self { tag: Tag::Check(tag.into()), ..self.unverified() }
    }

    /// Makes the job write or check the tag that `other` does.
    #[inline]
    pub(crate) fn with_tag_of(self, other: &AeadJob<'a>) -> Self {
        match other.job().tag {
            Tag::Check(tag) => self.checking_tag(tag),
            tag => Self { tag, ..self },
        }
    }

    /// Makes the job fail unless its kernel says otherwise.
    #[inline]
    pub(crate) fn unverified(self) -> Self {
        Self { result: Cell::new(Err(Error::UNVERIFIED)), ..self }
    }

    /// Sets what is authenticated after the message.
    #[inline]
    pub(crate) fn with_suffix(self, suffix: &'a [u8]) -> Self {
        match self.extra {
            Extra::Chained(_) => Self { input: suffix.into(), ..self },
            _ => self.with_extra(Extra::Suffix(suffix.into())),
        }
    }

    /// The length of the result at the start of the job's output (0 if it has no
    /// [`Buffer`]), or why the job failed.
    ///
    /// After a wrong argument the job's buffers are untouched. After a wrong tag or
    /// wrong padding its output is zeroed.
    #[inline]
    pub fn result(&self) -> Result<usize, Error> {
        if self.operation.get().is_some() { Err(Error::NOT_RUN) } else { self.result.get() }
    }

    #[inline(always)]
    pub(crate) fn succeeded(&self) -> bool {
        self.operation.get().is_none() & self.result.get().is_ok()
    }

    /// Runs this job alone, for the one-message calls.
    #[inline]
    pub(crate) fn run_alone(mut self) -> Result<usize, Error> {
        complete_first(std::slice::from_mut(&mut self), &Config::new());
        self.conclude()
    }

    /// The result of a job that has been through its operations. If none of them compared its
    /// tag, that is a bug, and any plaintext that they wrote is taken back.
    #[inline]
    pub(crate) fn conclude(&self) -> Result<usize, Error> {
        if self.result() == Err(Error::UNVERIFIED) {
            self.reject(Error::UNVERIFIED);
        }
        self.result()
    }

    /// What the job waits for, or `None` once its result stands.
    #[inline(always)]
    pub(crate) fn operation(&self) -> Option<Operation> {
        self.operation.get()
    }

    /// Makes the job wait for another operation.
    #[inline(always)]
    pub(crate) fn hand_to(&self, operation: Operation) {
        self.operation.set(Some(operation));
    }

    /// Makes the first `len` bytes of the output the input of the job's next operation.
    #[inline(always)]
    pub(crate) fn read_output(&mut self, len: usize) {
        self.input = self.output.take(len).as_bytes();
    }

    /// Replaces the nonce for the job's next operation.
    #[inline(always)]
    pub(crate) fn set_nonce(&mut self, nonce: Bytes<'a>) {
        self.nonce = nonce;
    }

    /// Whether the job waits for `operation`.
    #[inline(always)]
    pub(crate) fn awaits(&self, operation: Option<Operation>) -> bool {
        let address = |operation: Option<Operation>| operation.map_or(0, |f| f as usize);
        address(self.operation.get()) == address(operation)
    }

    /// Records the result. A later call overrides it.
    #[inline(always)]
    pub(crate) fn settle(&self, result: Result<usize, Error>) {
        self.operation.set(None);
        self.result.set(result);
    }

    /// Settles the job by the verdict on its arguments, and tells whether it may run.
    #[inline(always)]
    pub(crate) fn admit(&self, checked: Result<(), Error>) -> bool {
        match checked {
            Ok(()) => self.operation.set(None),
            Err(error) => self.refuse(error),
        }
        checked.is_ok()
    }

    #[cold]
    #[inline(never)]
    fn refuse(&self, error: Error) {
        self.settle(Err(error));
    }

    /// Zeroes what the job wrote and fails it.
    #[cold]
    pub(crate) fn reject(&self, error: Error) {
        self.output.take(self.input.len()).fill(0);
        self.segments().into_iter().flat_map(Segments::spans).for_each(|span| span.output.fill(0));
        self.refuse(error);
    }

    /// Writes or checks as much of `computed` as the job's tag is long. Nothing else lets a
    /// job with a tag to check succeed.
    #[inline(always)]
    pub(super) fn deliver_tag(&self, computed: &[Block]) {
        match self.tag {
            Tag::None => {}
            Tag::Write(tag) => tag.fill_from(Block::flatten(computed)),
            Tag::Check(tag) => {
                if equal_in_constant_time(tag, computed) {
                    let whole = self.input.len().min(self.output.len());
                    self.result.set(Ok(self.segments().map_or(whole, Segments::len)));
                } else {
                    self.reject(Error::AUTHENTICATION);
                }
            }
        }
    }

    /// The segments of a job with a chained buffer.
    #[inline(always)]
    pub(super) fn segments(&self) -> Option<Segments<'a>> {
        match self.extra {
            Extra::Chained(segments) => Some(segments),
            _ => None,
        }
    }

    /// The stream that this job is a piece of.
    #[inline(always)]
    pub(super) fn progress(&self) -> Option<&'a Progress> {
        match self.extra {
            Extra::Piece(progress) => Some(progress),
            _ => None,
        }
    }
}

// SAFETY: every cell in a job that a caller can hold comes from an exclusive borrow of a
// buffer, tag or stream that the job took over, and its key is `Sync`. A job cannot be
// cloned. Jobs that share cells exist only inside one operation, on one thread.
#[expect(unsafe_code)]
unsafe impl Send for Job<'_> {}

impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("result", &self.result()).finish_non_exhaustive()
    }
}

/// Runs operations until the first job has its result. Others that fit come along.
#[inline]
pub(crate) fn complete_first(jobs: &mut [Job<'_>], config: &Config) {
    while let Some(operation) = jobs[0].operation.get() {
        let seen = jobs.len().min(HORIZON);
        with_data_independent_timing(|| operation(&mut jobs[..seen], config));
    }
}

/// Builds an operation out of another.
///
/// `before` rewrites each job that waits with the first, and returns the operation that
/// it needs next, if any. `after` sees each job that has not failed by then.
pub(crate) fn wrap<'a>(
    jobs: &mut [Job<'a>],
    config: &Config,
    mut before: impl FnMut(&mut Job<'a>) -> Result<Option<Operation>, Error>,
    mut after: impl FnMut(&mut Job<'a>),
) {
    let wrapper = jobs[0].operation.get();
    let mut taken = arrayvec::ArrayVec::<u8, HORIZON>::new();
    for (index, job) in jobs.iter_mut().enumerate().filter(|(_, job)| job.awaits(wrapper)) {
        match before(job) {
            Ok(next @ Some(_)) => job.operation.set(next),
            done => _ = job.admit(done.map(drop)),
        }
        taken.push(index as u8);
    }
    for index in taken.iter().map(|&index| usize::from(index)) {
        complete_first(&mut jobs[index..], config);
        if matches!(jobs[index].result(), Ok(_) | Err(Error::UNVERIFIED)) {
            after(&mut jobs[index]);
        }
    }
}

fn refuse_chained(jobs: &mut [Job<'_>], _: &Config) {
    jobs[0].refuse(error!(Unsupported, "this operation takes no chained buffer"));
}

fn refuse_short_output(jobs: &mut [Job<'_>], _: &Config) {
    let given = jobs[0].output.len();
    jobs[0].refuse(error!(OutputLength, "an output needs as many bytes as its input", given));
}
