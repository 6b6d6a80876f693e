//! SHA-1 (FIPS 180-4, section 6.1).

pub(super) fn sha1(message: &[u8]) -> Vec<u8> {
    let mut hash = [0x67452301_u32, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0];
    for block in super::parse(message, 4) {
        let mut w: Vec<_> = block.into_iter().map(|word| word as u32).collect();
        for t in 16..80 {
            w.push((w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16]).rotate_left(1));
        }
        let mut working = hash;
        for (t, w) in w.into_iter().enumerate() {
            let [a, b, c, d, e] = working;
            let (f, k) = match t {
                0..20 => ((b & c) ^ (!b & d), 0x5a827999),
                20..40 => (b ^ c ^ d, 0x6ed9eba1),
                40..60 => ((b & c) ^ (b & d) ^ (c & d), 0x8f1bbcdc),
                _ => (b ^ c ^ d, 0xca62c1d6),
            };
            let sum = [f, e, k, w].into_iter().fold(a.rotate_left(5), u32::wrapping_add);
            working = [sum, a, b.rotate_left(30), c, d];
        }
        hash = std::array::from_fn(|i| hash[i].wrapping_add(working[i]));
    }
    hash.into_iter().flat_map(u32::to_be_bytes).collect()
}
