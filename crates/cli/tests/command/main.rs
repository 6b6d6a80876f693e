//! Runs the command as a process, each test in a directory of its own.

mod batch;
mod crypt;
#[cfg(unix)]
mod crypt_faults;
mod general;
#[cfg(target_os = "linux")]
mod limits;
mod lists;
#[cfg(unix)]
mod outputs;
mod sandbox;
mod seal;
mod speed;
mod sum;
#[cfg(target_os = "linux")]
mod sum_gnu;
