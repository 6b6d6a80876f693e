//! The chunks of a message, and batches of them.

use std::cell::Cell;
use std::fmt;

use arrayvec::ArrayVec;

use super::{CHUNK_LEN, HEADER_LEN, NONCE_LEN, TAG_LEN};
use crate::error::{error, require};
use crate::{BatchError, Buffer, Config, Error, Job, aead};

const SEALED_CHUNK_LEN: usize = CHUNK_LEN + TAG_LEN;
const MAX_CHUNKS: u64 = 1 << 38;
/// How many chunks go into one call of [`crate::run`].
const AT_ONCE: usize = 32;

/// One message on its way to being sealed or opened, from [`Key::stream`](super::Key::stream).
///
/// It takes any number of [pieces](Self::piece) of whole chunks, and then a
/// [last one](Self::last_piece). The header is not part of any piece. **An opened message is
/// known to be complete only when its last piece has succeeded.**
///
/// ```
/// use combcrypt::cobblestone::{CHUNK_LEN, Key, Start};
///
/// # let (random_key, salt) = ([7; 32], &[1; 24]);
/// let key = Key::new(&random_key)?;
/// let mut stream = key.stream(Start::Seal { salt, context: b"" })?;
/// let mut sealed = stream.header().to_vec();
/// let mut output = vec![0; stream.output_len(CHUNK_LEN)];
/// let len = stream.piece(&[1; CHUNK_LEN], &mut output).run()?;
/// sealed.extend(&output[..len]);
/// let len = stream.last_piece(b"end", &mut output).run()?;
/// sealed.extend(&output[..len]);
/// assert_eq!(key.open(b"", &sealed)?.len(), CHUNK_LEN + 3);
/// # Ok::<(), combcrypt::Error>(())
/// ```
pub struct Stream {
    key: aead::Key,
    base_nonce: [u8; NONCE_LEN],
    header: [u8; HEADER_LEN],
    seals: bool,
    /// The number of the next chunk, or why there is none.
    next: Result<u64, Error>,
}

impl Stream {
    pub(super) fn new(
        key: aead::Key,
        base_nonce: &[u8; NONCE_LEN],
        header: [u8; HEADER_LEN],
        seals: bool,
    ) -> Self {
        Self { key, base_nonce: *base_nonce, header, seals, next: Ok(0) }
    }

    /// What a sealed message starts with, before the output of the first piece.
    pub fn header(&self) -> &[u8; HEADER_LEN] {
        &self.header
    }

    /// The length of a whole chunk of input: [`CHUNK_LEN`], and 16 more when opening.
    pub fn chunk_len(&self) -> usize {
        if self.seals { CHUNK_LEN } else { SEALED_CHUNK_LEN }
    }

    /// The length of the output for a last piece of `len` bytes. No other piece needs more.
    pub fn output_len(&self, len: usize) -> usize {
        let (whole, rest) = (len / self.chunk_len(), len % self.chunk_len());
        match self.seals {
            true => len.saturating_add((whole + 1) * TAG_LEN),
            false => whole * CHUNK_LEN + rest.saturating_sub(TAG_LEN),
        }
    }

    /// The next piece, whose length must be a multiple of [`chunk_len`](Self::chunk_len).
    pub fn piece<'a>(&'a mut self, input: &'a [u8], output: &'a mut [u8]) -> Piece<'a> {
        Piece {
            stream: self,
            input,
            output,
            is_last: false,
            result: None,
            failure: Cell::new(None),
        }
    }

    /// All the rest of the input, which may be empty, or the whole of it.
    pub fn last_piece<'a>(&'a mut self, input: &'a [u8], output: &'a mut [u8]) -> Piece<'a> {
        Piece { is_last: true, ..self.piece(input, output) }
    }

    /// The base nonce, XORed with the chunk's number in big-endian order.
    fn nonce(&self, number: u64) -> [u8; NONCE_LEN] {
        let mut nonce = self.base_nonce;
        let low = nonce[NONCE_LEN - 8..].iter_mut();
        low.zip(number.to_be_bytes()).for_each(|(byte, number)| *byte ^= number);
        nonce
    }
}

/// Part of a message, waiting for [`run`]. As with a [`Job`], making one does no work.
#[must_use = "a piece does nothing until it is run"]
pub struct Piece<'a> {
    stream: &'a mut Stream,
    input: &'a [u8],
    output: &'a mut [u8],
    is_last: bool,
    result: Option<Result<usize, Error>>,
    /// Why one of its chunks failed.
    failure: Cell<Option<Error>>,
}

/// The extent of a piece whose arguments are right.
struct Extent {
    /// The numbers of its chunks.
    numbers: std::ops::Range<u64>,
    output_len: usize,
}

impl Piece<'_> {
    /// Runs this piece alone, and returns its [result](Self::result).
    pub fn run(mut self) -> Result<usize, Error> {
        _ = run(std::slice::from_mut(&mut self));
        self.result()
    }

    /// How many bytes the piece wrote at the start of its output, or why it failed.
    ///
    /// A wrong argument changes neither the output nor the stream. If a chunk is not authentic,
    /// the piece's whole output is zeroed, and every later piece of the stream fails too.
    pub fn result(&self) -> Result<usize, Error> {
        self.result.unwrap_or(Err(Error::NOT_RUN))
    }

    fn extent(&self) -> Result<Extent, Error> {
        let (first, len, chunk_len) =
            (self.stream.next?, self.input.len(), self.stream.chunk_len());
        require!(
            self.is_last || len.is_multiple_of(chunk_len),
            MessageLength,
            "each piece but the last must be whole chunks"
        )?;
        let numbers = first..first + (len / chunk_len) as u64 + u64::from(self.is_last);
        require!(numbers.end <= MAX_CHUNKS, MessageLength, "a message must have less than 4 PiB")?;
        let spare_tag = if self.stream.seals && !self.is_last { TAG_LEN } else { 0 };
        let (output_len, room) = (self.stream.output_len(len) - spare_tag, self.output.len());
        require!(room >= output_len, OutputLength, "an output needs room for all chunks", room)?;
        Ok(Extent { numbers, output_len })
    }

    /// The chunks to run, if the piece is waiting and its arguments are right.
    fn chunks(&mut self) -> Option<impl Iterator<Item = Chunk<'_>>> {
        let Extent { numbers, output_len } =
            self.extent().ok().filter(|_| self.result.is_none())?;
        let (stream, failure) = (&*self.stream, &self.failure);
        if !stream.seals && self.is_last && self.input.len() % SEALED_CHUNK_LEN < TAG_LEN {
            failure.set(Some(error!(Authentication, "the data is cut short or has been extended")));
            return None;
        }
        let output_chunk_len = if stream.seals { SEALED_CHUNK_LEN } else { CHUNK_LEN };
        let mut inputs = self.input.chunks(stream.chunk_len());
        let mut outputs = self.output[..output_len].chunks_mut(output_chunk_len);
        Some(numbers.map(move |number| Chunk {
            stream,
            nonce: stream.nonce(number),
            // An empty last chunk has no slice of its own.
            input: inputs.next().unwrap_or_default(),
            output: outputs.next().unwrap_or_default(),
            failure,
        }))
    }

    /// Moves the stream past a piece whose chunks have run.
    fn settle(&mut self) -> Result<usize, Error> {
        let Extent { numbers, output_len } = self.extent()?;
        if let Some(error) = self.failure.get() {
            self.output[..output_len].fill(0);
            self.stream.next = Err(error);
            return Err(error);
        }
        self.stream.next = match self.is_last {
            true => Err(error!(MessageLength, "the message has had its last piece")),
            false => Ok(numbers.end),
        };
        Ok(output_len)
    }
}

struct Chunk<'a> {
    stream: &'a Stream,
    nonce: [u8; NONCE_LEN],
    input: &'a [u8],
    output: &'a mut [u8],
    failure: &'a Cell<Option<Error>>,
}

impl Chunk<'_> {
    fn job(&mut self) -> Job<'_> {
        let key = &self.stream.key;
        if self.stream.seals {
            let (ciphertext, tag) = self.output.split_at_mut(self.input.len());
            key.seal_job(&self.nonce, b"", Buffer::separate(self.input, ciphertext), tag)
        } else {
            let (ciphertext, tag) = self.input.split_at(self.output.len());
            key.open_job(&self.nonce, b"", Buffer::separate(ciphertext, self.output), tag)
        }
    }
}

/// Runs pieces of many streams as one batch, without allocating. Pieces that already have a
/// result are left alone.
///
/// # Errors
///
/// A bad piece fails alone. The error names the first that failed, and [`Piece::result`] tells
/// the outcome of each.
///
/// ```
/// use combcrypt::cobblestone::{self, HEADER_LEN, Key, Start};
///
/// # let (random_key, salts) = ([7; 16], [[1; 24], [2; 24]]);
/// let key = Key::new(&random_key)?;
/// let files = [key.seal(&salts[0], b"", b"first")?, key.seal(&salts[1], b"", b"other")?];
///
/// let starts = files.each_ref().map(|file| Start::Open { header: file, context: b"" });
/// let mut streams = key.streams(&starts).into_iter().collect::<Result<Vec<_>, _>>()?;
/// let (mut pieces, mut outputs) = (Vec::new(), [[0; 5]; 2]);
/// for ((stream, file), output) in streams.iter_mut().zip(&files).zip(&mut outputs) {
///     pieces.push(stream.last_piece(&file[HEADER_LEN..], output));
/// }
/// cobblestone::run(&mut pieces)?;
/// assert_eq!(pieces[1].result(), Ok(5));
/// assert_eq!(outputs, [*b"first", *b"other"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(pieces: &mut [Piece<'_>]) -> Result<(), BatchError> {
    {
        let mut chunks = pieces.iter_mut().filter_map(Piece::chunks).flatten().peekable();
        while chunks.peek().is_some() {
            run_chunks(&mut chunks.by_ref().take(AT_ONCE).collect::<ArrayVec<_, AT_ONCE>>());
        }
    }
    let mut outcome = Ok(());
    for (index, piece) in pieces.iter_mut().enumerate() {
        if piece.result.is_none() {
            piece.result = Some(piece.settle());
        }
        if let Err(error) = piece.result() {
            BatchError::record(&mut outcome, index, error);
        }
    }
    outcome
}

fn run_chunks(chunks: &mut [Chunk<'_>]) {
    const DAMAGED: Error =
        error!(Authentication, "authentication failed: the data was changed, cut or extended");
    let failures: ArrayVec<_, AT_ONCE> = chunks.iter().map(|chunk| chunk.failure).collect();
    let mut jobs: ArrayVec<_, AT_ONCE> = chunks.iter_mut().map(Chunk::job).collect();
    if Config::new().run(&mut jobs).is_err() {
        // The lengths are right by construction, so only a tag can be wrong.
        let failed = failures.iter().zip(&jobs).filter(|(_, job)| job.result().is_err());
        failed.for_each(|(failure, _)| failure.set(Some(DAMAGED)));
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("next_chunk", &self.next).finish_non_exhaustive()
    }
}

impl fmt::Debug for Piece<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Piece").field("result", &self.result()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Key, Start};
    use super::*;

    #[test]
    fn the_last_chunk_number_is_used_and_the_next_is_refused() {
        let key = Key::new(&[0; 16]).unwrap();
        let mut stream = key.stream(Start::Seal { salt: &[0; 24], context: b"" }).unwrap();
        (stream.base_nonce, stream.next) = ([1; 12], Ok(MAX_CHUNKS - 1));
        assert_eq!(stream.nonce(MAX_CHUNKS - 1), [1, 1, 1, 1, 1, 1, 1, 0x3e, 254, 254, 254, 254]);
        let mut output = vec![0; 2 * SEALED_CHUNK_LEN];
        assert!(stream.last_piece(&[0; CHUNK_LEN], &mut output).run().is_err());
        assert_eq!(stream.last_piece(&[0; 5], &mut output).run(), Ok(21));
    }
}
