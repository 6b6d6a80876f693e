//! What can go wrong, in words that name the cause and never show secret bytes.

use std::fmt;

/// The cause of an [`Error`], for callers that branch on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The algorithm does not take a key of this length.
    KeyLength,
    /// The key has a form that the algorithm's standard forbids.
    WeakKey,
    /// The algorithm does not take a nonce, IV or tweak of this length.
    NonceLength,
    /// The algorithm, or this key, does not take a tag of this length.
    TagLength,
    /// The algorithm does not take a message of this length.
    MessageLength,
    /// The algorithm does not take this much associated data.
    AadLength,
    /// The output buffer cannot hold the result, or a digest's has the wrong length.
    OutputLength,
    /// The tag is wrong. The job's output has been zeroed.
    Authentication,
    /// The padding is wrong. The job's output has been zeroed.
    Padding,
    /// The algorithm does not offer this operation.
    Unsupported,
    /// Two lists that must match differ in length.
    Count,
    /// The job has not been passed to [`run`](crate::run) yet.
    NotRun,
    /// There is not enough memory for a key or a stream.
    OutOfMemory,
    /// A key derivation does not take this number of iterations.
    Iterations,
}

/// A requirement that a job can break.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub kind: ErrorKind,
    pub text: &'static str,
    /// Whether the text states a size, to be followed by the size that was given.
    pub sized: bool,
}

/// Why a key could not be made or a job failed.
///
/// Branch on its [`kind`](Self::kind). Its text is for people, and may change in a later release.
///
/// ```
/// use combcrypt::{ErrorKind, aead};
///
/// let error = aead::Key::new(&aead::AES_256_GCM, &[7; 16]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::KeyLength);
/// assert_eq!(error.to_string(), "AES-256 takes a key of 32 bytes, but this one has 16");
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error {
    rule: &'static Rule,
    given: usize,
}

/// Builds an [`Error`] from a kind, the broken rule and, for a size, what was given.
macro_rules! error {
    ($kind:ident, $text:expr) => {
        $crate::error::error!(@ $kind, $text, false, 0)
    };
    ($kind:ident, $text:expr, $given:expr) => {
        $crate::error::error!(@ $kind, $text, true, $given)
    };
    (@ $kind:ident, $text:expr, $sized:expr, $given:expr) => {
        $crate::error::Error::new(
            const { &$crate::error::Rule { kind: $crate::error::ErrorKind::$kind, text: $text, sized: $sized } },
            $given,
        )
    };
}

/// `Ok(())` if the condition holds, and otherwise an [`error!`].
macro_rules! require {
    ($holds:expr, $($error:tt)+) => {
        if $holds { Ok(()) } else { Err($crate::error::error!($($error)+)) }
    };
}

pub(crate) use {error, require};

impl Error {
    pub(crate) const AUTHENTICATION: Self = error!(Authentication, "authentication failed");
    pub(crate) const NOT_RUN: Self = error!(NotRun, "the job has not been run");
    pub(crate) const OUT_OF_MEMORY: Self = error!(OutOfMemory, "there is not enough memory");
    /// What a job with a tag holds until that tag has been compared.
    pub(crate) const UNVERIFIED: Self = error!(Authentication, "the tag was never checked");

    pub(crate) const fn new(rule: &'static Rule, given: usize) -> Self {
        Self { rule, given }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.rule.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.rule.text)?;
        if self.rule.sized {
            write!(f, ", but this one has {}", self.given)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// Some jobs of a batch failed, and [`Job::result`](crate::Job::result) tells which.
///
/// From a `rekey_batch`, each key counts as a job, and none has changed.
///
/// ```
/// use combcrypt::hash::SHA256;
///
/// let (mut right, mut short, mut long) = ([0; 32], [0; 31], [0; 33]);
/// let failure = combcrypt::run(&mut [
///     SHA256.digest_job(b"abc", &mut right),
///     SHA256.digest_job(b"abc", &mut short),
///     SHA256.digest_job(b"abc", &mut long),
/// ])
/// .unwrap_err();
/// assert_eq!((failure.index(), failure.failed()), (1, 2));
/// assert_eq!(failure.error().kind(), combcrypt::ErrorKind::OutputLength);
/// assert_eq!(right, *SHA256.digest_of(b"abc"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BatchError {
    index: usize,
    error: Error,
    failed: usize,
}

impl BatchError {
    /// Folds one more failure into the outcome of a batch.
    #[cold]
    pub(crate) fn record(outcome: &mut Result<(), Self>, index: usize, error: Error) {
        match outcome {
            Ok(()) => *outcome = Err(Self { index, error, failed: 1 }),
            Err(first) => first.failed += 1,
        }
    }

    /// The position of the first job that failed.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Why that job failed.
    pub fn error(&self) -> Error {
        self.error
    }

    /// How many jobs failed.
    pub fn failed(&self) -> usize {
        self.failed
    }
}

impl fmt::Display for BatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {}: {}", self.index, self.error)?;
        if self.failed > 1 {
            write!(f, " ({} jobs failed)", self.failed)?;
        }
        Ok(())
    }
}

impl std::error::Error for BatchError {}
