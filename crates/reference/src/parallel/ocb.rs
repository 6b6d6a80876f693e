//! OCB3 (RFC 7253, section 4).

use super::offsets;
use crate::aes::Aes;
use crate::{Block, Input, Output, double, pad_one_zeros, pad_zeros, xor, xor_bytes};

/// HASH.
fn hash(aes: &Aes, l_star: Block, aad: &[u8]) -> Block {
    let (mut sum, mut offset) = ([0; 16], [0; 16]);
    for (a, next) in aad.chunks(16).zip(offsets(offset, double(double(l_star)))) {
        offset = if a.len() == 16 { next } else { xor(offset, l_star) };
        let block = if a.len() == 16 { pad_zeros(a) } else { pad_one_zeros(a) };
        sum = xor(sum, aes.encrypt(xor(block, offset)));
    }
    sum
}

fn offset_0(aes: &Aes, nonce: &[u8], tag_len: usize) -> Block {
    let mut block = pad_zeros(&[&vec![0; 15 - nonce.len()][..], &[1], nonce].concat());
    block[0] |= ((8 * tag_len % 128) << 1) as u8;
    let bottom = usize::from(block[15] & 63);
    block[15] &= !63;
    let ktop = aes.encrypt(block);
    let stretch = [&ktop[..], &xor_bytes(&ktop[..8], &ktop[1..9])].concat();
    let bit = |i: usize| u128::from(stretch[i / 8] >> (7 - i % 8) & 1);
    (bottom..bottom + 128).fold(0, |offset, i| offset << 1 | bit(i)).to_be_bytes()
}

/// OCB-ENCRYPT.
pub fn seal(aes: &Aes, &Input { nonce, aad, message, tag_len, .. }: &Input<'_>) -> Output {
    let l_star = aes.encrypt([0; 16]);
    let l_dollar = double(l_star);
    let (mut offset, mut checksum) = (offset_0(aes, nonce, tag_len), [0; 16]);
    let mut ciphertext = Vec::new();
    for (p, next) in message.chunks(16).zip(offsets(offset, double(l_dollar))) {
        if let Ok(p) = Block::try_from(p) {
            offset = next;
            ciphertext.extend(xor(offset, aes.encrypt(xor(p, offset))));
            checksum = xor(checksum, p);
        } else {
            offset = xor(offset, l_star);
            ciphertext.extend(xor_bytes(p, &aes.encrypt(offset)));
            checksum = xor(checksum, pad_one_zeros(p));
        }
    }
    let tag = xor(aes.encrypt(xor(xor(checksum, offset), l_dollar)), hash(aes, l_star, aad));
    Output { ciphertext, tag: tag.into() }
}
