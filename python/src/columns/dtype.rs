//! Gives plaintexts the type that `dtype` asks for.

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::batch::{Batch, Kernel, Slots};
use super::output::Kind;
use crate::fault::Fault;
use crate::memory::Scratch;
use crate::types::arrow::Scalar;
use crate::types::python::Class;
use crate::types::{DOES_NOT_FIT, Type, mismatch};

pub enum Target {
    Bytes,
    Text,
    FixedBytes(i32),
    Arrow(DataType, Scalar),
    /// Python's objects, which must also fit the Arrow type if one was asked for.
    Objects(Class, Option<Scalar>),
}

impl Target {
    /// `name` is a format string of Arrow's C interface, or names a class that no Arrow type equals.
    pub fn new(name: &str, as_objects: bool) -> PyResult<Self> {
        let unknown = || PyTypeError::new_err("values cannot be decrypted to this dtype");
        let class = match name {
            "int" => Class::Of(Type::Integer, 0),
            "Decimal" => Class::Of(Type::Decimal, 0),
            "timedelta" => Class::Of(Type::Duration, 0),
            "datetime" => Class::Datetime,
            "UUID" => Class::Uuid,
            format => {
                let schema =
                    FFI_ArrowSchema::try_new(format, Vec::new(), None).map_err(|_| unknown())?;
                return Ok(match DataType::try_from(&schema).map_err(|_| unknown())? {
                    DataType::Binary => Self::Bytes,
                    DataType::Utf8 => Self::Text,
                    DataType::FixedSizeBinary(size @ 0..) => Self::FixedBytes(size),
                    data_type => match Scalar::of(&data_type).ok_or_else(unknown)? {
                        scalar if as_objects => {
                            Self::Objects(Class::Of(scalar.kind, scalar.scale()), Some(scalar))
                        }
                        scalar => Self::Arrow(data_type, scalar),
                    },
                });
            }
        };
        Ok(Self::Objects(class, None))
    }

    pub fn after(self, kernel: &dyn Kernel) -> Typed<'_> {
        Typed { kernel, target: self }
    }
}

/// A kernel that decrypts, and then converts.
pub struct Typed<'a> {
    kernel: &'a dyn Kernel,
    target: Target,
}

impl Typed<'_> {
    pub fn kind(&self) -> Kind {
        match &self.target {
            Target::Bytes => Kind::Bytes,
            Target::Text => Kind::Text,
            Target::FixedBytes(size) => {
                Kind::Fixed(DataType::FixedSizeBinary(*size), *size as usize)
            }
            Target::Arrow(data_type, scalar) => Kind::Fixed(data_type.clone(), scalar.size),
            Target::Objects(class, _) => Kind::Objects(*class),
        }
    }

    /// Lets `store` fill each slot from the plaintext. The slot of a failed row is left as zeros.
    fn convert(
        &self,
        batch: &Batch<'_>,
        slots: &mut Slots<'_>,
        store: impl Fn(&[u8], &mut [u8]) -> Result<(), Fault>,
    ) -> PyResult<()> {
        let mut bytes = Scratch::default();
        let mut opened = slots.scratch(&mut bytes, self.kernel.rooms(batch.values))?;
        self.kernel.run(batch, &mut opened)?;
        if let Target::Arrow(_, scalar) = self.target
            && slots.spans.is_none()
            && opened.all_hold(scalar.kind.width())
            && scalar.decode_all(opened.bytes, slots.bytes)
        {
            return Ok(());
        }
        for ((_, slot, outcome), plaintext) in slots.each().zip(opened.results()) {
            if let Err(fault) = plaintext.and_then(|plaintext| store(plaintext, slot)) {
                slot.fill(0);
                *outcome = Err(fault);
            }
        }
        Ok(())
    }
}

impl Kernel for Typed<'_> {
    fn room(&self, len: usize) -> usize {
        match &self.target {
            Target::FixedBytes(size) => *size as usize,
            Target::Arrow(_, scalar) => scalar.size,
            Target::Bytes | Target::Text | Target::Objects(..) => self.kernel.room(len),
        }
    }

    fn rooms(&self, values: &[&[u8]]) -> Vec<usize> {
        match self.target {
            Target::FixedBytes(_) | Target::Arrow(..) => vec![self.room(0); values.len()],
            Target::Bytes | Target::Text | Target::Objects(..) => self.kernel.rooms(values),
        }
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        match &self.target {
            Target::Bytes => self.kernel.run(batch, slots),
            Target::Text => {
                self.kernel.run(batch, slots)?;
                if !slots.bytes.is_ascii() {
                    check(slots, |text| str::from_utf8(text).map(drop).map_err(|_| mismatch(text)));
                }
                Ok(())
            }
            Target::Objects(class, scalar) => {
                self.kernel.run(batch, slots)?;
                check(slots, |encoded| {
                    let fits = |scalar: Scalar| scalar.decode(encoded, &mut [0; 32][..scalar.size]);
                    scalar.map_or(Ok(()), fits).and_then(|()| class.check(encoded))
                });
                Ok(())
            }
            Target::FixedBytes(_) => self.convert(batch, slots, |plaintext, slot| {
                (plaintext.len() == slot.len())
                    .then(|| slot.copy_from_slice(plaintext))
                    .ok_or(DOES_NOT_FIT)
            }),
            &Target::Arrow(_, scalar) => {
                self.convert(batch, slots, move |encoded, slot| scalar.decode(encoded, slot))
            }
        }
    }
}

/// Fails the rows whose results `accept` refuses.
fn check(slots: &mut Slots<'_>, accept: impl Fn(&[u8]) -> Result<(), Fault>) {
    for (_, slot, outcome) in slots.each() {
        *outcome = outcome.and_then(|len| accept(&slot[..len]).map(|()| len));
    }
}
