//! Vectors of 32-bit or 64-bit words, one word per lane, for the hashes and stream ciphers.
//!
//! A back end is a [`WordToken`] and its two [`Words`] types. An algorithm is a
//! [`WordKernel`], which a [`WordUnit`] runs.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod cipher;
mod ifma;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod pair;
mod product;
mod scalar;
#[cfg(all(target_arch = "x86_64", memory_sanitizer))]
mod ternary;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod tiled;
mod unit;
mod vector;

pub(crate) use cipher::CipherWords;
pub(crate) use ifma::{Ifma, Kernel52, Multiply52};
pub(crate) use pair::Pair;
pub(crate) use product::ProductWords;
pub(crate) use scalar::{Portable, Scalar};
pub(crate) use unit::{WordKernel, WordToken, WordUnit};
pub(crate) use vector::{MAX_LANES, Word, Words};

#[cfg(test)]
mod tests;
