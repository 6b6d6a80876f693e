//! What the subcommands share about files: finding them, and writing them safely.

pub mod access;
pub mod key_file;
pub mod list;
pub mod output;
mod partial;
pub mod walk;
