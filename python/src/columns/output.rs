//! The result of a call: its Arrow type, and the ways back to Python.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::to_ffi;
use arrow_array::types::Int64Type;
use arrow_array::{
    ArrayRef, BooleanArray, GenericBinaryArray, GenericStringArray, OffsetSizeTrait, make_array,
};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyString};

use crate::input::ROWS_PER_SIGNAL_CHECK;
use crate::memory::bits;
use crate::types::python::{Class, integer, new_bytes};

/// What a kernel's results mean.
#[derive(Clone)]
pub enum Kind {
    Bytes,
    /// Each result is UTF-8.
    Text,
    /// Each slot holds a value of this type in this many bytes. A boolean is 0 or 1.
    Fixed(DataType, usize),
    /// Each result is an encoded value that this class can hold.
    Objects(Class),
}

/// Results that lie one after the other.
pub struct Packed<O> {
    pub rows: usize,
    /// Unless the results have a fixed size: one more than there are rows, never falling, from 0
    /// to the length of `bytes`.
    pub offsets: Vec<O>,
    pub bytes: Buffer,
    pub nulls: Option<NullBuffer>,
}

impl<O: OffsetSizeTrait> Packed<O> {
    pub fn into_output(self, kind: &Kind, lost: usize) -> PyResult<Output> {
        let Self { rows, offsets, bytes, nulls } = self;
        // SAFETY: the offsets start at 0 and never fall.
        let offsets = unsafe { OffsetBuffer::new_unchecked(offsets.into()) };
        let array: ArrayRef = match kind {
            Kind::Bytes | Kind::Objects(_) => {
                Arc::new(GenericBinaryArray::new(offsets, bytes, nulls))
            }
            Kind::Text => {
                // SAFETY: the offsets lie within the bytes, and each result is UTF-8.
                Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, bytes, nulls) })
            }
            Kind::Fixed(DataType::Boolean, _) => {
                Arc::new(BooleanArray::new(bits(rows, bytes.iter().map(|&byte| byte != 0))?, nulls))
            }
            Kind::Fixed(data_type, size) => {
                debug_assert_eq!(bytes.len(), rows * size);
                let data = ArrayData::builder(data_type.clone()).len(rows).add_buffer(bytes);
                make_array(data.nulls(nulls).build().map_err(unwritable)?)
            }
        };
        let class = if let Kind::Objects(class) = kind { Some(*class) } else { None };
        Ok(Output { array, class, lost })
    }
}

pub fn unwritable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("cannot build the result: {error}"))
}

/// A finished column, which `_adapters.py` turns into the caller's kind.
#[pyclass(frozen, module = "combcrypt._native")]
pub struct Output {
    pub(super) array: ArrayRef,
    pub(super) class: Option<Class>,
    /// How many values became null because another argument was.
    #[pyo3(get)]
    pub(super) lost: usize,
}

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
        let (array, schema) = to_ffi(&self.array.to_data()).map_err(unwritable)?;
        let schema = PyCapsule::new_with_value(py, schema, c"arrow_schema")?;
        Ok((schema, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }

    /// The type in which pandas should keep [`to_list`](Self::to_list). As objects, verdicts would
    /// negate to -1 and -2, which are both true.
    #[getter]
    fn pandas_type(&self) -> &'static str {
        match self.array.data_type() {
            DataType::Boolean => "boolean",
            DataType::Int64 => "Int64",
            _ => "object",
        }
    }

    /// For a call with `as_objects`.
    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let bytes = |bytes| {
            self.class.map_or_else(|| new_bytes(py, bytes), |class| class.decode(py, bytes))
        };
        let text = |text: &str| PyString::from_bytes(py, text.as_bytes()).map(Bound::into_any);
        let array = &self.array;
        match array.data_type() {
            DataType::Binary => list_of(py, array.as_binary::<i32>().iter(), bytes),
            DataType::LargeBinary => list_of(py, array.as_binary::<i64>().iter(), bytes),
            DataType::FixedSizeBinary(_) => list_of(py, array.as_fixed_size_binary().iter(), bytes),
            DataType::Utf8 => list_of(py, array.as_string::<i32>().iter(), text),
            DataType::LargeUtf8 => list_of(py, array.as_string::<i64>().iter(), text),
            DataType::Boolean => {
                list_of(py, array.as_boolean().iter(), |bit| bit.into_bound_py_any(py))
            }
            DataType::Int64 => {
                list_of(py, array.as_primitive::<Int64Type>().iter(), |n| integer(py, n))
            }
            other => Err(PyValueError::new_err(format!("a column of {other} has no list"))),
        }
    }
}

/// Unlike `PyList::new`, this reports a lack of memory and heeds Ctrl-C.
fn list_of<'py, T>(
    py: Python<'py>,
    items: impl ExactSizeIterator<Item = Option<T>>,
    convert: impl Fn(T) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    let list = py.get_type::<PyList>().call0()?.cast_into::<PyList>()?;
    list.append(py.None())?;
    let list = list.as_sequence().repeat(items.len())?.cast_into::<PyList>()?;
    for (row, item) in items.enumerate() {
        if row % ROWS_PER_SIGNAL_CHECK == 0 {
            py.check_signals()?;
        }
        if let Some(item) = item {
            list.set_item(row, convert(item)?)?;
        }
    }
    Ok(list)
}
