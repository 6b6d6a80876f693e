//! Runs a kernel over whole columns.
//!
//! A first pass cuts the rows into batches and adds up the room that the results need, so that
//! they are written once, straight into the buffer that the caller receives. Threads fill
//! disjoint parts of it.

use std::ops::Range;
use std::sync::{Mutex, mpsc};
use std::{array, thread};

use arrow_array::OffsetSizeTrait;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use combcrypt::ErrorKind;
use pyo3::prelude::*;

use super::PARAMETERS;
use super::batch::{Batch, Field, Kernel, Slots, split};
use super::output::{Kind, Output, Packed};
use super::watch::{PERIOD, Watch};
use crate::fault::Fault;
use crate::input::{ABSENT, Cells, Column, Rows};
use crate::memory::{self, THREAD_HEAP, push, zeroed};

/// Enough to spread the cost of drawing a seed for nonces, and few enough for the cache.
const BATCH_ROWS: usize = 512;
/// A batch of long rows ends at this size, once it has enough rows to fill the lanes.
const BATCH_BYTES: usize = 8 << 20;
const LANES: usize = 16;
/// It ends here in any case, since some kernels need as much again for an intermediate form.
const MAX_BATCH_BYTES: usize = 128 << 20;
const MAX_THREADS: usize = 256;
/// Several parts per thread even out rows of unequal length.
const PARTS_PER_THREAD: usize = 4;
/// Starting a thread costs about as much as processing this many bytes.
const BYTES_PER_THREAD: usize = 128 << 10;
const STACK_SIZE: usize = 2 << 20;

/// Why a call has no result.
pub enum Stop {
    Row(usize, Fault),
    Error(PyErr),
}

impl From<PyErr> for Stop {
    fn from(error: PyErr) -> Self {
        Self::Error(error)
    }
}

pub struct Arguments<'a> {
    pub column: &'a Column<'a>,
    /// In the order of [`PARAMETERS`].
    pub others: [&'a Column<'a>; PARAMETERS.len()],
    /// If the column holds the leaves of nested rows, the row of each, or [`ABSENT`] under a null.
    pub owners: Option<&'a [usize]>,
}

pub struct Driver<'a> {
    pub kernel: &'a dyn Kernel,
    pub arguments: Arguments<'a>,
    pub kind: Kind,
    pub threads: usize,
    /// See [`Kernel::is_costly`].
    pub is_costly: bool,
    pub null_on_error: bool,
    /// Whether a null beside the column is an error.
    pub nulls_fail: bool,
    pub watch: &'a Watch<'a>,
}

/// What the first pass finds out about rows that one thread processes in one go.
struct Plan {
    rows: Range<usize>,
    /// The number of rows in each batch.
    batches: Vec<u16>,
    room: usize,
    input: usize,
}

/// Those rows, and their share of the result.
struct Part<'a, O> {
    plan: &'a Plan,
    /// Where `bytes` begins in the whole buffer.
    start: usize,
    bytes: &'a mut [u8],
    /// Where each row's result ends in the whole buffer. Results of a fixed size need none.
    ends: &'a mut [O],
    used: usize,
    /// The rows without a result, as bits. It stays empty if there is none.
    nulls: Vec<u8>,
    lost: usize,
    outcome: Result<(), Stop>,
}

impl Driver<'_> {
    pub fn run(&self) -> Result<Output, Stop> {
        let outcome = self.plan_and_fill();
        self.watch.finish()?;
        outcome
    }

    fn plan_and_fill(&self) -> Result<Output, Stop> {
        let (column, threads) = (self.arguments.column, self.threads.clamp(1, MAX_THREADS));
        let rows = column.len().unwrap_or(1);
        // Costly rows are few, and smaller parts would leave lanes idle.
        let count =
            if threads == 1 || self.is_costly { threads } else { threads * PARTS_PER_THREAD };
        let parts = pieces(0..rows, rows.div_ceil(count).max(1));
        let plans = parts.map(|rows| self.plan(rows)).collect::<PyResult<Vec<_>>>()?;
        let room = plans.iter().try_fold(0_usize, |sum, plan| sum.checked_add(plan.room));
        let room = room.ok_or_else(memory::exhausted)?;
        let input = plans.iter().fold(room, |sum, plan| sum.saturating_add(plan.input));
        let threads =
            if self.is_costly { threads } else { threads.min(1 + input / BYTES_PER_THREAD) };
        if column.is_large() || i32::try_from(room).is_err() {
            self.fill::<i64>(&plans, rows, room, threads)
        } else {
            self.fill::<i32>(&plans, rows, room, threads)
        }
    }

    fn plan(&self, rows: Range<usize>) -> PyResult<Plan> {
        let mut plan = Plan { rows: rows.clone(), batches: Vec::new(), room: 0, input: 0 };
        for rows in pieces(rows, BATCH_ROWS) {
            let (room, input);
            if let Some(width) = self.arguments.column.width() {
                (room, input) =
                    (self.kernel.room(width).saturating_mul(rows.len()), rows.len() * width);
                push(&mut plan.batches, rows.len() as u16)?;
            } else {
                let cells = self.arguments.column.read(&Rows::Range(rows))?;
                let values = cells.slices()?;
                room = self.kernel.rooms(&values).into_iter().fold(0, usize::saturating_add);
                input = Field::each(&values).size(0);
                let mut rest = &values[..];
                while !rest.is_empty() {
                    let (len, size) =
                        if input <= BATCH_BYTES { (rest.len(), input) } else { first_batch(rest) };
                    self.watch.check_before(size)?;
                    push(&mut plan.batches, len as u16)?;
                    rest = &rest[len..];
                }
            }
            plan.room = plan.room.saturating_add(room);
            plan.input = plan.input.saturating_add(input);
        }
        Ok(plan)
    }

    fn fill<O: OffsetSizeTrait>(
        &self,
        plans: &[Plan],
        rows: usize,
        room: usize,
        threads: usize,
    ) -> Result<Output, Stop> {
        let ends_per_row = usize::from(!matches!(self.kind, Kind::Fixed(..)));
        // The wide items align the buffer for every Arrow type.
        let mut buffer = zeroed::<i128>(room.div_ceil(16))?;
        let mut offsets = zeroed::<O>(ends_per_row * rows + 1)?;
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut buffer);

        let rooms: Vec<_> = plans.iter().map(|plan| plan.room).collect();
        let lens: Vec<_> = plans.iter().map(|plan| ends_per_row * plan.rows.len()).collect();
        let spaces = split(bytes, &rooms).zip(split(&mut offsets[1..], &lens));
        let (mut parts, mut next) = (Vec::new(), 0);
        for (plan, (bytes, ends)) in plans.iter().zip(spaces) {
            let (start, nulls) = (next, Vec::new());
            next += bytes.len();
            parts.push(Part { plan, start, bytes, ends, used: 0, nulls, lost: 0, outcome: Ok(()) });
        }
        share(&mut parts, threads, self.watch, |part| {
            part.outcome = match self.fill_part(part) {
                Err(Stop::Error(error)) => {
                    self.watch.stop(error);
                    Ok(())
                }
                outcome => outcome,
            };
        });
        self.watch.finish()?;

        // Nulls and padding leave parts short of their room, so the gaps are closed.
        let (nulls, lost) = (nulls_of(&parts, rows)?, parts.iter().map(|part| part.lost).sum());
        let (mut moves, mut len) = (Vec::new(), 0);
        for part in parts {
            part.outcome?;
            if part.start != len {
                part.ends.iter_mut().for_each(|end| *end = *end - O::usize_as(part.start - len));
                moves.push((part.start..part.start + part.used, len));
            }
            len += part.used;
        }
        for (from, to) in moves {
            for piece in pieces(from.clone(), BATCH_BYTES) {
                bytes.copy_within(piece.clone(), to + piece.start - from.start);
                self.watch.check()?;
            }
        }
        buffer.truncate(len.div_ceil(16));
        buffer.shrink_to_fit();
        let bytes = Buffer::from_vec(buffer).slice_with_length(0, len);
        Ok(Packed { rows, offsets, bytes, nulls }.into_output(&self.kind, lost)?)
    }

    fn fill_part<O: OffsetSizeTrait>(&self, part: &mut Part<'_, O>) -> Result<(), Stop> {
        let Arguments { column, others, owners } = self.arguments;
        let mut first = part.plan.rows.start;
        for &len in &part.plan.batches {
            let range = first..first + usize::from(len);
            let rows = Rows::Range(range.clone());
            let cells = column.read(&rows)?;
            let mut other_cells: [Cells<'_>; PARAMETERS.len()] = Default::default();
            for (cells, other) in other_cells.iter_mut().zip(others) {
                if !matches!(other, Column::Same(_)) {
                    *cells = other.read(&rows)?;
                }
            }
            let values = cells.slices()?;
            let slices = other_cells.iter().map(Cells::slices).collect::<PyResult<Vec<_>>>()?;
            let fields = array::from_fn(|at| match others[at] {
                Column::Same(bytes) => Field::same(bytes),
                _ => Field::each(&slices[at]),
            });
            self.watch.check_before(fields.iter().map(|field| field.size(rows.len())).sum())?;

            let mut slots = Slots::new(&mut part.bytes[part.used..], self.kernel.rooms(&values));
            self.note_faults(&cells, &other_cells, &mut slots);
            for (outcome, &owner) in
                slots.outcomes.iter_mut().zip(owners.map_or(&[][..], |all| &all[range]))
            {
                if owner == ABSENT {
                    *outcome = Err(Fault::Null);
                }
            }
            self.kernel.run(&Batch::new(&values, fields, self.watch), &mut slots)?;

            let done = first - part.plan.rows.start;
            for (at, outcome) in slots.outcomes.iter().enumerate() {
                if let Err(fault) = *outcome {
                    self.check_fault(first + at, fault)?;
                    if part.nulls.is_empty() {
                        part.nulls = zeroed(part.plan.rows.len().div_ceil(8))?;
                    }
                    arrow_buffer::bit_util::set_bit(&mut part.nulls, done + at);
                    part.lost += usize::from(matches!(fault, Fault::Missing(_)));
                }
            }
            part.used += match self.kind {
                Kind::Fixed(..) => slots.bytes.len(),
                _ => close_gaps(&mut slots, part.start + part.used, &mut part.ends[done..]),
            };
            first += rows.len();
        }
        Ok(())
    }

    /// Fails the rows that have a null or unreadable argument.
    fn note_faults(&self, cells: &Cells<'_>, others: &[Cells<'_>], slots: &mut Slots<'_>) {
        cells.faults.iter().for_each(|&(row, fault)| slots.outcomes[row] = Err(fault));
        for (other, parameter) in others.iter().zip(PARAMETERS) {
            for &(row, fault) in &other.faults {
                if self.nulls_fail || slots.outcomes[row].is_ok() {
                    let is_null = matches!(fault, Fault::Null);
                    slots.outcomes[row] =
                        Err(if is_null { Fault::Missing(parameter.name) } else { fault });
                }
            }
        }
    }

    /// Fails unless this fault only makes its row null.
    fn check_fault(&self, row: usize, fault: Fault) -> Result<(), Stop> {
        match fault {
            Fault::Job(error) if error.kind() == ErrorKind::OutOfMemory => {
                Err(memory::exhausted().into())
            }
            Fault::Null => Ok(()),
            Fault::Missing(_) if !self.nulls_fail => Ok(()),
            _ if self.null_on_error => Ok(()),
            _ => Err(Stop::Row(self.arguments.owners.map_or(row, |owners| owners[row]), fault)),
        }
    }
}

/// How many of `values` form a batch, and their size.
fn first_batch(values: &[&[u8]]) -> (usize, usize) {
    let (mut len, mut size) = (0, 0);
    while len < values.len() && size < if len < LANES { MAX_BATCH_BYTES } else { BATCH_BYTES } {
        (len, size) = (len + 1, size + values[len].len());
    }
    (len, size)
}

/// Moves the results together, notes where each ends after `start`, and returns their size.
fn close_gaps<O: OffsetSizeTrait>(slots: &mut Slots<'_>, start: usize, ends: &mut [O]) -> usize {
    let (mut from, mut to) = (0, 0);
    for ((outcome, room), end) in slots.outcomes.iter().zip(&slots.rooms).zip(ends) {
        let len = outcome.unwrap_or(0);
        if from != to {
            slots.bytes.copy_within(from..from + len, to);
        }
        (from, to) = (from + room, to + len);
        *end = O::usize_as(start + to);
    }
    to
}

fn nulls_of<O>(parts: &[Part<'_, O>], rows: usize) -> PyResult<Option<NullBuffer>> {
    if parts.iter().all(|part| part.nulls.is_empty()) {
        return Ok(None);
    }
    let mut bits = zeroed::<u8>(rows.div_ceil(8))?;
    for Part { plan, nulls, .. } in parts.iter().filter(|part| !part.nulls.is_empty()) {
        arrow_buffer::bit_mask::set_bits(&mut bits, nulls, plan.rows.start, 0, plan.rows.len());
    }
    bits.iter_mut().for_each(|byte| *byte = !*byte);
    Ok(Some(NullBuffer::new(BooleanBuffer::new(Buffer::from_vec(bits), 0, rows))))
}

/// `range` in pieces of at most `len`.
fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}

/// Works through `items` on this thread and up to `threads - 1` others.
fn share<T: Send>(
    items: &mut [T],
    threads: usize,
    watch: &Watch<'_>,
    work: impl Fn(&mut T) + Sync,
) {
    let helpers = threads.min(items.len()).saturating_sub(1);
    if helpers == 0 {
        return items.iter_mut().for_each(work);
    }
    let queue = Mutex::new(items.iter_mut());
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    // Nothing is sent. The channel closes when the last helper ends.
    let (working, all_done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        for started in 0..helpers {
            let working = working.clone();
            // If the system has no thread or no memory for it, the others do its share.
            if memory::check_free((started + 2) * (STACK_SIZE + THREAD_HEAP)).is_ok() {
                _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || {
                    drain();
                    drop(working);
                });
            }
        }
        drop(working);
        drain();
        while all_done.recv_timeout(PERIOD) == Err(mpsc::RecvTimeoutError::Timeout) {
            _ = watch.check();
        }
    });
}
