//! Seals or opens one long input piece by piece, or many short ones as a batch.

use std::io::{self, Read};

use anyhow::Context;
use combcrypt::cobblestone::{self, HEADER_LEN, Key, SALT_LEN, Start};
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use indicatif::ProgressBar;

use crate::reading::fill;

/// The chunks in a piece. Its input and its output stay in a core's second-level cache.
const CHUNKS: usize = 8;

/// What is done to every file.
#[derive(Clone, Copy)]
pub struct Cipher<'a> {
    pub key: &'a Key,
    pub context: &'a [u8],
    pub direction: Direction,
}

impl Cipher<'_> {
    /// Passes the output to `write` as it arises. When opening, that is only what is authentic.
    pub fn stream(
        self,
        input: &mut impl Read,
        mut write: impl FnMut(&[u8]) -> anyhow::Result<()>,
        bar: &ProgressBar,
    ) -> anyhow::Result<()> {
        let context = self.context;
        let mut stream = match self.direction {
            Encrypt => self.key.stream(Start::Seal { salt: &salts(1)?[0], context })?,
            Decrypt => {
                let mut header = [0; HEADER_LEN];
                let len = fill(input, &mut header)?;
                bar.inc(len as u64);
                self.key.stream(Start::Open { header: &header[..len], context })?
            }
        };
        let mut header = (self.direction == Encrypt).then_some(*stream.header());
        let chunk_len = stream.chunk_len();
        let mut piece = vec![0; CHUNKS * chunk_len];
        let mut output = vec![0; stream.output_len(piece.len())];
        loop {
            let len = read_chunks(input, &mut piece, chunk_len)?;
            bar.inc(len as u64);
            // Not sooner, so that an input that cannot be read gives no output.
            header.take().map_or(Ok(()), |header| write(&header))?;
            let (whole, rest) = piece[..len].split_at(len - len % chunk_len);
            let output_len = stream.piece(whole, &mut output).run()?;
            write(&output[..output_len])?;
            if len == 0 || !rest.is_empty() {
                let output_len = stream.last_piece(rest, &mut output).run()?;
                return write(&output[..output_len]);
            }
        }
    }

    /// Runs whole files side by side, and returns the output of each, which is in `arena`.
    pub fn batch<'a>(
        self,
        inputs: &[&[u8]],
        arena: &'a mut Vec<u8>,
    ) -> anyhow::Result<Vec<Result<&'a [u8], combcrypt::Error>>> {
        let (context, seals) = (self.context, self.direction == Encrypt);
        let salts = salts(if seals { inputs.len() } else { 0 })?;
        let starts: Vec<_> = match seals {
            true => salts.iter().map(|salt| Start::Seal { salt, context }).collect(),
            false => inputs.iter().map(|header| Start::Open { header, context }).collect(),
        };
        let mut streams = self.key.streams(&starts);

        // A sealed file starts with the header, whether it is the input or the output.
        let (skipped, written) = if seals { (0, HEADER_LEN) } else { (HEADER_LEN, 0) };
        let room = |input: &[u8]| cobblestone::sealed_len(input.len());
        arena.resize(arena.len().max(inputs.iter().map(|input| room(input)).sum()), 0);
        let mut free = &mut arena[..];
        let mut outputs: Vec<_> = (inputs.iter())
            .map(|input| free.split_off_mut(..room(input)).expect("the arena has room for all"))
            .collect();

        let mut pieces = Vec::with_capacity(inputs.len());
        let mut begun = Vec::with_capacity(inputs.len());
        for ((stream, input), output) in streams.iter_mut().zip(inputs).zip(&mut outputs) {
            begun.push(stream.as_mut().map_err(|error| *error).map(|stream| {
                let (header, chunks) = output.split_at_mut(written);
                header.copy_from_slice(&stream.header()[..written]);
                pieces.push(stream.last_piece(&input[skipped..], chunks));
                pieces.len() - 1
            }));
        }
        // Each piece's own result is read below.
        _ = cobblestone::run(&mut pieces);
        let lens: Vec<_> = begun.into_iter().map(|index| pieces[index?].result()).collect();
        Ok(outputs
            .into_iter()
            .zip(lens)
            .map(|(output, len)| Ok(&output[..written + len?]))
            .collect())
    }
}

fn salts(count: usize) -> anyhow::Result<Vec<[u8; SALT_LEN]>> {
    let mut salts = vec![[0; SALT_LEN]; count];
    getrandom::fill(salts.as_flattened_mut()).context("the system gives no random bytes")?;
    Ok(salts)
}

/// Reads what has arrived, and then on to the end of a chunk, so that a slow pipe is not held
/// up. Unless the input has ended, the length is a multiple of `chunk_len` and above 0.
fn read_chunks(input: &mut impl Read, buffer: &mut [u8], chunk_len: usize) -> io::Result<usize> {
    let len = loop {
        match input.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            read => break read?,
        }
    };
    Ok(len + fill(input, &mut buffer[len..len.next_multiple_of(chunk_len)])?)
}
