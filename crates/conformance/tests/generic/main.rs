//! Tests that every algorithm of the catalog must pass, on every back end.
//!
//! They form one program, so that an emulator has to start only once. With
//! `COMBCRYPT_BEST_ONLY` set, it runs a sample of the cases on the widest back ends.

mod bad_jobs;
mod batches;
mod cavp;
mod chacha;
mod chained;
mod combined;
mod edges;
mod examples;
mod keys;
mod oracles;
mod pages;
mod pieces;
mod seek;
mod siv_strings;
mod wycheproof;

use combcrypt_conformance::ways;
