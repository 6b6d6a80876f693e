//! The two ways in which an AES mode can fill the lanes.
//!
//! ```text
//!  across: a message in each lane       along: one message's blocks in all lanes
//!
//!  lane 0   A0 A1 A2 A3 A4              lane 0   A0 A4 B0 C0
//!  lane 1   B0 B1 B2 B3 --              lane 1   A1 -- B1 C1
//!  lane 2   C0 C1 -- -- --              lane 2   A2 -- B2 --
//!  lane 3   D0 -- -- -- --              lane 3   A3 -- B3 --
//! ```
//!
//! A mode in which each block needs the one before goes [`across`]. A mode that knows its AES
//! inputs up front goes [`along`], which needs no sorting and is fast for a lone message.

pub(crate) mod across;
pub(crate) mod along;
