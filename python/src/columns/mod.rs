//! Columns in, a column out. Nothing here knows an algorithm.

mod arrow;
mod batch;
mod driver;
mod input;
mod output;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub use batch::{Batch, Fault, Kernel, Slots};
use driver::{Driver, Stop};
use input::{Column, Source};
pub use output::{Kind, Output};

pyo3::import_exception!(combcrypt, RowError);

/// The columns and options of one call: `Call` in `_columns.py`.
#[derive(FromPyObject)]
pub struct Call<'py> {
    column: Bound<'py, PyAny>,
    secret: Bound<'py, PyAny>,
    mac_secret: Bound<'py, PyAny>,
    nonce: Bound<'py, PyAny>,
    aad: Bound<'py, PyAny>,
    tags: Bound<'py, PyAny>,
    threads: usize,
    null_on_error: bool,
}

impl Call<'_> {
    /// Whether the caller supplies the nonces, which are then not stored in the values.
    pub fn gives_nonces(&self) -> bool {
        !self.nonce.is_none()
    }

    /// Runs `kernel` over every row, without the GIL.
    pub fn run(&self, kernel: &dyn Kernel, kind: Kind) -> PyResult<Output> {
        // In the order of `Batch::read`.
        let arguments = [
            ("column", &self.column),
            ("key", &self.secret),
            ("mac_key", &self.mac_secret),
            ("nonce", &self.nonce),
            ("aad", &self.aad),
            ("tags", &self.tags),
        ];
        let sources = arguments.iter().map(|(name, object)| Source::new(name, object));
        let sources = sources.collect::<PyResult<Vec<_>>>()?;
        let columns = sources.iter().map(Source::borrow).collect::<PyResult<Vec<Column>>>()?;

        let rows = columns[0].len().unwrap_or(1);
        for ((name, _), column) in arguments.iter().zip(&columns) {
            if let Some(len) = column.len().filter(|&len| len != rows) {
                let text = format!("column has {rows} rows, but {name} has {len}");
                return Err(PyValueError::new_err(text));
            }
        }

        let (threads, null_on_error) = (self.threads, self.null_on_error);
        let driver = Driver { kernel, columns: &columns, rows, threads, null_on_error };
        match self.column.py().detach(|| driver.run(kind)) {
            Ok(array) => Ok(Output(array)),
            Err(Stop::Row(row, fault)) => Err(RowError::new_err((row, fault.to_string()))),
            Err(Stop::System(error)) => Err(error.into()),
        }
    }
}
