//! What the AES modes build on: key schedules, and arithmetic in GF(2^128).

pub(crate) mod gf;
pub(crate) mod schedule;
