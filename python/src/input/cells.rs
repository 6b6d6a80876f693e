//! Which rows to read, and what reading them gives.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use pyo3::prelude::*;

use crate::fault::Fault;
use crate::memory::{Scratch, collect, push, reserve, reserve_secret};

/// The number of a row that does not exist, and reads as null.
pub const ABSENT: usize = usize::MAX;

pub enum Rows<'a> {
    Range(Range<usize>),
    /// In any order, with repeats and [`ABSENT`] allowed.
    Picked(&'a [usize]),
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Picked(rows) => rows.len(),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.len()).map(move |at| match self {
            Self::Range(range) => range.start + at,
            Self::Picked(rows) => rows[at],
        })
    }
}

/// Some rows of one column. They are either all lent or all written.
#[derive(Default)]
pub struct Cells<'a> {
    pub(super) lent: Vec<&'a [u8]>,
    pub(super) written: Scratch,
    pub(super) written_lens: Vec<usize>,
    /// The cells that are null or have no encoding, by position. Their bytes mean nothing.
    pub faults: Vec<(usize, Fault)>,
}

impl<'a> Cells<'a> {
    pub(super) fn len(&self) -> usize {
        self.lent.len() + self.written_lens.len()
    }

    /// Adds `count` cells that lie elsewhere.
    #[inline]
    pub(super) fn lend(
        &mut self,
        count: usize,
        items: impl Iterator<Item = Option<&'a [u8]>>,
    ) -> PyResult<()> {
        reserve(&mut self.lent, count)?;
        let (first, mut outcome) = (self.lent.len(), Ok(()));
        self.lent.extend(items.enumerate().map(|(at, item)| {
            item.unwrap_or_else(|| {
                if let Err(error) = push(&mut self.faults, (first + at, Fault::Null)) {
                    outcome = Err(error);
                }
                &[]
            })
        }));
        outcome
    }

    /// Adds `count` cells of `width` bytes, for the caller to fill.
    pub(super) fn make_room(&mut self, count: usize, width: usize) -> PyResult<&mut [u8]> {
        let start = self.written.len();
        reserve(&mut self.written_lens, count)?;
        reserve_secret(&mut self.written, count * width)?;
        self.written_lens.extend(repeat_n(width, count));
        self.written.resize(start + count * width, 0);
        Ok(&mut self.written[start..])
    }

    pub fn slices(&self) -> PyResult<Cow<'_, [&[u8]]>> {
        if self.written_lens.is_empty() {
            return Ok(Cow::Borrowed(&self.lent));
        }
        let mut rest = &self.written[..];
        let cells = self.written_lens.iter().map(|&len| {
            let cell;
            (cell, rest) = rest.split_at(len);
            cell
        });
        collect(self.written_lens.len(), cells).map(Cow::Owned)
    }
}
