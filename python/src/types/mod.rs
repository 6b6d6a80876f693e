//! The encoding of typed values, which `docs/python-types.md` specifies.
//!
//! A value is one byte that names its [`Type`], then a big-endian number in two's complement.
//! Each type has one width and each value one encoding, whatever held it. `arrow` and `python`
//! convert to and from what does hold values.

pub mod arrow;
mod decimal;
pub mod python;

use std::hint::select_unpredictable;

use arrow_buffer::i256;

use crate::fault::Fault;

pub const DOES_NOT_FIT: Fault = Fault::Layout("the value does not fit the given dtype");
pub const NANOS_PER_DAY: i64 = 86_400_000_000_000;

/// The discriminant is the first byte of the encoding. None of them occurs in UTF-8.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Type {
    Boolean = 0xf5,
    Integer,
    Float,
    Decimal,
    /// Days since 1970.
    Date,
    /// Nanoseconds since midnight.
    Time,
    /// Nanoseconds since 1970 on a clock in no particular zone.
    Timestamp,
    /// Nanoseconds since 1970 in UTC.
    Instant,
    /// Nanoseconds.
    Duration,
}

impl Type {
    const ALL: [(Self, &str); 9] = [
        (Self::Boolean, "a boolean"),
        (Self::Integer, "an integer"),
        (Self::Float, "a float"),
        (Self::Decimal, "a decimal"),
        (Self::Date, "a date"),
        (Self::Time, "a time"),
        (Self::Timestamp, "a timestamp without a time zone"),
        (Self::Instant, "a timestamp with a time zone"),
        (Self::Duration, "a duration"),
    ];

    /// The length of an encoded value, with its first byte.
    #[inline(always)]
    pub const fn width(self) -> usize {
        match self {
            Self::Boolean => 2,
            Self::Float | Self::Date | Self::Time => 9,
            Self::Timestamp | Self::Instant | Self::Duration => 13,
            Self::Integer => 18,
            Self::Decimal => 35,
        }
    }

    #[inline(always)]
    fn holds(self, encoded: &[u8]) -> bool {
        encoded.len() == self.width() && encoded[0] == self as u8
    }

    /// Encodes a value of any type but a decimal. The number must fit the type's width.
    #[inline(always)]
    pub fn write(self, number: i128, encoded: &mut [u8]) {
        let bytes = number.to_be_bytes();
        encoded[0] = self as u8;
        match self.width() {
            2 => encoded[1] = bytes[15],
            9 => encoded[1..9].copy_from_slice(&bytes[8..]),
            13 => encoded[1..13].copy_from_slice(&bytes[4..]),
            _ => write_integer(number < 0, number as u128, encoded),
        }
    }

    /// Reverses [`write`](Self::write).
    #[inline(always)]
    pub fn read(self, encoded: &[u8]) -> Result<i128, Fault> {
        if !self.holds(encoded) {
            return Err(mismatch(encoded));
        }
        let word =
            |at: usize| i64::from_be_bytes(bytemuck::pod_read_unaligned(&encoded[at..at + 8]));
        match self.width() {
            2 => Ok((encoded[1] as i8).into()),
            9 => Ok(word(1).into()),
            13 => Ok(i128::from(word(1) >> 32) << 64 | i128::from(word(5) as u64)),
            _ => {
                let (negative, low) = read_integer(encoded)?;
                (negative == ((low as i128) < 0)).then_some(low as i128).ok_or(DOES_NOT_FIT)
            }
        }
    }
}

/// The fault of a plaintext that does not have the type that was asked for.
#[cold]
pub fn mismatch(encoded: &[u8]) -> Fault {
    let found = Type::ALL.iter().find(|(kind, _)| kind.holds(encoded));
    Fault::Type(match (found, str::from_utf8(encoded)) {
        (Some((_, name)), _) => name,
        (None, Ok(_)) => "text",
        (None, Err(_)) => "binary",
    })
}

/// An integer has a byte for its sign, so that both signed and unsigned 128 bits fit.
#[inline(always)]
fn write_integer(negative: bool, low: u128, encoded: &mut [u8]) {
    encoded[0] = Type::Integer as u8;
    encoded[1] = u8::from(negative).wrapping_neg();
    encoded[2..18].copy_from_slice(&low.to_be_bytes());
}

#[inline(always)]
fn read_integer(encoded: &[u8]) -> Result<(bool, u128), Fault> {
    match encoded.split_last_chunk() {
        // The sign is 00 or ff.
        Some((&[first, sign], low)) if first == Type::Integer as u8 && sign.wrapping_add(1) < 2 => {
            Ok((sign != 0, u128::from_be_bytes(*low)))
        }
        _ => Err(mismatch(encoded)),
    }
}

/// A float as a number. Both zeros have one encoding, and so have all NaNs.
#[inline(always)]
fn float_bits(float: f64) -> i128 {
    const QUIET_NAN: u64 = 0x7ff8 << 48;
    select_unpredictable(float.is_nan(), QUIET_NAN, (float + 0.0).to_bits()).into()
}

/// Encodes `coefficient * 10^exponent`. The coefficient must not end in a zero.
#[inline(always)]
fn write_decimal(coefficient: i256, exponent: i16, encoded: &mut [u8]) {
    let (low, high) = coefficient.to_parts();
    encoded[0] = Type::Decimal as u8;
    encoded[1..3].copy_from_slice(&exponent.to_be_bytes());
    encoded[3..19].copy_from_slice(&high.to_be_bytes());
    encoded[19..35].copy_from_slice(&low.to_be_bytes());
}

#[inline(always)]
fn read_decimal(encoded: &[u8]) -> Result<(i256, i16), Fault> {
    match encoded.split_last_chunk() {
        Some((&[first, high, low], coefficient)) if first == Type::Decimal as u8 => {
            Ok((i256::from_be_bytes(*coefficient), i16::from_be_bytes([high, low])))
        }
        _ => Err(mismatch(encoded)),
    }
}
