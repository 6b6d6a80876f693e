//! What every algorithm is given: jobs, their keys, the state of streams, and a configuration.

mod config;
pub(crate) mod job;
pub(crate) mod key;
pub(crate) mod pieces;
pub(crate) mod saved;
pub(crate) mod view;

pub use config::Config;
pub use job::Job;

#[cfg(test)]
mod tests;
