//! The AES block cipher (FIPS 197). Byte `4c + r` of a block is row `r` of column `c`.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::{Block, xor};

/// Multiplies in GF(2^8) (section 4.2).
fn multiply(mut a: u8, b: u8) -> u8 {
    let mut product = 0;
    for bit in 0..8 {
        product ^= a * (b >> bit & 1);
        a = a << 1 ^ (0x1b * (a >> 7));
    }
    product
}

/// The inverse in GF(2^8), then the affine map (section 5.1.1).
static SBOX: LazyLock<[u8; 256]> = LazyLock::new(|| {
    from_fn(|byte| {
        let inverse = (0..=255).find(|&other| multiply(byte as u8, other) == 1).unwrap_or(0);
        (0..5).fold(0x63, |sum, places| sum ^ inverse.rotate_left(places))
    })
});

static INVERSE_SBOX: LazyLock<[u8; 256]> = LazyLock::new(|| {
    from_fn(|byte| (0..=255).find(|&other| usize::from(sbox(other)) == byte).expect("a bijection"))
});

/// The S-box.
pub fn sbox(byte: u8) -> u8 {
    SBOX[usize::from(byte)]
}

/// Rotates row `r` left by `r * places`.
fn shift_rows(state: Block, places: usize) -> Block {
    from_fn(|i| state[(i + 4 * (i % 4) * places) % 16])
}

/// Multiplies each column by the circulant matrix with this first row.
#[inline(always)]
fn mix_columns(state: Block, first_row: [u8; 4]) -> Block {
    let mut mixed = [0; 16];
    for (offset, factor) in first_row.into_iter().enumerate() {
        let rotated: Block = from_fn(|i| state[i / 4 * 4 + (i + offset) % 4]);
        mixed = xor(mixed, rotated.map(|byte| multiply(byte, factor)));
    }
    mixed
}

/// An expanded key.
pub struct Aes {
    round_keys: Vec<Block>,
}

impl Aes {
    /// Expands a key of 16, 24 or 32 bytes (section 5.2).
    pub fn new(key: &[u8]) -> Self {
        assert!([16, 24, 32].contains(&key.len()), "an AES key of {} bytes", key.len());
        let mut words = key.as_chunks::<4>().0.to_vec();
        let (nk, mut rcon) = (words.len(), 1);
        for i in nk..4 * (nk + 7) {
            let mut temp = words[i - 1];
            if i % nk == 0 {
                temp.rotate_left(1);
                temp = temp.map(sbox);
                temp[0] ^= rcon;
                rcon = multiply(rcon, 2);
            } else if nk > 6 && i % nk == 4 {
                temp = temp.map(sbox);
            }
            words.push(from_fn(|byte| words[i - nk][byte] ^ temp[byte]));
        }
        Self { round_keys: words.as_flattened().as_chunks().0.to_vec() }
    }

    /// The round keys, the first of which is added before any round.
    pub fn round_keys(&self) -> &[Block] {
        &self.round_keys
    }

    /// The round keys of the equivalent inverse cipher (section 5.3.5), less the outer two.
    pub fn inverse_round_keys(&self) -> Vec<Block> {
        let inner = &self.round_keys[1..self.round_keys.len() - 1];
        inner.iter().map(|&key| mix_columns(key, [14, 11, 13, 9])).collect()
    }

    /// The cipher (section 5.1).
    pub fn encrypt(&self, block: Block) -> Block {
        let (rounds, sbox) = (self.round_keys.len() - 1, &*SBOX);
        let mut state = xor(block, self.round_keys[0]);
        for round in 1..=rounds {
            state = shift_rows(state.map(|byte| sbox[usize::from(byte)]), 1);
            if round < rounds {
                state = mix_columns(state, [2, 3, 1, 1]);
            }
            state = xor(state, self.round_keys[round]);
        }
        state
    }

    /// The inverse cipher (section 5.3).
    pub fn decrypt(&self, block: Block) -> Block {
        let (rounds, sbox) = (self.round_keys.len() - 1, &*INVERSE_SBOX);
        let mut state = xor(block, self.round_keys[rounds]);
        for round in (0..rounds).rev() {
            state = shift_rows(state, 3).map(|byte| sbox[usize::from(byte)]);
            state = xor(state, self.round_keys[round]);
            if round > 0 {
                state = mix_columns(state, [14, 11, 13, 9]);
            }
        }
        state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_examples_of_fips_197_come_out_in_both_directions() {
        let (key, plaintext): ([u8; 32], Block) = (from_fn(|i| i as u8), from_fn(|i| 17 * i as u8));
        for (len, ciphertext) in [
            (16, 0x69c4e0d86a7b0430d8cdb78070b4c55a_u128),
            (24, 0xdda97ca4864cdfe06eaf70a0ec0d7191),
            (32, 0x8ea2b7ca516745bfeafc49904b496089),
        ] {
            let aes = Aes::new(&key[..len]);
            assert_eq!(aes.encrypt(plaintext), ciphertext.to_be_bytes());
            assert_eq!(aes.decrypt(ciphertext.to_be_bytes()), plaintext);
        }
    }
}
