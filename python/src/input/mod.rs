//! The arguments of a call, as a byte string for each row.
//!
//! Strings are read where they lie. Typed values are encoded a batch at a time.

mod arrow;
mod cells;
mod flat;
mod nested;
mod objects;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

pub use cells::{ABSENT, Cells, Rows};
use flat::Flat;
pub use nested::{List, Shape, Struct};
use objects::Objects;
pub use objects::{NestedObjects, ROWS_PER_SIGNAL_CHECK, encode};

use crate::memory::collect;
use crate::types::Type;

/// What an argument may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accepts {
    /// Hex read as UTF-8 can pass for a key or a nonce, so these may not be text.
    Bytes,
    Strings,
    /// Typed values too.
    Values,
}

/// An argument's name, and what it may hold.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub accepts: Accepts,
    pub nesting: Nesting,
}

/// What a list or a struct in an argument means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    Refused,
    /// Each leaf has its own result.
    Leaves,
    /// The items form one string.
    Joined,
}

/// An argument's bytes for each row. Any thread can read them.
pub enum Column<'a> {
    Same(&'a [u8]),
    Objects(Objects<'a>),
    Flat(Flat),
    Struct(Struct<'a>),
    List(List<'a>),
    /// The given rows of another column.
    Picked(&'a Column<'a>, &'a [usize]),
    /// Each number, as a typed value.
    Integers(&'a [usize]),
}

impl<'a> Column<'a> {
    /// Takes `bytes`, a tuple of rows, a list of Arrow arrays, or an object with Arrow capsules.
    pub fn new(parameter: Parameter, object: &'a Bound<'_, PyAny>) -> PyResult<Self> {
        if let Ok(bytes) = object.cast::<PyBytes>() {
            Ok(Self::Same(bytes.as_bytes()))
        } else if let Ok(items) = object.cast::<PyTuple>() {
            Objects::new(parameter, items).map(Self::Objects)
        } else {
            arrow::import(parameter, object)
        }
    }

    /// The number of rows, or `None` if any will do.
    pub fn len(&self) -> Option<usize> {
        match self {
            Self::Same(_) => None,
            Self::Objects(objects) => Some(objects.len()),
            Self::Flat(flat) => Some(flat.len()),
            Self::Struct(parent) => parent.len,
            Self::List(list) => Some(list.starts.len() - 1),
            Self::Picked(_, rows) | Self::Integers(rows) => Some(rows.len()),
        }
    }

    /// Whether this is an Arrow type with 64-bit offsets.
    pub fn is_large(&self) -> bool {
        matches!(self, Self::Flat(flat) if flat.is_large)
    }

    /// The length of every row, if it is known without reading them.
    pub fn width(&self) -> Option<usize> {
        if let Self::Flat(flat) = self { flat.width } else { None }
    }

    pub fn pick<'p>(&'p self, rows: &'p [usize]) -> Column<'p> {
        if let Self::Same(bytes) = self { Column::Same(bytes) } else { Column::Picked(self, rows) }
    }

    pub fn read(&self, rows: &Rows<'_>) -> PyResult<Cells<'_>> {
        let mut cells = Cells::default();
        match self {
            Self::Same(bytes) => {
                cells.lend(rows.len(), std::iter::repeat_n(Some(*bytes), rows.len()))?
            }
            Self::Objects(objects) => {
                cells.lend(rows.len(), rows.iter().map(|row| objects.get(row)))?
            }
            Self::Flat(flat) => flat.read(rows, &mut cells)?,
            Self::Struct(parent) => parent.read(rows, &mut cells)?,
            Self::List(list) => list.read(rows, &mut cells)?,
            Self::Picked(column, picks) => {
                let picks = rows.iter().map(|row| picks.get(row).copied().unwrap_or(ABSENT));
                return column.read(&Rows::Picked(&collect(rows.len(), picks)?));
            }
            Self::Integers(numbers) => {
                let width = Type::Integer.width();
                for (row, cell) in
                    rows.iter().zip(cells.make_room(rows.len(), width)?.chunks_exact_mut(width))
                {
                    Type::Integer.write(numbers[row] as i128, cell);
                }
            }
        }
        Ok(cells)
    }
}
