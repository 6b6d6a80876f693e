//! Every algorithm of combcrypt, research included, behind one [`Algorithm`] and one [`Key`].
//!
//! The command, the benchmarks and the tests choose algorithms at run time. This is the one
//! place that knows how each family makes its keys and jobs.
//!
//! ```
//! use combcrypt_catalog::{Algorithm, Data, Direction, Key};
//!
//! for algorithm in Algorithm::all() {
//!     let bytes: Vec<u8> = (0..algorithm.key_len() as u8).collect();
//!     let key = Key::new(algorithm, &bytes, &vec![9; algorithm.mac_key_len()])?;
//!     let nonce = vec![1; algorithm.nonce_len()];
//!     let (mut output, mut tag) = (vec![0; algorithm.output_len(32)], vec![0; key.tag_len()]);
//!     let data = Data::Separate(&[7; 32], &mut output);
//!     combcrypt::run(&mut [key.job(Direction::Encrypt, &nonce, b"", data, &mut tag)])?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod algorithm;
mod data;
mod key;

pub use algorithm::{Algorithm, Kind};
pub use data::{Data, Direction};
pub use key::Key;
