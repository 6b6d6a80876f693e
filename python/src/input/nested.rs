//! Lists and structs. Read as a whole, a row is a sequence: each item after its 4-byte length.

use arrow_buffer::NullBuffer;
use pyo3::prelude::*;

use super::Column;
use super::cells::{ABSENT, Cells, Rows};
use crate::fault::Fault;
use crate::memory::{push, reserve, reserve_secret};

pub const TOO_LONG: &str = "an item of the associated data has 4 GiB or more";

/// The length that precedes an item.
pub fn length_of(item: &[u8]) -> Option<[u8; 4]> {
    u32::try_from(item.len()).ok().map(u32::to_be_bytes)
}

/// Writes one cell, the sequence of `items`.
#[inline]
fn write<'i>(items: impl Iterator<Item = &'i [u8]>, cells: &mut Cells<'_>) -> PyResult<()> {
    let start = cells.written.len();
    for item in items {
        let Some(length) = length_of(item) else {
            let at = cells.len();
            push(&mut cells.faults, (at, Fault::Layout(TOO_LONG)))?;
            break;
        };
        reserve_secret(&mut cells.written, length.len() + item.len())?;
        cells.written.extend_from_slice(&length);
        cells.written.extend_from_slice(item);
    }
    push(&mut cells.written_lens, cells.written.len() - start)
}

/// Whether a row exists and is not null.
pub fn is_present(nulls: &Option<NullBuffer>, row: usize) -> bool {
    row != ABSENT && nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
}

fn note_nulls(nulls: &Option<NullBuffer>, rows: &Rows<'_>, cells: &mut Cells<'_>) -> PyResult<()> {
    let mut absent = rows.iter().enumerate().filter(|&(_, row)| !is_present(nulls, row));
    absent.try_for_each(|(at, _)| push(&mut cells.faults, (at, Fault::Null)))
}

pub struct Struct<'a> {
    pub names: Vec<String>,
    pub fields: Vec<Column<'a>>,
    pub nulls: Option<NullBuffer>,
    pub len: Option<usize>,
}

impl<'a> Struct<'a> {
    /// The sequence of `parts`, which must not differ in length.
    pub fn join(parts: Vec<Column<'a>>) -> Column<'a> {
        let len = parts.iter().find_map(Column::len);
        Column::Struct(Self { names: Vec::new(), fields: parts, nulls: None, len })
    }

    pub fn is_present(&self, row: usize) -> bool {
        is_present(&self.nulls, row)
    }

    pub(super) fn read(&self, rows: &Rows<'_>, cells: &mut Cells<'_>) -> PyResult<()> {
        let fields =
            self.fields.iter().map(|field| field.read(rows)).collect::<PyResult<Vec<_>>>()?;
        let slices = fields.iter().map(Cells::slices).collect::<PyResult<Vec<_>>>()?;
        let items = slices.iter().flat_map(|field| field.iter());
        reserve_secret(&mut cells.written, items.map(|item| 4 + item.len()).sum())?;
        reserve(&mut cells.written_lens, rows.len())?;
        for at in 0..rows.len() {
            write(slices.iter().map(|field| field[at]), cells)?;
        }
        for &fault in fields.iter().flat_map(|field| &field.faults) {
            push(&mut cells.faults, fault)?;
        }
        note_nulls(&self.nulls, rows, cells)
    }
}

/// Which of Arrow's kinds of list a column is.
#[derive(Clone, Copy)]
pub enum Shape {
    Small,
    Large,
    Fixed(i32),
    /// A list of structs of a key and a value.
    Map,
}

pub struct List<'a> {
    pub shape: Shape,
    /// Where each row begins in `items`, and then their number.
    pub starts: Vec<usize>,
    pub items: Box<Column<'a>>,
    pub nulls: Option<NullBuffer>,
}

impl List<'_> {
    /// The positions of a row's items. A null row has none.
    pub fn items_of(&self, row: usize) -> std::ops::Range<usize> {
        if self.is_present(row) { self.starts[row]..self.starts[row + 1] } else { 0..0 }
    }

    pub fn is_present(&self, row: usize) -> bool {
        is_present(&self.nulls, row)
    }

    pub(super) fn read(&self, rows: &Rows<'_>, cells: &mut Cells<'_>) -> PyResult<()> {
        for (at, row) in rows.iter().enumerate() {
            let items = self.items.read(&Rows::Range(self.items_of(row)))?;
            write(items.slices()?.iter().copied(), cells)?;
            if let Some(&(_, fault)) = items.faults.last() {
                push(&mut cells.faults, (at, fault))?;
            }
        }
        note_nulls(&self.nulls, rows, cells)
    }
}
