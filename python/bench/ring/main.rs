//! Seals or hashes the lines of standard input one at a time, and prints the median seconds
//! for a pass. This is what leaving Python gains without batching.
//!
//! Each pass writes Arrow's layout into new buffers. Nonces come from one call to the system.

use std::hint::black_box;
use std::io::read_to_string;
use std::time::Instant;

use ring::rand::{SecureRandom, SystemRandom};
use ring::{aead, digest};

const PASSES: usize = 5;

fn seal(rows: &[&[u8]]) -> (Vec<u8>, Vec<i32>) {
    let key = aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &[7; 16]).unwrap());
    let mut nonces = vec![[0; 12]; rows.len()];
    SystemRandom::new().fill(nonces.as_flattened_mut()).unwrap();
    let mut bytes = Vec::with_capacity(rows.iter().map(|row| row.len() + 28).sum());
    let seal = |(row, nonce): (&&[u8], [u8; 12])| {
        bytes.extend_from_slice(&nonce);
        let start = bytes.len();
        bytes.extend_from_slice(row);
        let nonce = aead::Nonce::assume_unique_for_key(nonce);
        let tag = key.seal_in_place_separate_tag(nonce, aead::Aad::empty(), &mut bytes[start..]);
        bytes.extend_from_slice(tag.unwrap().as_ref());
        bytes.len() as i32
    };
    let ends = rows.iter().zip(nonces).map(seal).collect();
    (bytes, ends)
}

fn hash(rows: &[&[u8]]) -> (Vec<u8>, Vec<i32>) {
    let mut bytes = Vec::with_capacity(32 * rows.len());
    let hash = |row: &&[u8]| {
        bytes.extend_from_slice(digest::digest(&digest::SHA256, row).as_ref());
        bytes.len() as i32
    };
    let ends = rows.iter().map(hash).collect();
    (bytes, ends)
}

fn main() {
    let pass = match std::env::args().nth(1).as_deref() {
        Some("seal") => seal,
        Some("hash") => hash,
        _ => panic!("usage: ring-loop seal|hash <LINES"),
    };
    let text = read_to_string(std::io::stdin()).unwrap();
    let rows: Vec<_> = text.lines().map(str::as_bytes).collect();
    let mut seconds = [(); PASSES].map(|()| {
        let start = Instant::now();
        black_box(pass(&rows));
        start.elapsed()
    });
    seconds.sort();
    println!("{}", seconds[PASSES / 2].as_secs_f64());
}
