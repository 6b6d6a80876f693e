//! Arrow arrays, imported without copying through the PyCapsule interface.

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{Array, ArrayReader, ArrayRef, OffsetSizeTrait, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType, Field};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use super::flat::{Flat, check_offsets};
use super::{Accepts, Column, List, Nesting, Parameter, Shape, Struct};
use crate::memory::{HEADROOM, bits, check_free, push, reserve};
use crate::types::arrow::Scalar;

/// `object` exports an array or a stream, or is a list, not empty, of those that export arrays.
pub fn import(parameter: Parameter, object: &Bound<'_, PyAny>) -> PyResult<Column<'static>> {
    let py = object.py();
    let (mut field, mut arrays) = (Field::new("", DataType::Null, true), Vec::new());
    let mut add = |array| check_free(HEADROOM).and_then(|()| push(&mut arrays, array));
    let array_method = intern!(py, "__arrow_c_array__");
    if let Ok(chunks) = object.cast::<PyList>() {
        for chunk in chunks {
            add(import_array(parameter, &chunk.call_method0(array_method)?, &mut field)?)?;
        }
    } else if let Some(export) = object.getattr_opt(array_method)? {
        add(import_array(parameter, &export.call0()?, &mut field)?)?;
    } else {
        let capsule = object.call_method0(intern!(py, "__arrow_c_stream__"))?;
        let stream = contents(&capsule, c"arrow_array_stream")?;
        // SAFETY: a capsule of this name holds a stream, for us to move out.
        let reader = unsafe { ArrayStreamReader::from_raw(stream) };
        let reader = reader.map_err(|error| unknown_type(parameter, &error))?;
        field = reader.field().as_ref().clone();
        for array in reader {
            add(array.map_err(unreadable)?)?;
        }
    }
    build(parameter, &field, &arrays)
}

fn import_array(
    parameter: Parameter,
    capsules: &Bound<'_, PyAny>,
    field: &mut Field,
) -> PyResult<ArrayRef> {
    let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = capsules.extract()?;
    let schema = contents::<FFI_ArrowSchema>(&schema, c"arrow_schema")?;
    let array = contents::<FFI_ArrowArray>(&array, c"arrow_array")?;
    // SAFETY: a capsule of this name holds a schema, and `capsules` keeps it alive.
    *field =
        Field::try_from(unsafe { &*schema }).map_err(|error| unknown_type(parameter, &error))?;
    // SAFETY: a capsule of this name holds an array of that schema, for us to move out. The
    // interface carries no sizes of buffers, so the package has had pyarrow check those.
    let data = unsafe {
        from_ffi_and_data_type(FFI_ArrowArray::from_raw(array), field.data_type().clone())
    };
    data.map(make_array).map_err(unreadable)
}

fn contents<T>(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<*mut T> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast().as_ptr())
}

/// The column of `arrays`, which all have the type of `field`.
fn build(parameter: Parameter, field: &Field, arrays: &[ArrayRef]) -> PyResult<Column<'static>> {
    let data_type = field.data_type();
    let (items, shape) = match data_type {
        _ if parameter.nesting == Nesting::Refused => return build_flat(parameter, field, arrays),
        DataType::List(items) => (items, Shape::Small),
        DataType::LargeList(items) => (items, Shape::Large),
        DataType::FixedSizeList(items, size) => (items, Shape::Fixed(*size)),
        DataType::Map(entries, _) => (entries, Shape::Map),
        DataType::Struct(fields) => {
            let build_field = |(at, field): (usize, &std::sync::Arc<Field>)| {
                let children: Vec<_> =
                    arrays.iter().map(|array| array.as_struct().column(at).clone()).collect();
                build(parameter, field, &children)
            };
            return Ok(Column::Struct(Struct {
                names: fields.iter().map(|field| field.name().clone()).collect(),
                fields: fields.iter().enumerate().map(build_field).collect::<PyResult<_>>()?,
                nulls: nulls_of(arrays)?,
                len: Some(arrays.iter().map(Array::len).sum()),
            }));
        }
        _ => return build_flat(parameter, field, arrays),
    };

    let (mut starts, mut children) = (vec![0], Vec::new());
    for array in arrays.iter().filter(|array| !array.is_empty()) {
        reserve(&mut starts, array.len())?;
        let child = match shape {
            Shape::Small => {
                cut(array.as_list::<i32>().offsets(), array.as_list::<i32>().values(), &mut starts)?
            }
            Shape::Large => {
                cut(array.as_list::<i64>().offsets(), array.as_list::<i64>().values(), &mut starts)?
            }
            Shape::Map => cut(array.as_map().offsets(), array.as_map().entries(), &mut starts)?,
            Shape::Fixed(size) => {
                let first = starts[starts.len() - 1];
                starts.extend((1..=array.len()).map(|rows| first + rows * size as usize));
                array.as_fixed_size_list().values().clone()
            }
        };
        push(&mut children, child)?;
    }
    let mut items = Box::new(build(parameter, items, &children)?);
    if let (Shape::Map, Column::Struct(entries)) = (shape, &mut *items) {
        // Each library has its own names for these.
        entries.names = vec!["key".into(), "value".into()];
    }
    Ok(Column::List(List { shape, starts, items, nulls: nulls_of(arrays)? }))
}

/// The part of `items` that a list array uses. Its rows are added to `starts`.
fn cut<O: OffsetSizeTrait>(
    offsets: &[O],
    items: &dyn Array,
    starts: &mut Vec<usize>,
) -> PyResult<ArrayRef> {
    check_offsets(offsets, items.len()).map_err(unreadable)?;
    let (first, skipped) = (starts[starts.len() - 1], offsets[0].as_usize());
    starts.extend(offsets[1..].iter().map(|end| first + end.as_usize() - skipped));
    Ok(items.slice(skipped, starts[starts.len() - 1] - first))
}

fn nulls_of(arrays: &[ArrayRef]) -> PyResult<Option<NullBuffer>> {
    if arrays.iter().all(|array| array.null_count() == 0) {
        return Ok(None);
    }
    let valid = arrays.iter().flat_map(|array| (0..array.len()).map(|row| array.is_valid(row)));
    Ok(Some(NullBuffer::new(bits(arrays.iter().map(Array::len).sum(), valid)?)))
}

fn build_flat(
    parameter: Parameter,
    field: &Field,
    arrays: &[ArrayRef],
) -> PyResult<Column<'static>> {
    let data_type = field.data_type();
    let values = match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    };
    let scalar = match parameter.accepts {
        Accepts::Values => Scalar::of_extension(field).or_else(|| Scalar::of(values)),
        Accepts::Bytes | Accepts::Strings => None,
    };
    let is_text = values.is_string() && parameter.accepts != Accepts::Bytes;
    if scalar.is_some() || is_text || values.is_binary() || values.is_null() {
        return Flat::new(data_type, arrays, scalar).map(Column::Flat);
    }
    Err(PyTypeError::new_err(format!("{}, not {data_type}", must_hold(parameter))))
}

fn must_hold(parameter: Parameter) -> String {
    let values = match parameter.accepts {
        Accepts::Bytes => "binary values",
        Accepts::Strings => "binary or string values",
        Accepts::Values => {
            "strings, numbers, booleans, dates or times, or lists or structs of them"
        }
    };
    format!("{} must hold {values}", parameter.name)
}

fn unknown_type(parameter: Parameter, error: &ArrowError) -> PyErr {
    PyTypeError::new_err(format!("{}: {error}", must_hold(parameter)))
}

pub fn unreadable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("cannot read the Arrow data: {error}"))
}
