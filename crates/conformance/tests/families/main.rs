//! Tests of what is particular to one family of algorithms.
//!
//! They form a program apart from the generic tests, which are all that the emulators have time for.

mod cobblestone;
mod hash;
mod kdf;
mod parallel;
mod research;
mod stream;
