//! The rows of `algorithms.txt`. They stand apart from the library, so that any build of it, with
//! whatever algorithms, gets the same messages as its peers.

use combcrypt_peers::Kind;

/// The lengths of an algorithm's arguments, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub kind: Kind,
    pub key: usize,
    pub mac_key: usize,
    pub nonce: usize,
    pub aad: usize,
    pub tag: usize,
    step: usize,
    least: usize,
}

impl Shape {
    /// The shape of an algorithm that the C library may have.
    pub fn of(algorithm: &str) -> Option<Self> {
        let rows = include_str!("../algorithms.txt").lines().filter(|row| !row.starts_with('#'));
        rows.flat_map(|row| [128, 192, 256].map(|bits| (row, bits))).find_map(|(row, bits)| {
            let fields: Vec<&str> = row.split_whitespace().collect();
            let is_wanted = fields[0].replace('N', &bits.to_string()) == algorithm;
            is_wanted.then(|| Self::parse(&fields[1..], bits / 8).expect("a valid row"))
        })
    }

    fn parse(fields: &[&str], aes_key_len: usize) -> Option<Self> {
        let kind = match fields[0] {
            "cipher" => Kind::Cipher,
            "aead" => Kind::Aead,
            "mac" => Kind::Mac,
            "hash" => Kind::Hash,
            "cbc-hmac" => Kind::CbcHmac,
            "ctr-hmac" => Kind::CtrHmac,
            _ => return None,
        };
        let lens = fields[1..].iter().map(|&field| match field {
            "n" => Some(aes_key_len),
            "2n" => Some(2 * aes_key_len),
            number => number.parse().ok(),
        });
        let lens: Vec<usize> = lens.collect::<Option<_>>()?;
        let [key, mac_key, nonce, aad, tag, step, least] = lens.try_into().ok()?;
        Some(Self { kind, key, mac_key, nonce, aad, tag, step, least })
    }

    /// The least length from `len` up that the algorithm takes.
    pub fn raise(&self, len: usize) -> usize {
        len.max(self.least).next_multiple_of(self.step)
    }
}
