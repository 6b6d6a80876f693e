//! Cobblestone: each row as a whole sealed message, or one message in pieces.

use combcrypt::cobblestone::{self, HEADER_LEN, SALT_LEN, Start};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::random::random_bytes;
use super::refused;
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};
use crate::memory::{HEADROOM, check_free};
use crate::types::python::new_bytes;

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Cobblestone(cobblestone::Key);

#[pymethods]
impl Cobblestone {
    #[classattr]
    const HEADER_LEN: usize = HEADER_LEN;

    #[new]
    fn new(secret: &[u8]) -> PyResult<Self> {
        cobblestone::Key::new(secret).map(Self).map_err(refused)
    }

    fn encrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Seal(&self.0), Role::Seal)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Open(&self.0), Role::Open)
    }

    fn start_sealing(&self, context: &[u8]) -> PyResult<Stream> {
        self.start(Start::Seal { salt: &random_salts(1)?[0], context })
    }

    fn start_opening(&self, header: &[u8], context: &[u8]) -> PyResult<Stream> {
        self.start(Start::Open { header, context })
    }
}

impl Cobblestone {
    fn start(&self, start: Start<'_>) -> PyResult<Stream> {
        check_free(HEADROOM)?;
        self.0.stream(start).map(Stream).map_err(refused)
    }
}

#[pyclass(module = "combcrypt._native")]
pub struct Stream(cobblestone::Stream);

#[pymethods]
impl Stream {
    #[getter]
    fn header<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        new_bytes(py, self.0.header())
    }

    #[getter]
    fn chunk_len(&self) -> usize {
        self.0.chunk_len()
    }

    /// Takes whole chunks or, if `is_last`, all the rest.
    fn piece<'py>(
        &mut self,
        py: Python<'py>,
        input: &[u8],
        is_last: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let stream = &mut self.0;
        // Only a last piece has a chunk after its whole ones.
        let len = stream.output_len(input.len()) - if is_last { 0 } else { stream.output_len(0) };
        PyBytes::new_with(py, len, |output| {
            py.detach(|| match is_last {
                true => stream.last_piece(input, output).run(),
                false => stream.piece(input, output).run(),
            })
            .map(drop)
            .map_err(refused)
        })
    }
}

fn random_salts(count: usize) -> PyResult<Vec<[u8; SALT_LEN]>> {
    Ok(random_bytes(count * SALT_LEN)?.as_chunks().0.to_vec())
}

struct Seal<'a>(&'a cobblestone::Key);

impl Kernel for Seal<'_> {
    fn room(&self, len: usize) -> usize {
        cobblestone::sealed_len(len)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let salts = random_salts(batch.values.len())?;
        let start = |row| Start::Seal { salt: &salts[row], context: batch.aad[row] };
        run_messages(self.0, start, slots, |row, stream, slot| {
            let (header, chunks) = slot.split_at_mut(HEADER_LEN);
            header.copy_from_slice(stream.header());
            (batch.values[row], chunks)
        });
        Ok(())
    }
}

struct Open<'a>(&'a cobblestone::Key);

impl Kernel for Open<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(cobblestone::sealed_len(0))
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let start = |row| Start::Open { header: batch.values[row], context: batch.aad[row] };
        run_messages(self.0, start, slots, |row, _, slot| (&batch.values[row][HEADER_LEN..], slot));
        Ok(())
    }
}

/// Runs each row that has not failed as one last piece. `place` gives the piece's input, and the
/// end of the slot that takes its output.
fn run_messages<'b>(
    key: &cobblestone::Key,
    start: impl Fn(usize) -> Start<'b>,
    slots: &mut Slots<'_>,
    place: impl for<'s> Fn(usize, &cobblestone::Stream, &'s mut [u8]) -> (&'b [u8], &'s mut [u8]),
) {
    let rows: Vec<_> = slots.each().filter(|(_, _, outcome)| outcome.is_ok()).collect();
    let mut streams = key.streams(&Vec::from_iter(rows.iter().map(|&(row, ..)| start(row))));
    let (mut pieces, mut waiting) = (Vec::new(), Vec::new());
    for ((row, slot, outcome), stream) in rows.into_iter().zip(&mut streams) {
        match stream {
            Ok(stream) => {
                let room = slot.len();
                let (input, output) = place(row, stream, slot);
                waiting.push((outcome, room - output.len()));
                pieces.push(stream.last_piece(input, output));
            }
            Err(error) => *outcome = Err((*error).into()),
        }
    }
    _ = cobblestone::run(&mut pieces);
    for ((outcome, before), piece) in waiting.into_iter().zip(&pieces) {
        *outcome = piece.result().map(|len| before + len).map_err(Into::into);
    }
}
