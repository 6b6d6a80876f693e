//! The SHA instructions.
