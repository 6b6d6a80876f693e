//! Arrow arrays of strings or typed values, perhaps behind a dictionary.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, BinaryArray, BinaryViewArray, FixedSizeBinaryArray,
    GenericBinaryArray, LargeBinaryArray, OffsetSizeTrait, downcast_integer_array, make_array,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};
use pyo3::prelude::*;

use super::arrow::unreadable;
use super::cells::{ABSENT, Cells, Rows};
use crate::fault::Fault;
use crate::memory::{Scratch, collect, push, reserve, zeroed};
use crate::types::arrow::Scalar;

/// The layouts of values. Text has the same ones as bytes.
enum Values {
    Small(BinaryArray),
    Large(LargeBinaryArray),
    View(BinaryViewArray),
    Fixed(FixedSizeBinaryArray),
    Typed(Typed),
    Null,
}

impl Values {
    /// Importing checks no offset, and a damaged file can hold any. Text is checked as bytes,
    /// since nothing here needs it to be UTF-8.
    fn new(array: &dyn Array, scalar: Option<Scalar>) -> Result<Self, ArrowError> {
        if let Some(scalar) = scalar {
            return Ok(Self::Typed(Typed::new(array, scalar)));
        }
        let view = |array: BinaryViewArray| array.to_data().validate_values().map(|()| array);
        Ok(match array.data_type() {
            DataType::Binary => Self::Small(checked(array.as_binary().clone())?),
            DataType::Utf8 => Self::Small(checked(array.as_string().clone().into())?),
            DataType::LargeBinary => Self::Large(checked(array.as_binary().clone())?),
            DataType::LargeUtf8 => Self::Large(checked(array.as_string().clone().into())?),
            DataType::BinaryView => Self::View(view(array.as_binary_view().clone())?),
            DataType::Utf8View => {
                Self::View(view(array.as_string_view().clone().to_binary_view())?)
            }
            DataType::FixedSizeBinary(_) => Self::Fixed(array.as_fixed_size_binary().clone()),
            _ => Self::Null,
        })
    }

    fn read<'a>(&'a self, rows: &Rows<'_>, cells: &mut Cells<'a>) -> PyResult<()> {
        match self {
            Self::Small(array) => lend_packed(array, rows, cells),
            Self::Large(array) => lend_packed(array, rows, cells),
            Self::View(array) => lend(array, rows, cells),
            Self::Fixed(array) => lend(array, rows, cells),
            Self::Typed(typed) => typed.read(rows, cells),
            Self::Null => cells.lend(rows.len(), rows.iter().map(|_| None)),
        }
    }
}

fn checked<O: OffsetSizeTrait>(
    array: GenericBinaryArray<O>,
) -> Result<GenericBinaryArray<O>, ArrowError> {
    check_offsets(array.value_offsets(), array.value_data().len()).map(|()| array)
}

/// Fails unless `offsets` rise from 0 or more to at most `len`.
pub fn check_offsets<O: OffsetSizeTrait>(offsets: &[O], len: usize) -> Result<(), ArrowError> {
    // No early exit, so that the loop is vectorised.
    let rising = offsets.iter().zip(&offsets[1..]).fold(true, |all, (a, b)| all & (a <= b));
    let inside = |offset: &O| offset.to_usize().is_some_and(|offset| offset <= len);
    let holds = rising && offsets.first().is_some_and(inside) && offsets.last().is_some_and(inside);
    holds.then_some(()).ok_or_else(|| invalid("an offset lies outside its values"))
}

fn invalid(text: &str) -> ArrowError {
    ArrowError::InvalidArgumentError(text.into())
}

#[inline(always)]
fn get<A: ArrayAccessor>(array: A, index: usize) -> Option<A::Item> {
    (index != ABSENT && array.is_valid(index)).then(|| array.value(index))
}

fn lend<'a, A>(array: A, rows: &Rows<'_>, cells: &mut Cells<'a>) -> PyResult<()>
where
    A: ArrayAccessor<Item = &'a [u8]> + Copy,
{
    cells.lend(rows.len(), rows.iter().map(|row| get(array, row)))
}

/// As [`lend`], with a shorter way for consecutive rows without nulls.
fn lend_packed<'a, O: OffsetSizeTrait>(
    array: &'a GenericBinaryArray<O>,
    rows: &Rows<'_>,
    cells: &mut Cells<'a>,
) -> PyResult<()> {
    let (Rows::Range(range), 0) = (rows, array.null_count()) else {
        return lend(array, rows, cells);
    };
    let (offsets, bytes) = (&array.value_offsets()[range.start..=range.end], array.value_data());
    reserve(&mut cells.lent, range.len())?;
    cells
        .lent
        .extend(offsets.windows(2).map(|ends| &bytes[ends[0].as_usize()..ends[1].as_usize()]));
    Ok(())
}

/// An array of typed values.
struct Typed {
    scalar: Scalar,
    stored: Stored,
    nulls: Option<NullBuffer>,
}

enum Stored {
    Bytes(Buffer),
    Bits(BooleanBuffer),
}

impl Typed {
    fn new(array: &dyn Array, scalar: Scalar) -> Self {
        let stored = match array.as_boolean_opt() {
            Some(booleans) => Stored::Bits(booleans.values().clone()),
            None => {
                let data = array.to_data();
                Stored::Bytes(data.buffers()[0].slice(data.offset() * scalar.size))
            }
        };
        Self {
            scalar,
            stored,
            nulls: array.nulls().filter(|nulls| nulls.null_count() > 0).cloned(),
        }
    }

    fn read(&self, rows: &Rows<'_>, cells: &mut Cells<'_>) -> PyResult<()> {
        let (size, first, mut gathered) = (self.scalar.size, cells.len(), Scratch::default());
        let stored = match (&self.stored, rows) {
            (Stored::Bytes(bytes), Rows::Range(range)) => {
                &bytes[range.start * size..range.end * size]
            }
            _ => {
                *gathered = zeroed(rows.len() * size)?;
                let places = rows.iter().zip(gathered.chunks_exact_mut(size));
                for (row, place) in places.filter(|&(row, _)| row != ABSENT) {
                    match &self.stored {
                        Stored::Bytes(bytes) => place.copy_from_slice(&bytes[row * size..][..size]),
                        Stored::Bits(bits) => place[0] = bits.value(row).into(),
                    }
                }
                &gathered
            }
        };
        let mut faults = Vec::new();
        reserve(&mut faults, rows.len())?;
        let encoded = cells.make_room(rows.len(), self.scalar.kind.width())?;
        self.scalar.encode(stored, encoded, |at, fault| faults.push((at, fault)));

        // What lies under a null is arbitrary, so it cannot be at fault.
        let mut faults = faults.into_iter().peekable();
        if faults.peek().is_some() || self.nulls.is_some() || matches!(rows, Rows::Picked(_)) {
            for (at, row) in rows.iter().enumerate() {
                let fault = faults.next_if(|fault| fault.0 == at).map(|(_, fault)| fault);
                let is_null =
                    row == ABSENT || self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
                if let Some(fault) = is_null.then_some(Fault::Null).or(fault) {
                    push(&mut cells.faults, (first + at, fault))?;
                }
            }
        }
        Ok(())
    }
}

struct Chunk {
    /// The rows of the whole column that this chunk holds.
    rows: Range<usize>,
    values: Values,
    /// For a dictionary, each row's position in `values`.
    indices: Option<ArrayRef>,
}

impl Chunk {
    fn new(first: usize, array: &dyn Array, scalar: Option<Scalar>) -> Result<Self, ArrowError> {
        let rows = first..first + array.len();
        let Some(dictionary) = array.as_any_dictionary_opt() else {
            return Ok(Self { rows, values: Values::new(array, scalar)?, indices: None });
        };
        let (indices, count) = (dictionary.keys(), dictionary.values().len());
        let in_range = downcast_integer_array!(
            indices => indices.iter().flatten().all(|index| index.as_usize() < count),
            _ => false
        );
        if !in_range {
            return Err(invalid("an index lies outside its dictionary"));
        }
        let values = Values::new(dictionary.values(), scalar)?;
        Ok(Self { rows, values, indices: Some(make_array(dictionary.keys().to_data())) })
    }

    fn read<'a>(&'a self, rows: &Rows<'_>, cells: &mut Cells<'a>) -> PyResult<()> {
        let Some(indices) = self.indices.as_deref() else { return self.values.read(rows, cells) };
        let picks = downcast_integer_array!(
            indices => {
                let look_up = |row| get(indices, row).map_or(ABSENT, ArrowNativeType::as_usize);
                collect(rows.len(), rows.iter().map(look_up))?
            }
            _ => unreachable!("a dictionary's indices are integers")
        );
        self.values.read(&Rows::Picked(&picks), cells)
    }
}

/// A column of Arrow arrays that are not nested.
pub struct Flat {
    chunks: Vec<Chunk>,
    pub is_large: bool,
    /// The length of each value, if they are typed.
    pub width: Option<usize>,
}

impl Flat {
    pub fn new(
        data_type: &DataType,
        arrays: &[ArrayRef],
        scalar: Option<Scalar>,
    ) -> PyResult<Self> {
        let is_large = matches!(data_type, DataType::LargeBinary | DataType::LargeUtf8);
        let mut flat = Self { chunks: Vec::new(), is_large, width: scalar.map(|s| s.kind.width()) };
        for array in arrays.iter().filter(|array| !array.is_empty()) {
            let chunk = Chunk::new(flat.len(), array, scalar).map_err(unreadable)?;
            push(&mut flat.chunks, chunk)?;
        }
        Ok(flat)
    }

    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |chunk| chunk.rows.end)
    }

    pub(super) fn read<'a>(&'a self, rows: &Rows<'_>, cells: &mut Cells<'a>) -> PyResult<()> {
        let from = |row| &self.chunks[self.chunks.partition_point(|chunk| chunk.rows.end <= row)..];
        match *rows {
            Rows::Range(ref range) => {
                for chunk in
                    from(range.start).iter().take_while(|chunk| chunk.rows.start < range.end)
                {
                    let Range { start, end } = chunk.rows;
                    let within = range.start.max(start) - start..range.end.min(end) - start;
                    chunk.read(&Rows::Range(within), cells)?;
                }
            }
            Rows::Picked(mut picks) => {
                while let Some(&row) = picks.first() {
                    let Some(chunk) = from(row).first().or(self.chunks.first()) else {
                        return Values::Null.read(&Rows::Picked(picks), cells);
                    };
                    let is_here = |row: &&usize| **row == ABSENT || chunk.rows.contains(row);
                    let run = picks.split_off(..picks.iter().take_while(is_here).count());
                    let run = run.unwrap_or_default();
                    let within = |&row| if row == ABSENT { row } else { row - chunk.rows.start };
                    chunk
                        .read(&Rows::Picked(&collect(run.len(), run.iter().map(within))?), cells)?;
                }
            }
        }
        Ok(())
    }
}
