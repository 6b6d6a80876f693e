//! GCM, GCM-SIV, OCB, XTS, PMAC and SIV.

mod gcm;
mod gcm_siv;
mod ocb;

use crate::aes::Aes;
use crate::nist::{cmac, ctr};
use crate::{Block, Input, Output, aes_mode, double, pad_one_zeros, pad_zeros, xor};

/// See [`crate::compute`].
pub fn compute(name: &str, input: &Input<'_>) -> Option<Output> {
    let &Input { key, nonce, aad, message, .. } = input;
    Some(match aes_mode(name)? {
        "gcm" => gcm::seal(&Aes::new(key), input),
        "gcm-siv" => gcm_siv::seal(input),
        "ocb" => ocb::seal(&Aes::new(key), input),
        "xts" => Output::ciphertext(xts(key, pad_zeros(nonce), message)),
        "pmac" => Output::tag(pmac(&Aes::new(key), message)),
        "siv" => {
            let strings: Vec<_> = [aad, nonce].into_iter().filter(|s| !s.is_empty()).collect();
            siv(key, &strings, message)
        }
        _ => return None,
    })
}

/// `start + l * x^ntz(1)`, that plus `l * x^ntz(2)`, and so on.
fn offsets(start: Block, l: Block) -> impl Iterator<Item = Block> {
    (1u64..).scan(start, move |offset, i| {
        *offset = xor(*offset, (0..i.trailing_zeros()).fold(l, |term, _| double(term)));
        Some(*offset)
    })
}

/// The full PMAC tag (Black and Rogaway, Eurocrypt 2002).
pub fn pmac(aes: &Aes, message: &[u8]) -> Block {
    let l = aes.encrypt([0; 16]);
    let (head, last) = message.split_at(message.len().saturating_sub(1) / 16 * 16);
    let masked = head.chunks(16).zip(offsets([0; 16], l)).map(|(m, z)| xor(pad_zeros(m), z));
    let sum = masked.map(|x| aes.encrypt(x)).fold([0; 16], xor);
    let inverse_term = if l[15] & 1 == 1 { 1 << 127 | 0x43 } else { 0 };
    let l_over_x = (u128::from_be_bytes(l) >> 1 ^ inverse_term).to_be_bytes();
    aes.encrypt(match last.try_into() {
        Ok(whole) => xor(xor(sum, whole), l_over_x),
        Err(_) => xor(sum, pad_one_zeros(last)),
    })
}

/// Encrypts one data unit (IEEE 1619, section 5.3.2).
pub fn xts(key: &[u8], tweak: Block, message: &[u8]) -> Vec<u8> {
    let (key1, key2) = key.split_at(key.len() / 2);
    let (aes, mut t) = (Aes::new(key1), Aes::new(key2).encrypt(tweak));
    let reversed = |block| u128::from_le_bytes(block).to_be_bytes();
    let mut encrypt_next = |plaintext: &[u8]| {
        let ciphertext = xor(aes.encrypt(xor(pad_zeros(plaintext), t)), t);
        t = reversed(double(reversed(t)));
        ciphertext
    };
    let (whole, partial) = message.split_at(message.len() / 16 * 16);
    let mut ciphertext: Vec<u8> = whole.chunks(16).flat_map(&mut encrypt_next).collect();
    if !partial.is_empty() {
        let cc = ciphertext.split_off(whole.len() - 16);
        let (c_m, cp) = cc.split_at(partial.len());
        ciphertext.extend(encrypt_next(&[partial, cp].concat()));
        ciphertext.extend(c_m);
    }
    ciphertext
}

/// SIV-ENCRYPT (RFC 5297, section 2.6). The tag is V.
pub fn siv(key: &[u8], strings: &[&[u8]], message: &[u8]) -> Output {
    let (k1, k2) = key.split_at(key.len() / 2);
    let aes = Aes::new(k1);
    let d = strings.iter().fold(cmac(&aes, &[0; 16]), |d, s| xor(double(d), cmac(&aes, s)));
    let t = match message.split_last_chunk() {
        Some((head, &end)) => [head, &xor(end, d)].concat(),
        None => xor(double(d), pad_one_zeros(message)).to_vec(),
    };
    let v = cmac(&aes, &t);
    let mut q = v;
    q[8] &= 0x7f;
    q[12] &= 0x7f;
    Output { ciphertext: ctr(&Aes::new(k2), q, message), tag: v.into() }
}
