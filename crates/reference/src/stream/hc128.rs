//! HC-128 (Wu, 2008).

use super::{sum, words};

/// P, then Q.
type Tables = [[u32; 512]; 2];

/// Step `i`: updates one entry, and returns its output.
fn step(tables: &mut Tables, i: usize) -> u32 {
    let (own, j) = (i / 512 % 2, i % 512);
    let rotate = [u32::rotate_right, u32::rotate_left][own];
    let before = |distance: usize| tables[own][(j + 512 - distance) % 512];
    let g = sum([rotate(before(3), 10) ^ rotate(before(511), 23), rotate(before(10), 8)]);
    let [x0, _, x2, _] = before(12).to_le_bytes().map(usize::from);
    let h = sum([tables[1 - own][x0], tables[1 - own][256 + x2]]);
    tables[own][j] = sum([tables[own][j], g]);
    h ^ tables[own][j]
}

pub fn keystream(key: &[u8], nonce: &[u8]) -> impl Iterator<Item = u8> + use<> {
    let f1 = |x: u32| x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3);
    let f2 = |x: u32| x.rotate_right(17) ^ x.rotate_right(19) ^ (x >> 10);
    let mut w = words(&[key, key, nonce, nonce].concat());
    for i in 16..1280 {
        w.push(sum([f2(w[i - 2]), w[i - 7], f1(w[i - 15]), w[i - 16], i as u32]));
    }
    let mut tables: Tables = [256, 768].map(|first| std::array::from_fn(|j| w[first + j]));
    for i in 0..1024 {
        tables[i / 512][i % 512] = step(&mut tables, i);
    }
    (0..).flat_map(move |i| step(&mut tables, i).to_le_bytes())
}
