//! RC4.

pub fn keystream(key: &[u8]) -> impl Iterator<Item = u8> + use<> {
    let mut s: Vec<usize> = (0..256).collect();
    let mut j = 0;
    for i in 0..256 {
        j = (j + s[i] + usize::from(key[i % key.len()])) % 256;
        s.swap(i, j);
    }
    j = 0;
    (0..256).cycle().skip(1).map(move |i| {
        j = (j + s[i]) % 256;
        s.swap(i, j);
        s[(s[i] + s[j]) % 256] as u8
    })
}
