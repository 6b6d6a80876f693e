//! The result of a call: its memory, its Arrow type, and the ways back to Python.

use std::alloc::{Layout, alloc_zeroed};
use std::io;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::to_ffi;
use arrow_array::{
    ArrayRef, BooleanArray, GenericBinaryArray, GenericStringArray, OffsetSizeTrait,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

/// What a kernel's results mean.
#[derive(Clone, Copy)]
pub enum Kind {
    Bytes,
    /// The kernel writes only ASCII.
    Ascii,
    /// A result is true unless it is empty.
    Verdict,
}

/// Results that lie one after the other.
pub struct Packed<O> {
    /// One more than there are rows, never falling, from 0 to the length of `bytes`.
    pub offsets: Vec<O>,
    pub bytes: Vec<u8>,
    pub nulls: Option<NullBuffer>,
}

impl<O: OffsetSizeTrait> Packed<O> {
    pub fn into_array(self, kind: Kind) -> ArrayRef {
        let Self { offsets, bytes, nulls } = self;
        let offsets = OffsetBuffer::new(offsets.into());
        match kind {
            Kind::Bytes => Arc::new(GenericBinaryArray::new(offsets, bytes.into(), nulls)),
            Kind::Ascii => {
                // SAFETY: the offsets lie within the bytes, and ASCII is UTF-8 wherever it is cut.
                Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, bytes.into(), nulls) })
            }
            Kind::Verdict => {
                let holds = |row: usize| offsets[row] != offsets[row + 1];
                let verdicts = BooleanBuffer::collect_bool(offsets.len() - 1, holds);
                Arc::new(BooleanArray::new(verdicts, nulls))
            }
        }
    }
}

/// Zeros in pages that are not touched yet. Lack of memory is an error, not an abort.
pub fn zeroed<T: ArrowNativeType>(len: usize) -> io::Result<Vec<T>> {
    let layout = Layout::array::<T>(len).map_err(|_| io::ErrorKind::OutOfMemory)?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the size is not zero.
    let start = unsafe { alloc_zeroed(layout) };
    if start.is_null() {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    #[cfg(target_os = "linux")]
    prefer_huge_pages(start, layout.size());
    // SAFETY: the global allocator gave this for `len` numbers, and zero bits are a number.
    Ok(unsafe { Vec::from_raw_parts(start.cast(), len, len) })
}

/// For short rows, faulting in small pages takes about as long as the cryptography.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(start: *mut u8, size: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skip = start.align_offset(HUGE_PAGE);
    let len = size.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies within the allocation, and this advice changes no byte.
        unsafe { libc::madvise(start.add(skip).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

/// A finished column, which `_columns.py` turns into the caller's kind.
#[pyclass(frozen, module = "combcrypt._native")]
pub struct Output(pub ArrayRef);

#[pymethods]
impl Output {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // The interface lets a producer ignore the request.
        drop(requested_schema);
        let exported = to_ffi(&self.0.to_data());
        let (array, schema) = exported.map_err(|error| PyValueError::new_err(error.to_string()))?;
        let schema = PyCapsule::new_with_value(py, schema, c"arrow_schema")?;
        Ok((schema, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        match self.0.data_type() {
            DataType::Binary => PyList::new(py, self.0.as_binary::<i32>()),
            DataType::LargeBinary => PyList::new(py, self.0.as_binary::<i64>()),
            DataType::Utf8 => PyList::new(py, self.0.as_string::<i32>()),
            DataType::LargeUtf8 => PyList::new(py, self.0.as_string::<i64>()),
            _ => PyList::new(py, self.0.as_boolean()),
        }
    }
}
