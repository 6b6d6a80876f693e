//! Typed values as Python's objects.

use arrow_buffer::i256;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};
use pyo3::{IntoPyObjectExt, intern};

use super::decimal::Digits;
use super::{
    DOES_NOT_FIT, NANOS_PER_DAY, Type, float_bits, mismatch, read_decimal, read_integer,
    write_decimal, write_integer,
};
use crate::fault::Fault;
use crate::memory::{append, reserve_secret};

const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// `date.toordinal()` of 1 January 1970.
const EPOCH_ORDINAL: i128 = 719_163;
/// The days since 1970 of Python's years, 1 to 9999.
const DAYS: std::ops::RangeInclusive<i128> = 1 - EPOCH_ORDINAL..=3_652_059 - EPOCH_ORDINAL;
const TIMEDELTA_DAYS: std::ops::RangeInclusive<i128> = -999_999_999..=999_999_999;

/// Classes and constants of the standard library.
struct Standard {
    date: Py<PyAny>,
    time: Py<PyAny>,
    datetime: Py<PyAny>,
    timedelta: Py<PyAny>,
    decimal: Py<PyAny>,
    uuid: Py<PyAny>,
    naive_epoch: Py<PyAny>,
    utc_epoch: Py<PyAny>,
}

fn standard(py: Python<'_>) -> PyResult<&'static Standard> {
    static STANDARD: PyOnceLock<Standard> = PyOnceLock::new();
    STANDARD.get_or_try_init(py, || {
        let get = |module, name| py.import(module)?.getattr(name).map(Bound::unbind);
        let datetime = get("datetime", "datetime")?;
        let utc = get("datetime", "timezone")?.getattr(py, "utc")?;
        Ok(Standard {
            date: get("datetime", "date")?,
            time: get("datetime", "time")?,
            timedelta: get("datetime", "timedelta")?,
            decimal: get("decimal", "Decimal")?,
            uuid: get("uuid", "UUID")?,
            naive_epoch: datetime.call1(py, (1970, 1, 1))?,
            utc_epoch: datetime.call1(py, (1970, 1, 1, 0, 0, 0, 0, utc))?,
            datetime,
        })
    })
}

/// What became of an object that was to be encoded.
pub enum Encoded {
    Written,
    /// It is of no class that is known here.
    Unknown,
    /// Its class is known, but it has no encoding. This completes "the row ...".
    Refused(&'static str),
}

/// Appends the encoding of `object`.
pub fn encode(object: &Bound<'_, PyAny>, out: &mut Vec<u8>) -> PyResult<Encoded> {
    let py = object.py();
    let (kind, number) = if let Ok(boolean) = object.cast::<PyBool>() {
        (Type::Boolean, boolean.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        return encode_integer(object, out);
    } else if let Ok(float) = object.cast::<PyFloat>() {
        (Type::Float, float_bits(float.value()))
    } else {
        let classes = standard(py)?;
        let is = |class: &Py<PyAny>| object.is_instance(class.bind(py));
        let field = |name| object.getattr(name)?.extract::<i64>().map(i128::from);
        if is(&classes.datetime)? {
            // pandas' NaT is a datetime, and the only one that differs from itself.
            if object.ne(object)? {
                return Ok(Encoded::Unknown);
            }
            if !(1..=9999).contains(&field(intern!(py, "year"))?) {
                return Ok(Encoded::Refused("is a timestamp outside the years 1 to 9999"));
            }
            let (kind, epoch) = match object.call_method0(intern!(py, "utcoffset"))?.is_none() {
                true => (Type::Timestamp, &classes.naive_epoch),
                false => (Type::Instant, &classes.utc_epoch),
            };
            // A subclass such as pandas' would subtract within its own range.
            let since =
                classes.datetime.bind(py).call_method1(intern!(py, "__sub__"), (object, epoch))?;
            (kind, nanos_of(&since)? + finer(object, &classes.datetime, intern!(py, "nanosecond"))?)
        } else if is(&classes.date)? {
            let ordinal: i64 = object.call_method0(intern!(py, "toordinal"))?.extract()?;
            (Type::Date, i128::from(ordinal) - EPOCH_ORDINAL)
        } else if is(&classes.decimal)? {
            let text = classes.decimal.bind(py).call_method1(intern!(py, "__str__"), (object,))?;
            return encode_decimal(text.extract()?, out);
        } else if is(&classes.uuid)? {
            append(out, object.getattr(intern!(py, "bytes"))?.extract()?)?;
            return Ok(Encoded::Written);
        } else if is(&classes.timedelta)? {
            let finer = finer(object, &classes.timedelta, intern!(py, "nanoseconds"))?;
            (Type::Duration, nanos_of(object)? + finer)
        } else if is(&classes.time)? {
            if !object.getattr(intern!(py, "tzinfo"))?.is_none() {
                return Ok(Encoded::Refused("is a time with a time zone, which has no encoding"));
            }
            let minutes = 60 * field(intern!(py, "hour"))? + field(intern!(py, "minute"))?;
            let seconds = 60 * minutes + field(intern!(py, "second"))?;
            (Type::Time, seconds * NANOS_PER_SECOND + 1000 * field(intern!(py, "microsecond"))?)
        } else {
            return Ok(Encoded::Unknown);
        }
    };
    kind.write(number, extend(out, kind)?);
    Ok(Encoded::Written)
}

/// Room for one more value.
fn extend(out: &mut Vec<u8>, kind: Type) -> PyResult<&mut [u8]> {
    let start = out.len();
    reserve_secret(out, kind.width())?;
    out.resize(start + kind.width(), 0);
    Ok(&mut out[start..])
}

fn nanos_of(timedelta: &Bound<'_, PyAny>) -> PyResult<i128> {
    let py = timedelta.py();
    let field = |name| timedelta.getattr(name)?.extract::<i64>().map(i128::from);
    let seconds = 86_400 * field(intern!(py, "days"))? + field(intern!(py, "seconds"))?;
    Ok(seconds * NANOS_PER_SECOND + 1000 * field(intern!(py, "microseconds"))?)
}

/// The nanoseconds that pandas' subclass of `class` keeps beside the microseconds.
fn finer(
    object: &Bound<'_, PyAny>,
    class: &Py<PyAny>,
    name: &Bound<'_, PyString>,
) -> PyResult<i128> {
    if object.is_exact_instance(class.bind(object.py())) {
        return Ok(0);
    }
    object.getattr_opt(name)?.map_or(Ok(0), |nanos| nanos.extract::<u16>().map(i128::from))
}

fn encode_integer(integer: &Bound<'_, PyAny>, out: &mut Vec<u8>) -> PyResult<Encoded> {
    let (negative, low) = if let Ok(small) = integer.extract::<i64>() {
        (small < 0, i128::from(small) as u128)
    } else if let Ok(signed) = integer.extract::<i128>() {
        (signed < 0, signed as u128)
    } else if let Ok(unsigned) = integer.extract::<u128>() {
        (false, unsigned)
    } else {
        return Ok(Encoded::Refused("is an integer of more than 128 bits"));
    };
    write_integer(negative, low, extend(out, Type::Integer)?);
    Ok(Encoded::Written)
}

/// `text` is as `str` gives it for a `Decimal`, such as `-1.50` or `1.5E+7`.
fn encode_decimal(text: &str, out: &mut Vec<u8>) -> PyResult<Encoded> {
    if text.contains(['I', 'N']) {
        return Ok(Encoded::Refused("is a decimal that is not finite"));
    }
    let (number, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let places = number.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let significant = number.trim_end_matches(['0', '.']);
    let zeros = number[significant.len()..].matches('0').count();
    let digits = significant.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit);
    if digits.clone().count() > i256::PRECISION.into() {
        return Ok(Encoded::Refused("is a decimal of more than 76 significant digits"));
    }
    let magnitude = digits.fold(i256::ZERO, |sum, digit| {
        sum.wrapping_mul(i256::from(10)).wrapping_add(i256::from(i32::from(digit - b'0')))
    });
    let exponent =
        exponent.parse::<i128>().map_err(|_| PyValueError::new_err("a malformed decimal"))?;
    let exponent =
        if magnitude == i256::ZERO { 0 } else { exponent + zeros as i128 - places as i128 };
    let Ok(exponent) = i16::try_from(exponent) else {
        return Ok(Encoded::Refused("is a decimal whose exponent does not fit 16 bits"));
    };
    let coefficient = if number.starts_with('-') { magnitude.wrapping_neg() } else { magnitude };
    write_decimal(coefficient, exponent, extend(out, Type::Decimal)?);
    Ok(Encoded::Written)
}

/// The class that plaintexts are to become.
#[derive(Clone, Copy)]
pub enum Class {
    /// The class of this type. A decimal gets at least this many places.
    Of(Type, i8),
    /// A `datetime` with or without a time zone, as each value was.
    Datetime,
    Uuid,
}

/// A value that Python can hold.
enum Value<'a> {
    Number(Type, i128),
    Integer(bool, u128),
    Decimal(i256, i16, i8),
    Uuid(&'a [u8]),
}

impl Class {
    /// Fails if an object of this class cannot hold the value.
    pub fn check(self, encoded: &[u8]) -> Result<(), Fault> {
        self.read(encoded).map(drop)
    }

    fn read(self, encoded: &[u8]) -> Result<Value<'_>, Fault> {
        let kind = match self {
            Self::Uuid if encoded.len() == 16 => return Ok(Value::Uuid(encoded)),
            Self::Uuid => return Err(mismatch(encoded)),
            Self::Of(Type::Integer, _) => {
                return read_integer(encoded).map(|(negative, low)| Value::Integer(negative, low));
            }
            Self::Of(Type::Decimal, places) => {
                return read_decimal(encoded)
                    .map(|(digits, power)| Value::Decimal(digits, power, places));
            }
            Self::Of(kind, _) => kind,
            Self::Datetime if Type::Instant.holds(encoded) => Type::Instant,
            Self::Datetime => Type::Timestamp,
        };
        let number = kind.read(encoded)?;
        let whole_days = || (number % 1000 == 0).then(|| number.div_euclid(NANOS_PER_DAY.into()));
        let fits = match kind {
            Type::Boolean => number >> 1 == 0,
            Type::Date => DAYS.contains(&number),
            Type::Time => whole_days() == Some(0),
            Type::Timestamp | Type::Instant => {
                whole_days().is_some_and(|days| DAYS.contains(&days))
            }
            Type::Duration => whole_days().is_some_and(|days| TIMEDELTA_DAYS.contains(&days)),
            Type::Float | Type::Integer | Type::Decimal => true,
        };
        fits.then_some(Value::Number(kind, number)).ok_or(DOES_NOT_FIT)
    }

    /// The object for a value that has passed [`check`](Self::check).
    pub fn decode<'py>(self, py: Python<'py>, encoded: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        let classes = standard(py)?;
        let timedelta = |nanos: i128| {
            let day = i128::from(NANOS_PER_DAY);
            let (days, micros) =
                (nanos.div_euclid(day) as i64, nanos.rem_euclid(day) as i64 / 1000);
            classes.timedelta.bind(py).call1((integer(py, days)?, 0, integer(py, micros)?))
        };
        match self.read(encoded).map_err(|fault| PyValueError::new_err(fault.to_string()))? {
            Value::Uuid(bytes) => classes.uuid.bind(py).call1((py.None(), new_bytes(py, bytes)?)),
            Value::Integer(negative, low) => match i64::try_from(low as i128) {
                Ok(small) if negative == (small < 0) => integer(py, small),
                _ => {
                    let wide = i256::from_parts(low, -i128::from(negative)).to_string();
                    py.get_type::<PyInt>().call1((PyString::from_bytes(py, wide.as_bytes())?,))
                }
            },
            Value::Decimal(coefficient, exponent, places) => {
                // Zeros are put back as far as a decimal column could hold them.
                let zeros = i32::from(exponent) + i32::from(places.max(0));
                let zeros = if zeros <= i256::PRECISION.into() { zeros.max(0) } else { 0 };
                let (padding, exponent) = ("0".repeat(zeros as usize), i32::from(exponent) - zeros);
                let text = format!("{coefficient}{padding}E{exponent}");
                classes.decimal.bind(py).call1((PyString::from_bytes(py, text.as_bytes())?,))
            }
            Value::Number(Type::Boolean, bit) => (bit == 1).into_bound_py_any(py),
            // SAFETY: the call returns a new reference, or null with an exception set.
            Value::Number(Type::Float, bits) => unsafe {
                let float = pyo3::ffi::PyFloat_FromDouble(f64::from_bits(bits as u64));
                Bound::from_owned_ptr_or_err(py, float)
            },
            Value::Number(Type::Date, days) => {
                let ordinal = integer(py, (days + EPOCH_ORDINAL) as i64)?;
                classes.date.bind(py).call_method1(intern!(py, "fromordinal"), (ordinal,))
            }
            Value::Number(Type::Time, nanos) => classes
                .naive_epoch
                .bind(py)
                .add(timedelta(nanos)?)?
                .call_method0(intern!(py, "time")),
            Value::Number(Type::Timestamp, nanos) => {
                classes.naive_epoch.bind(py).add(timedelta(nanos)?)
            }
            Value::Number(Type::Instant, nanos) => {
                classes.utc_epoch.bind(py).add(timedelta(nanos)?)
            }
            Value::Number(_, nanos) => timedelta(nanos),
        }
    }
}

/// PyO3's own conversion panics for lack of memory.
pub fn integer(py: Python<'_>, number: i64) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, pyo3::ffi::PyLong_FromLongLong(number)) }
}

/// `PyBytes::new` panics for lack of memory.
pub fn new_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the call copies the slice, and returns a new reference or null with an exception set.
    unsafe {
        let object = pyo3::ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as _);
        Bound::from_owned_ptr_or_err(py, object)
    }
}
