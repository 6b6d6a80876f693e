//! Columns in, a column out. Nothing here knows an algorithm.

mod batch;
mod driver;
mod dtype;
mod leaves;
mod output;
mod text;
mod watch;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

pub use batch::{Batch, Field, Kernel, Slots};
use driver::{Arguments, Driver, Stop};
use dtype::Target;
use leaves::Leaves;
use output::Kind;
pub use output::Output;
pub use text::Encoding;
use text::{Decoded, Encoded};
pub use watch::Cancel;
use watch::Watch;

use crate::fault::Fault;
use crate::input::{Accepts, Column, Nesting, Parameter, Struct};
use crate::memory::{HEADROOM, check_free};

pyo3::import_exception!(combcrypt, RowError);

/// The arguments beside the column, in the order of [`Batch::new`].
const PARAMETERS: [Parameter; 9] = [
    Parameter { name: "aad", accepts: Accepts::Values, nesting: Nesting::Joined },
    Parameter { name: "tags", accepts: Accepts::Bytes, nesting: Nesting::Leaves },
    Parameter { name: "key", accepts: Accepts::Bytes, nesting: Nesting::Refused },
    Parameter { name: "mac_key", accepts: Accepts::Bytes, nesting: Nesting::Refused },
    Parameter { name: "nonce", accepts: Accepts::Bytes, nesting: Nesting::Refused },
    Parameter { name: "suffix", accepts: Accepts::Bytes, nesting: Nesting::Refused },
    Parameter { name: "salt", accepts: Accepts::Values, nesting: Nesting::Refused },
    Parameter { name: "info", accepts: Accepts::Values, nesting: Nesting::Joined },
    Parameter { name: "iterations", accepts: Accepts::Values, nesting: Nesting::Refused },
];
const AAD: usize = 0;
const TAGS: usize = 1;

pub fn parameter(name: &str) -> Option<Parameter> {
    PARAMETERS.into_iter().find(|parameter| parameter.name == name)
}

/// What a kernel takes and gives. That decides where `encoding` and `dtype` apply.
#[derive(Clone, Copy)]
pub enum Role {
    /// Any values to ciphertexts, tags or digests.
    Seal,
    /// Ciphertexts to values.
    Open,
    /// Ciphertexts to ciphertexts.
    Reseal,
    /// Values and tags to one byte each, which is 0 or 1.
    Verify,
    /// Ciphertexts or tags to 64-bit integers.
    Inspect,
    /// The rows of this argument to derived keys.
    Derive(Parameter),
}

/// The columns and options of one call: `Call` in `_columns.py`.
#[derive(FromPyObject)]
pub struct Call<'py> {
    column: Bound<'py, PyAny>,
    arguments: Bound<'py, PyDict>,
    binding: Option<Vec<Bound<'py, PyAny>>>,
    leaves: Option<(usize, Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    encoding: Option<Encoding>,
    dtype: Bound<'py, PyAny>,
    as_objects: bool,
    threads: usize,
    null_on_error: bool,
    cancel: Option<Bound<'py, Cancel>>,
    on_main_thread: bool,
}

impl Call<'_> {
    /// Whether the caller supplies the nonces, which are then not stored in the values.
    pub fn gives_nonces(&self) -> bool {
        self.arguments.contains("nonce").unwrap_or(false)
    }

    /// Runs `kernel` over every row, without the GIL.
    pub fn run(&self, kernel: &dyn Kernel, role: Role) -> PyResult<Output> {
        self.run_in(self.encoding.map(|encoding| (encoding, encoding.malformed())), kernel, role)
    }

    /// As [`run`](Self::run), for a layout that has an encoding of its own, and a fault for a value
    /// that is not in it. The result is text only if the caller asked for an encoding.
    pub fn run_in(
        &self,
        text: Option<(Encoding, Fault)>,
        kernel: &dyn Kernel,
        role: Role,
    ) -> PyResult<Output> {
        check_free(HEADROOM)?;
        let leaves = |accepts| Parameter { name: "column", accepts, nesting: Nesting::Leaves };
        let first = match role {
            Role::Seal | Role::Verify => leaves(Accepts::Values),
            Role::Open | Role::Reseal | Role::Inspect => leaves(Accepts::Strings),
            Role::Derive(parameter) => parameter,
        };
        let column = Column::new(first, &self.column)?;
        let rows = self.leaves.as_ref().map_or(column.len().unwrap_or(1), |leaves| leaves.0);
        let import = |mut parameter: Parameter, object| {
            let is_tags = parameter.name == PARAMETERS[TAGS].name;
            if is_tags && self.encoding.is_some() {
                parameter.accepts = Accepts::Strings;
            }
            // Tags are flattened along with the column.
            let rows = if is_tags { column.len().unwrap_or(1) } else { rows };
            let argument = Column::new(parameter, object)?;
            match argument.len().filter(|&len| len != rows) {
                Some(len) => Err(PyValueError::new_err(format!(
                    "{} has {rows} rows, but {} has {len}",
                    first.name, parameter.name
                ))),
                None => Ok(argument),
            }
        };

        let objects = PARAMETERS.iter().map(|parameter| self.arguments.get_item(parameter.name));
        let objects = objects.collect::<PyResult<Vec<_>>>()?;
        let mut arguments = [const { Column::Same(&[]) }; PARAMETERS.len()];
        for ((argument, parameter), object) in arguments.iter_mut().zip(PARAMETERS).zip(&objects) {
            if let Some(object) = object {
                *argument = import(parameter, object)?;
            }
        }
        if let Some(parts) = &self.binding {
            let parts = parts.iter().map(|part| import(PARAMETERS[AAD], part));
            arguments[AAD] = Struct::join(parts.collect::<PyResult<_>>()?);
        }

        let cancel = self.cancel.as_ref().map(Bound::get);
        let runner = Runner {
            call: self,
            kernel,
            role,
            text,
            watch: Watch::new(self.on_main_thread, cancel),
        };
        match Leaves::new(&runner, &arguments).run(&column) {
            Ok(output) => Ok(output),
            Err(Stop::Row(row, fault)) => Err(RowError::new_err((row, fault.to_string()))),
            Err(Stop::Error(error)) => Err(error),
        }
    }
}

/// Runs a call's kernel on a column that is not nested.
struct Runner<'a, 'py> {
    call: &'a Call<'py>,
    kernel: &'a dyn Kernel,
    role: Role,
    text: Option<(Encoding, Fault)>,
    watch: Watch<'a>,
}

impl Runner<'_, '_> {
    /// Puts the kernel between the steps that `encoding` and `dtype` ask for.
    fn run(&self, arguments: Arguments<'_>, dtype: &Bound<'_, PyAny>) -> Result<Output, Stop> {
        let Self { call, role, text, .. } = *self;
        let (typed, encoded, decoded);
        let mut kernel: &dyn Kernel = self.kernel;
        let kind = match (role, text) {
            (Role::Open, _) if !dtype.is_none() => {
                typed = Target::new(dtype.extract()?, call.as_objects)?.after(kernel);
                kernel = &typed;
                typed.kind()
            }
            (Role::Seal | Role::Reseal | Role::Derive(_), Some((encoding, _))) => {
                encoded = Encoded { kernel, encoding };
                kernel = &encoded;
                if call.encoding.is_some() { Kind::Text } else { Kind::Bytes }
            }
            (Role::Verify, _) => Kind::Fixed(arrow_schema::DataType::Boolean, 1),
            (Role::Inspect, _) => Kind::Fixed(arrow_schema::DataType::Int64, 8),
            _ => Kind::Bytes,
        };
        if let (
            Role::Open | Role::Reseal | Role::Inspect | Role::Verify,
            Some((encoding, malformed)),
        ) = (role, text)
        {
            let are_tags = matches!(role, Role::Verify);
            decoded = Decoded { kernel, encoding, are_tags, malformed };
            kernel = &decoded;
        }
        let driver = Driver {
            kernel,
            arguments,
            kind,
            threads: call.threads,
            is_costly: self.kernel.is_costly(),
            null_on_error: call.null_on_error,
            nulls_fail: call.binding.is_some(),
            watch: &self.watch,
        };
        call.column.py().detach(|| driver.run())
    }
}
