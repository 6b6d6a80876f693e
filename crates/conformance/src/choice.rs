//! Which algorithms to try, and with which random numbers.

use combcrypt_catalog::Algorithm;
use fastrand::Rng;

use crate::sizes::mode;

/// One key size of each AES mode, taken in turn, and all other algorithms.
pub fn one_of_each_mode() -> Vec<Algorithm> {
    let all: Vec<_> = Algorithm::all().collect();
    let mut chosen = Vec::<Algorithm>::new();
    for &algorithm in &all {
        if chosen.iter().all(|&other| mode(other) != mode(algorithm)) {
            let sizes: Vec<_> =
                all.iter().filter(|&&other| mode(other) == mode(algorithm)).collect();
            chosen.push(*sizes[chosen.len() % sizes.len()]);
        }
    }
    chosen
}

/// A generator that depends on the algorithm, and on `COMBCRYPT_SEED` if that is set.
pub fn rng_for(algorithm: Algorithm) -> Rng {
    let seed = std::env::var("COMBCRYPT_SEED").map_or(0, |seed| seed.parse().expect("a number"));
    let mix = |seed: u64, byte| seed.wrapping_mul(257).wrapping_add(u64::from(byte));
    Rng::with_seed(algorithm.name().bytes().fold(seed, mix))
}
