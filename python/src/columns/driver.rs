//! Runs a kernel over whole columns.
//!
//! A first pass adds up the room that the results need, so that they are written once,
//! straight into the buffer that the caller receives. Threads fill disjoint parts of it.

use std::ops::Range;
use std::sync::Mutex;
use std::{io, thread};

use arrow_array::{ArrayRef, OffsetSizeTrait};
use arrow_buffer::NullBufferBuilder;

use super::batch::{Batch, Fault, Kernel, Slots, split};
use super::input::Column;
use super::output::{Kind, Packed, zeroed};

/// The most jobs that the library sorts at once.
const BATCH_ROWS: usize = 256;
const MAX_THREADS: usize = 256;
/// Several parts per thread even out rows of unequal length.
const PARTS_PER_THREAD: usize = 4;
/// Starting a thread costs about as much as processing this many bytes.
const BYTES_PER_THREAD: usize = 128 << 10;

/// Why a call has no result.
pub enum Stop {
    Row(usize, Fault),
    System(io::Error),
}

pub struct Driver<'a> {
    pub kernel: &'a dyn Kernel,
    /// In the order of [`Batch::read`].
    pub columns: &'a [Column<'a>],
    pub rows: usize,
    pub threads: usize,
    pub null_on_error: bool,
}

/// Rows that one thread processes in one go.
struct Part<'a, O> {
    rows: Range<usize>,
    /// Where `bytes` begins in the whole buffer.
    start: usize,
    bytes: &'a mut [u8],
    /// Where each row's result ends in the whole buffer.
    ends: &'a mut [O],
    used: usize,
    nulls: NullBufferBuilder,
    outcome: Result<(), Stop>,
}

impl Driver<'_> {
    pub fn run(&self, kind: Kind) -> Result<ArrayRef, Stop> {
        let threads = self.threads.clamp(1, MAX_THREADS);
        let count = if threads == 1 { 1 } else { threads * PARTS_PER_THREAD };
        let parts: Vec<_> = pieces(0..self.rows, self.rows.div_ceil(count).max(1)).collect();
        let (rooms, inputs): (Vec<_>, Vec<_>) = parts.iter().map(|rows| self.measure(rows)).unzip();
        let room = rooms.iter().sum::<usize>();
        let threads = threads.min(1 + (room + inputs.iter().sum::<usize>()) / BYTES_PER_THREAD);
        Ok(if self.columns[0].is_large() || i32::try_from(room).is_err() {
            self.fill::<i64>(&parts, &rooms, threads)?.into_array(kind)
        } else {
            self.fill::<i32>(&parts, &rooms, threads)?.into_array(kind)
        })
    }

    /// The room that the rows' results need, and the size of their values.
    fn measure(&self, rows: &Range<usize>) -> (usize, usize) {
        let (mut values, mut room, mut input) = (Vec::new(), 0, 0);
        for rows in pieces(rows.clone(), BATCH_ROWS) {
            self.columns[0].read(rows, &mut values, &mut Vec::new());
            room += self.kernel.rooms(&values).iter().sum::<usize>();
            input += values.iter().map(|value| value.len()).sum::<usize>();
        }
        (room, input)
    }

    fn fill<O: OffsetSizeTrait>(
        &self,
        ranges: &[Range<usize>],
        rooms: &[usize],
        threads: usize,
    ) -> Result<Packed<O>, Stop> {
        let mut bytes = zeroed::<u8>(rooms.iter().sum()).map_err(Stop::System)?;
        let mut offsets = zeroed::<O>(self.rows + 1).map_err(Stop::System)?;

        let lens: Vec<_> = ranges.iter().map(Range::len).collect();
        let spaces = split(&mut bytes, rooms).zip(split(&mut offsets[1..], &lens));
        let (mut parts, mut next) = (Vec::new(), 0);
        for (rows, (bytes, ends)) in ranges.iter().cloned().zip(spaces) {
            let (start, nulls) = (next, NullBufferBuilder::new(rows.len()));
            next += bytes.len();
            parts.push(Part { rows, start, bytes, ends, used: 0, nulls, outcome: Ok(()) });
        }
        share(&mut parts, threads, |part| part.outcome = self.fill_part(part));

        // Nulls and padding leave parts short of their room, so the gaps are closed.
        let (mut moves, mut len, mut nulls) = (Vec::new(), 0, NullBufferBuilder::new(self.rows));
        for mut part in parts {
            part.outcome?;
            match part.nulls.finish() {
                Some(buffer) => nulls.append_buffer(&buffer),
                None => nulls.append_n_non_nulls(part.rows.len()),
            }
            if part.start != len {
                part.ends.iter_mut().for_each(|end| *end = *end - O::usize_as(part.start - len));
                moves.push((part.start..part.start + part.used, len));
            }
            len += part.used;
        }
        moves.into_iter().for_each(|(from, to)| bytes.copy_within(from, to));
        bytes.truncate(len);
        bytes.shrink_to_fit();
        Ok(Packed { offsets, bytes, nulls: nulls.finish() })
    }

    fn fill_part<O: OffsetSizeTrait>(&self, part: &mut Part<'_, O>) -> Result<(), Stop> {
        let mut batch = Batch::default();
        for (rows, ends) in
            pieces(part.rows.clone(), BATCH_ROWS).zip(part.ends.chunks_mut(BATCH_ROWS))
        {
            batch.read(self.columns, rows.clone());
            let rooms = self.kernel.rooms(&batch.values);
            let mut slots = Slots::new(&mut part.bytes[part.used..], rooms);
            batch.nulls.iter().for_each(|&row| slots.outcomes[row] = Err(Fault::Null));
            self.kernel.run(&batch, &mut slots).map_err(Stop::System)?;

            let (mut from, mut to, mut noted) = (0, 0, 0);
            let results = slots.outcomes.iter().zip(&slots.rooms).zip(ends);
            for (row, ((outcome, room), end)) in results.enumerate() {
                match *outcome {
                    Ok(len) if from == to => to += len,
                    Ok(len) => {
                        slots.bytes.copy_within(from..from + len, to);
                        to += len;
                    }
                    Err(fault) if self.null_on_error || matches!(fault, Fault::Null) => {
                        part.nulls.append_n_non_nulls(row - noted);
                        part.nulls.append_null();
                        noted = row + 1;
                    }
                    Err(fault) => return Err(Stop::Row(rows.start + row, fault)),
                }
                from += room;
                *end = O::usize_as(part.start + part.used + to);
            }
            part.nulls.append_n_non_nulls(rows.len() - noted);
            part.used += to;
        }
        Ok(())
    }
}

/// `rows` in ranges of at most `len`.
fn pieces(rows: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(len).map(move |start| start..rows.end.min(start + len))
}

/// Works through `items` on this thread and up to `threads - 1` others.
fn share<T: Send>(items: &mut [T], threads: usize, work: impl Fn(&mut T) + Sync) {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.iter_mut());
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system refuses a thread, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
}
