//! ECB, CBC, CFB, OFB and CTR (NIST SP 800-38A), CMAC (38B) and CCM (38C), with their
//! relatives XCBC (RFC 3566) and CCM* (IEEE 802.15.4).

use crate::aes::Aes;
use crate::{Block, Input, Output, aes_mode, double, pad_one_zeros, pad_zeros, xor, xor_bytes};

/// See [`crate::compute`].
pub fn compute(name: &str, input: &Input<'_>) -> Option<Output> {
    let (aes, message) = (|| Aes::new(input.key), input.message);
    let iv = || input.nonce.try_into().expect("an IV of 16 bytes");
    Some(match aes_mode(name)? {
        "ecb" => Output::ciphertext(ecb(&aes(), message)),
        "cbc" => Output::ciphertext(cbc(&aes(), iv(), message)),
        "cfb" => Output::ciphertext(cfb(&aes(), iv(), message)),
        "ofb" => Output::ciphertext(ofb(&aes(), iv(), message)),
        "ctr" => Output::ciphertext(ctr(&aes(), iv(), message)),
        "cmac" => Output::tag(cmac(&aes(), message)),
        "xcbc" => Output::tag(xcbc(&aes(), message)),
        "ccm" => ccm(&aes(), input),
        // The ciphertext does not depend on the tag's length.
        "ccm-star-no-tag" => {
            Output::ciphertext(ccm(&aes(), &Input { tag_len: 4, ..*input }).ciphertext)
        }
        _ => return None,
    })
}

fn whole_blocks(message: &[u8]) -> impl Iterator<Item = Block> {
    message.chunks(16).map(|block| block.try_into().expect("whole blocks"))
}

/// `C[j] = E(P[j])`
pub fn ecb(aes: &Aes, message: &[u8]) -> Vec<u8> {
    whole_blocks(message).flat_map(|block| aes.encrypt(block)).collect()
}

/// `C[j] = E(P[j] ^ C[j-1])`
pub fn cbc(aes: &Aes, mut previous: Block, message: &[u8]) -> Vec<u8> {
    let step = |block| {
        previous = aes.encrypt(xor(block, previous));
        previous
    };
    whole_blocks(message).flat_map(step).collect()
}

/// `C[j] = P[j] ^ E(C[j-1])`
pub fn cfb(aes: &Aes, mut previous: Block, message: &[u8]) -> Vec<u8> {
    let step = |block| {
        let ciphertext = xor_bytes(block, &aes.encrypt(previous));
        previous = pad_zeros(&ciphertext);
        ciphertext
    };
    message.chunks(16).flat_map(step).collect()
}

/// `C[j] = P[j] ^ O[j]`, where `O[j] = E(O[j-1])`
pub fn ofb(aes: &Aes, iv: Block, message: &[u8]) -> Vec<u8> {
    let outputs = std::iter::successors(Some(iv), |&previous| Some(aes.encrypt(previous)));
    message.iter().zip(outputs.skip(1).flatten()).map(|(byte, key)| byte ^ key).collect()
}

/// `C[j] = P[j] ^ E(first + j)`, counting over all 128 bits
pub fn ctr(aes: &Aes, first: Block, message: &[u8]) -> Vec<u8> {
    let counters = (0..).map(|j| u128::from_be_bytes(first).wrapping_add(j).to_be_bytes());
    let keystream = counters.flat_map(|counter| aes.encrypt(counter));
    message.iter().zip(keystream).map(|(byte, key)| byte ^ key).collect()
}

/// Appends PKCS#7 padding (RFC 5652, section 6.3).
pub fn pkcs7(message: &[u8]) -> Vec<u8> {
    let count = 16 - message.len() % 16;
    [message, &vec![count as u8; count]].concat()
}

fn cbc_mac(aes: &Aes, blocks: impl Iterator<Item = Block>) -> Block {
    blocks.fold([0; 16], |previous, block| aes.encrypt(xor(previous, block)))
}

/// The full CMAC tag.
pub fn cmac(aes: &Aes, message: &[u8]) -> Block {
    let k1 = double(aes.encrypt([0; 16]));
    masked_cbc_mac(aes, k1, double(k1), message)
}

/// The full XCBC tag.
fn xcbc(aes: &Aes, message: &[u8]) -> Block {
    let [k1, k2, k3] = [1, 2, 3].map(|byte| aes.encrypt([byte; 16]));
    masked_cbc_mac(&Aes::new(&k1), k2, k3, message)
}

/// A CBC-MAC with one mask for a complete last block, and another for a padded one.
fn masked_cbc_mac(aes: &Aes, if_complete: Block, if_padded: Block, message: &[u8]) -> Block {
    let (head, last) = message.split_at(message.len().saturating_sub(1) / 16 * 16);
    let last = match last.try_into() {
        Ok(complete) => xor(complete, if_complete),
        Err(_) => xor(pad_one_zeros(last), if_padded),
    };
    cbc_mac(aes, whole_blocks(head).chain([last]))
}

/// Generation-encryption, with the formatting of appendix A.
fn ccm(aes: &Aes, &Input { nonce, aad, message, tag_len, .. }: &Input<'_>) -> Output {
    let q = 15 - nonce.len();
    let framed = |flags: usize, number: usize| {
        pad_zeros(&[&[flags as u8], nonce, &(number as u64).to_be_bytes()[8 - q..]].concat())
    };
    let flags = 64 * usize::from(!aad.is_empty()) + 8 * ((tag_len - 2) / 2) + q - 1;
    let aad_len = (aad.len() as u64).to_be_bytes();
    let encoded_aad = match aad.len() {
        0 => Vec::new(),
        1..0xff00 => [&aad_len[6..], aad].concat(),
        0xff00..=0xffff_ffff => [&[0xff, 0xfe], &aad_len[4..], aad].concat(),
        _ => [&[0xff, 0xff], &aad_len[..], aad].concat(),
    };
    let rest = encoded_aad.chunks(16).chain(message.chunks(16)).map(pad_zeros);
    let mac = cbc_mac(aes, [framed(flags, message.len())].into_iter().chain(rest));
    let tag = xor(mac, aes.encrypt(framed(q - 1, 0)));
    Output { ciphertext: ctr(aes, framed(q - 1, 1), message), tag: tag.into() }
}
