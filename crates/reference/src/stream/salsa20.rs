//! Salsa20 (Bernstein, 2005).

use super::{sum, words};

fn block(rounds: usize, key: &[u8], nonce: &[u8], number: u64) -> Vec<u8> {
    let text = format!("expand {}-byte k", key.len());
    let d: Vec<&[u8]> = text.as_bytes().chunks(4).collect();
    let (first, second) = (&key[..16], &key[key.len() - 16..]);
    let grid =
        words(&[d[0], first, d[1], nonce, &number.to_le_bytes(), d[2], second, d[3]].concat());
    let mut x = grid.clone();
    for round in 0..rounds {
        for t in 0..4 {
            let cell = |i: usize| [4 * ((t + i) % 4) + t, 4 * t + (t + i) % 4][round % 2];
            for (i, bits) in [(1, 7), (2, 9), (3, 13), (4, 18)] {
                x[cell(i)] ^= sum([x[cell(i + 3)], x[cell(i + 2)]]).rotate_left(bits);
            }
        }
    }
    (0..16).flat_map(|i| sum([x[i], grid[i]]).to_le_bytes()).collect()
}

/// The keystream from byte `position` to its end.
pub fn keystream(
    rounds: usize,
    key: &[u8],
    nonce: &[u8],
    position: u128,
) -> impl Iterator<Item = u8> {
    let blocks = (position / 64..1 << 64).flat_map(move |b| block(rounds, key, nonce, b as u64));
    blocks.skip(position as usize % 64)
}
