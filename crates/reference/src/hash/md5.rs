//! MD5 (RFC 1321). Its table is derived from the sine.

use std::sync::LazyLock;

static SINES: LazyLock<[u32; 64]> = LazyLock::new(|| {
    std::array::from_fn(|i| ((i + 1) as f64).sin().abs() * 4294967296.0).map(|t| t as u32)
});

pub(super) fn md5(message: &[u8]) -> Vec<u8> {
    let mut bytes = [message, &[0x80]].concat();
    while bytes.len() % 64 != 56 {
        bytes.push(0);
    }
    bytes.extend((8 * message.len() as u64).to_le_bytes());

    let mut hash = [0x67452301_u32, 0xefcdab89, 0x98badcfe, 0x10325476];
    for block in bytes.chunks(64) {
        let mut working = hash;
        for (i, &sine) in SINES.iter().enumerate() {
            let [a, b, c, d] = working;
            let (f, k, shifts) = match i {
                0..16 => ((b & c) | (!b & d), i, [7, 12, 17, 22]),
                16..32 => ((b & d) | (c & !d), 5 * i + 1, [5, 9, 14, 20]),
                32..48 => (b ^ c ^ d, 3 * i + 5, [4, 11, 16, 23]),
                _ => (c ^ (b | !d), 7 * i, [6, 10, 15, 21]),
            };
            let x = u32::from_le_bytes(block.as_chunks().0[k % 16]);
            let sum = [f, x, sine].into_iter().fold(a, u32::wrapping_add);
            working = [d, b.wrapping_add(sum.rotate_left(shifts[i % 4])), b, c];
        }
        hash = std::array::from_fn(|i| hash[i].wrapping_add(working[i]));
    }
    hash.into_iter().flat_map(u32::to_le_bytes).collect()
}
