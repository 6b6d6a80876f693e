//! Rows that are Python's objects.
//!
//! `bytes` and `str` cannot change, so they are read in place without the GIL. Everything else
//! is copied or encoded first.

use pyo3::exceptions::{PyTypeError, PyUnicodeEncodeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyList, PyMemoryView, PyString, PyTuple};

use super::nested::{TOO_LONG, length_of};
use super::{Accepts, Nesting, Parameter};
use crate::memory::{Scratch, append, reserve};
use crate::types::python::{self, Encoded, new_bytes};

pyo3::import_exception!(combcrypt._errors, NestedObjects);

/// How many rows are converted between two looks for Ctrl-C.
pub const ROWS_PER_SIGNAL_CHECK: usize = 8192;
const MAX_DEPTH: usize = 64;

enum Item<'a> {
    Null,
    Lent(&'a [u8]),
    /// A range of [`Objects::written`].
    Written(usize, usize),
}

pub struct Objects<'a> {
    items: Vec<Item<'a>>,
    written: Scratch,
}

impl<'a> Objects<'a> {
    /// `rows` is a snapshot of a list, which other threads may change while the GIL is released.
    pub fn new(parameter: Parameter, rows: &'a Bound<'_, PyTuple>) -> PyResult<Self> {
        let (mut items, mut written) = (Vec::new(), Scratch::default());
        reserve(&mut items, rows.len())?;
        for (row, object) in rows.iter_borrowed().enumerate() {
            if row % ROWS_PER_SIGNAL_CHECK == 0 {
                rows.py().check_signals()?;
            }
            let reader = Reader { parameter, row: Some(row) };
            // Under the stable ABI, only the test for an exact type is not a call.
            items.push(if object.is_exact_instance_of::<PyBytes>() {
                Item::Lent(object.extract()?)
            } else if object.is_none() {
                Item::Null
            } else if object.is_exact_instance_of::<PyString>()
                && parameter.accepts != Accepts::Bytes
            {
                Item::Lent(reader.text(object)?)
            } else {
                let start = written.len();
                match reader.write(&object, &mut written, 0)? {
                    true => Item::Written(start, written.len()),
                    false => Item::Null,
                }
            });
        }
        Ok(Self { items, written })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        match *self.items.get(row)? {
            Item::Null => None,
            Item::Lent(bytes) => Some(bytes),
            Item::Written(start, end) => Some(&self.written[start..end]),
        }
    }
}

/// The bytes of one value that stands for all rows, or `None` if it is a null.
#[pyfunction]
pub fn encode<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let parameter =
        Parameter { name: "the value", accepts: Accepts::Values, nesting: Nesting::Refused };
    let mut bytes = Scratch::default();
    let is_present = Reader { parameter, row: None }.write(value, &mut bytes, 0)?;
    is_present.then(|| new_bytes(value.py(), &bytes)).transpose()
}

/// Knows what one row may hold, and how to name it in an error.
struct Reader {
    parameter: Parameter,
    row: Option<usize>,
}

impl Reader {
    fn subject(&self) -> String {
        let name = self.parameter.name;
        self.row.map_or_else(|| name.into(), |row| format!("row {row} of {name}"))
    }

    fn refuse(&self, predicate: &str) -> PyErr {
        PyValueError::new_err(format!("{} {predicate}", self.subject()))
    }

    #[inline]
    fn text<'a>(&self, text: Borrowed<'a, '_, PyAny>) -> PyResult<&'a [u8]> {
        text.extract::<&str>().map(str::as_bytes).map_err(|error: PyErr| {
            // Python's own error would carry the text.
            let is_surrogate = error.is_instance_of::<PyUnicodeEncodeError>(text.py());
            if is_surrogate { self.refuse("has a lone surrogate") } else { error }
        })
    }

    /// Appends the bytes of `object`, and returns false if it is or holds a null.
    fn write(&self, object: &Bound<'_, PyAny>, out: &mut Vec<u8>, depth: usize) -> PyResult<bool> {
        let (py, Parameter { accepts, nesting, .. }) = (object.py(), self.parameter);
        if depth > MAX_DEPTH {
            return Err(self.refuse("is nested more than 64 deep"));
        } else if object.is_none() {
            return Ok(false);
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            return append(out, bytes.as_bytes()).map(|()| true);
        } else if object.is_instance_of::<PyByteArray>() || object.is_instance_of::<PyMemoryView>()
        {
            let copy = PyByteArray::from(object)?;
            // SAFETY: nothing else knows of the copy, so nothing can resize it.
            let bytes = unsafe { copy.as_bytes_mut() };
            let appended = append(out, bytes);
            bytes.fill(0);
            return appended.map(|()| true);
        } else if object.is_instance_of::<PyString>() && accepts != Accepts::Bytes {
            return append(out, self.text(object.as_borrowed())?).map(|()| true);
        }

        let is_list = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
        match (nesting, object.cast::<PyDict>()) {
            (Nesting::Leaves, dict) if is_list || dict.is_ok() => {
                return Err(NestedObjects::new_err(()));
            }
            (Nesting::Joined, Ok(dict)) => return self.write_sequence(&dict.values(), out, depth),
            (Nesting::Joined, _) if is_list => return self.write_sequence(object, out, depth),
            _ => {}
        }
        if accepts == Accepts::Values {
            match python::encode(object, out)? {
                Encoded::Written => return Ok(true),
                Encoded::Refused(predicate) => return Err(self.refuse(predicate)),
                Encoded::Unknown => {}
            }
        }

        static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let plain = PLAIN.import(py, "combcrypt._objects", "plain")?.call1((object,))?;
        if !plain.is(object) {
            return self.write(&plain, out, depth + 1);
        }
        let allowed = match accepts {
            Accepts::Bytes => "bytes",
            Accepts::Strings => "bytes, str",
            Accepts::Values => "bytes, str, a number, a date or time, a UUID",
        };
        let given = object.get_type().fully_qualified_name()?;
        Err(PyTypeError::new_err(format!(
            "{} must be {allowed} or None, not {given}",
            self.subject()
        )))
    }

    fn write_sequence(
        &self,
        items: &Bound<'_, PyAny>,
        out: &mut Vec<u8>,
        depth: usize,
    ) -> PyResult<bool> {
        for item in items.try_iter()? {
            let start = out.len();
            append(out, &[0; 4])?;
            if !self.write(&item?, out, depth + 1)? {
                return Ok(false);
            }
            let (length, item) = out[start..].split_at_mut(4);
            length
                .copy_from_slice(&length_of(item).ok_or_else(|| PyValueError::new_err(TOO_LONG))?);
        }
        Ok(true)
    }
}
