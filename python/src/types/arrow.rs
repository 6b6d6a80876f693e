//! Typed values as Arrow holds them.

use std::sync::LazyLock;

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use arrow_buffer::{IntervalMonthDayNano, i256};
use arrow_schema::{DataType, Field, IntervalUnit, TimeUnit};

use super::decimal::{Digits, Power, Powers};
use super::{
    DOES_NOT_FIT, NANOS_PER_DAY, Type, float_bits, read_decimal, write_decimal, write_integer,
};
use crate::fault::Fault;

type Half = <Float16Type as ArrowPrimitiveType>::Native;

const MILLIS_PER_DAY: i64 = 86_400_000;
const PART_OF_A_DAY: Fault = Fault::Layout("the date has a time of day; cast it to a timestamp");
const MONTHS: Fault = Fault::Layout("an interval with months is not a duration");

static POWERS_64: LazyLock<Powers<i64, 5>> = LazyLock::new(Powers::new);
static POWERS_128: LazyLock<Powers<i128, 6>> = LazyLock::new(Powers::new);
static POWERS_256: LazyLock<Powers<i256, 7>> = LazyLock::new(Powers::new);

/// An Arrow type of fixed width that has an encoding.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub kind: Type,
    /// The bytes of one value in an array. A boolean counts as one, unpacked.
    pub size: usize,
    form: Form,
}

/// How the stored number relates to the encoded one.
#[derive(Clone, Copy)]
enum Form {
    Signed,
    Unsigned,
    Boolean,
    Float,
    /// It counts units of this many nanoseconds.
    Ticks(Power<i128>),
    /// A date in milliseconds.
    Millis,
    Interval,
    Decimal {
        precision: u8,
        scale: i8,
    },
}

impl Scalar {
    pub fn of(data_type: &DataType) -> Option<Self> {
        let ticks = |unit: &TimeUnit| {
            Form::Ticks(Power::new(match unit {
                TimeUnit::Second => 9,
                TimeUnit::Millisecond => 6,
                TimeUnit::Microsecond => 3,
                TimeUnit::Nanosecond => 0,
            }))
        };
        let (kind, form) = match data_type {
            DataType::Boolean => (Type::Boolean, Form::Boolean),
            signed if signed.is_signed_integer() => (Type::Integer, Form::Signed),
            unsigned if unsigned.is_unsigned_integer() => (Type::Integer, Form::Unsigned),
            float if float.is_floating() => (Type::Float, Form::Float),
            &(DataType::Decimal32(precision, scale)
            | DataType::Decimal64(precision, scale)
            | DataType::Decimal128(precision, scale)
            | DataType::Decimal256(precision, scale)) => {
                (Type::Decimal, Form::Decimal { precision, scale })
            }
            DataType::Date32 => (Type::Date, Form::Signed),
            DataType::Date64 => (Type::Date, Form::Millis),
            DataType::Time32(unit) | DataType::Time64(unit) => (Type::Time, ticks(unit)),
            DataType::Timestamp(unit, None) => (Type::Timestamp, ticks(unit)),
            DataType::Timestamp(unit, Some(_)) => (Type::Instant, ticks(unit)),
            DataType::Duration(unit) => (Type::Duration, ticks(unit)),
            DataType::Interval(IntervalUnit::MonthDayNano) => (Type::Duration, Form::Interval),
            _ => return None,
        };
        Some(Self { kind, size: data_type.primitive_width().unwrap_or(1), form })
    }

    /// The extension types that stand for a boolean or an integer, as DuckDB exports them.
    pub fn of_extension(field: &Field) -> Option<Self> {
        let names = |name| field.extension_type_metadata().is_some_and(|json| json.contains(name));
        let (kind, size, form) = match (field.extension_type_name()?, field.data_type()) {
            ("arrow.bool8", DataType::Int8) => (Type::Boolean, 1, Form::Boolean),
            ("arrow.opaque", DataType::FixedSizeBinary(16)) if names("\"hugeint\"") => {
                (Type::Integer, 16, Form::Signed)
            }
            ("arrow.opaque", DataType::FixedSizeBinary(16)) if names("\"uhugeint\"") => {
                (Type::Integer, 16, Form::Unsigned)
            }
            _ => return None,
        };
        Some(Self { kind, size, form })
    }

    /// A decimal's digits after the point.
    pub fn scale(&self) -> i8 {
        if let Form::Decimal { scale, .. } = self.form { scale } else { 0 }
    }

    /// Encodes the values in `stored` one after the other, and reports those that have no encoding.
    pub fn encode(&self, stored: &[u8], encoded: &mut [u8], mut fail: impl FnMut(usize, Fault)) {
        let kind = self.kind;
        let rows = stored.chunks_exact(self.size).zip(encoded.chunks_exact_mut(kind.width()));
        match self.form {
            Form::Signed => rows.for_each(|(from, to)| kind.write(signed(from), to)),
            Form::Unsigned => rows.for_each(|(from, to)| {
                write_integer(
                    false,
                    signed(from) as u128 & (u128::MAX >> (128 - 8 * self.size)),
                    to,
                );
            }),
            Form::Boolean => rows.for_each(|(from, to)| kind.write((from[0] != 0).into(), to)),
            Form::Float => rows.for_each(|(from, to)| kind.write(float_bits(float(from)), to)),
            Form::Ticks(unit) => {
                rows.for_each(|(from, to)| kind.write(signed(from) * unit.value, to))
            }
            Form::Millis => rows.enumerate().for_each(|(row, (from, to))| {
                let millis = signed(from) as i64;
                kind.write((millis / MILLIS_PER_DAY).into(), to);
                if millis % MILLIS_PER_DAY != 0 {
                    fail(row, PART_OF_A_DAY);
                }
            }),
            Form::Interval => rows.enumerate().for_each(|(row, (from, to))| {
                let days = signed(&from[4..8]) * i128::from(NANOS_PER_DAY);
                kind.write(days + signed(&from[8..]), to);
                if signed(&from[..4]) != 0 {
                    fail(row, MONTHS);
                }
            }),
            Form::Decimal { precision, scale } => {
                let (narrow, medium, wide) = (&*POWERS_64, &*POWERS_128, &*POWERS_256);
                for (from, to) in rows {
                    let (coefficient, exponent) = match <[u8; 32]>::try_from(from) {
                        Ok(bytes) => wide.normalize(i256::from_le_bytes(bytes), scale),
                        // Only an array that breaks its own precision has a value that does not fit.
                        Err(_) => match i64::try_from(signed(from)) {
                            Ok(digits) if precision <= i64::PRECISION => {
                                narrow.normalize(digits, scale)
                            }
                            _ => medium.normalize(signed(from), scale),
                        },
                    };
                    write_decimal(coefficient, exponent, to);
                }
            }
        }
    }

    /// Stores values that lie end to end, if their type is a usual one and all of them fit.
    pub fn decode_all(&self, encoded: &[u8], stored: &mut [u8]) -> bool {
        // Each usual type gets a loop in which the compiler knows it.
        macro_rules! loops {
            ($($kind:ident $size:literal $form:pat),+) => {
                match (self.kind, self.size, self.form) {
                    $((Type::$kind, $size, form @ $form) => {
                        let rows = encoded.chunks_exact(Type::$kind.width());
                        let known = Self { kind: Type::$kind, size: $size, form };
                        rows.zip(stored.chunks_exact_mut($size)).all(|(from, to)| known.decode(from, to).is_ok())
                    })+
                    _ => false,
                }
            };
        }
        loops!(
            Boolean 1 Form::Boolean,
            Integer 4 Form::Signed,
            Integer 8 Form::Signed,
            Float 8 Form::Float,
            Decimal 16 Form::Decimal { .. },
            Date 4 Form::Signed,
            Timestamp 8 Form::Ticks(_),
            Instant 8 Form::Ticks(_)
        )
    }

    /// Stores one encoded value, unless that would change it.
    #[inline(always)]
    pub fn decode(&self, encoded: &[u8], stored: &mut [u8]) -> Result<(), Fault> {
        if let Form::Decimal { precision, scale } = self.form {
            let decimal = read_decimal(encoded)?;
            let digits = match precision {
                ..=i64::PRECISION => POWERS_64.rescale(decimal, precision, scale),
                _ if precision <= i128::PRECISION => POWERS_128.rescale(decimal, precision, scale),
                _ => POWERS_256.rescale(decimal, precision, scale),
            };
            let bytes = digits.ok_or(DOES_NOT_FIT)?.to_le_bytes();
            match self.size {
                // The usual size is copied without a call.
                16 => stored.copy_from_slice(&bytes[..16]),
                size => stored.copy_from_slice(&bytes[..size]),
            }
            return Ok(());
        }
        let number = self.kind.read(encoded)?;
        let fits = match self.form {
            Form::Unsigned => {
                store(number, stored);
                number >> (8 * self.size) == 0
            }
            Form::Boolean => store(number, stored) & (number >> 1 == 0),
            Form::Float => {
                let wide = f64::from_bits(number as u64);
                match self.size {
                    2 => stored.copy_from_slice(&Half::from_f64(wide).to_ne_bytes()),
                    4 => stored.copy_from_slice(&(wide as f32).to_ne_bytes()),
                    _ => stored.copy_from_slice(&wide.to_ne_bytes()),
                }
                float_bits(float(stored)) == float_bits(wide)
            }
            Form::Ticks(unit) => {
                let (divides, ticks) = unit.divide(number);
                store(ticks, stored) & divides
            }
            Form::Millis => store(number * i128::from(MILLIS_PER_DAY), stored),
            Form::Interval => {
                let day = i128::from(NANOS_PER_DAY);
                let days = i32::try_from(number / day).map_err(|_| DOES_NOT_FIT)?;
                let interval = IntervalMonthDayNano::new(0, days, (number % day) as i64);
                stored.copy_from_slice(arrow_buffer::ToByteSlice::to_byte_slice(&interval));
                true
            }
            Form::Signed | Form::Decimal { .. } => store(number, stored),
        };
        fits.then_some(()).ok_or(DOES_NOT_FIT)
    }
}

/// The signed number in 1, 2, 4, 8 or 16 bytes.
#[inline(always)]
fn signed(stored: &[u8]) -> i128 {
    match stored.len() {
        1 => bytemuck::pod_read_unaligned::<i8>(stored).into(),
        2 => bytemuck::pod_read_unaligned::<i16>(stored).into(),
        4 => bytemuck::pod_read_unaligned::<i32>(stored).into(),
        8 => bytemuck::pod_read_unaligned::<i64>(stored).into(),
        _ => bytemuck::pod_read_unaligned(stored),
    }
}

/// Stores the low bits of `number` in 1, 2, 4 or 8 bytes, and tells whether they are all of it.
#[inline(always)]
fn store(number: i128, stored: &mut [u8]) -> bool {
    match stored.len() {
        1 => stored[0] = number as u8,
        2 => stored.copy_from_slice(&(number as i16).to_ne_bytes()),
        4 => stored.copy_from_slice(&(number as i32).to_ne_bytes()),
        _ => stored.copy_from_slice(&(number as i64).to_ne_bytes()),
    }
    signed(stored) == number
}

/// The float in 2, 4 or 8 bytes.
#[inline(always)]
fn float(stored: &[u8]) -> f64 {
    match stored.len() {
        2 => Half::from_bits(signed(stored) as u16).to_f64(),
        4 => f32::from_bits(signed(stored) as u32).into(),
        _ => f64::from_bits(signed(stored) as u64),
    }
}
