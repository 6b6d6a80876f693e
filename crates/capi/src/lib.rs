//! combcrypt as a C library. The comments on public items become `combcrypt.h`.
//!
//! Every `unsafe` function here has one contract, which the top of the header states: each
//! pointer is null or valid for its length, keys and streams are live, and nothing that a job
//! writes is in use elsewhere.
//!
//! Each batch call turns the caller's structs into the library's jobs. `span` and `segments`
//! check the pointers, and `batch` runs the jobs and hands back their statuses.

#![deny(clippy::undocumented_unsafe_blocks)]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

// The header follows the order of these modules, which the empty lines keep rustfmt from sorting.
pub mod version;

pub mod status;

pub mod batch;

pub mod config;

pub mod algorithm;

pub mod key;

pub mod op;

pub mod segments;

pub mod job;

pub mod stream;

pub mod kdf;

pub mod siv;

pub mod typed;

mod span;
