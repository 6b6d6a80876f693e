//! CLOC, SILC, JAMBU, McOE-G and POET.

use super::{blocks, cipher, fill, mul_reflected, pad, sealed, split_last};
use crate::{Input, Output, xor_bytes};

const TOP_BIT: u128 = 1 << 127;

/// The parameter byte of CLOC and SILC, then the nonce.
fn labelled_nonce(nonce: &[u8]) -> Vec<u8> {
    [&[if nonce.len() == 12 { 0xc0 } else { 0xd0 }], nonce].concat()
}

/// The encryption of CLOC and SILC.
fn cipher_feedback(e: impl Fn(u128) -> u128, mut feedback: u128, message: &[u8]) -> Vec<u8> {
    let mut ciphertext = Vec::new();
    for block in message.chunks(16) {
        let block = xor_bytes(block, &e(feedback).to_be_bytes());
        feedback = fill(&block) | TOP_BIT;
        ciphertext.extend(block);
    }
    ciphertext
}

/// Drops the first `bits` bits, and appends their XOR with as many more.
fn tweak(x: u128, bits: u32) -> u128 {
    (x << bits) | ((x ^ (x << bits)) >> (128 - bits))
}

pub fn cloc(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let rho = |power, x| (0..power).fold(x, |x, _| tweak(x, 32));
    let close = |last: &[u8], x| rho(if last.len() == 16 { 8 } else { 1 }, x);

    let mut aad = input.aad.chunks(16).map(pad);
    let first = aad.next().unwrap_or(pad(&[]));
    let hash = rho(if first & TOP_BIT == 0 { 0 } else { 4 }, e(first & !TOP_BIT));
    let hash = aad.fold(hash, |hash, block| e(hash ^ block));
    let v = close(split_last(input.aad, 16).1, hash ^ pad(&labelled_nonce(input.nonce)));

    let ciphertext = cipher_feedback(&e, v, input.message);
    let (leading, last) = split_last(&ciphertext, 16);
    let mac = blocks(leading).fold(e(rho(1, v)), |mac, block| e(mac ^ block));
    let tag = e(if last.is_empty() { rho(2, v) } else { close(last, mac ^ pad(last)) });
    sealed(ciphertext, tag)
}

pub fn silc(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let hash = |start, bytes: &[u8]| {
        tweak(blocks(bytes).fold(e(start), |mac, block| e(mac ^ block)) ^ bytes.len() as u128, 8)
    };
    let v = hash(fill(&labelled_nonce(input.nonce)) >> (8 * (15 - input.nonce.len())), input.aad);
    let ciphertext = cipher_feedback(&e, v, input.message);
    let tag = e(hash(tweak(v, 8), &ciphertext));
    sealed(ciphertext, tag)
}

pub fn jambu(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let halves = |block: u128| ((block >> 64) as u64, block as u64);
    let words = |bytes: &[u8]| -> Vec<u64> {
        [bytes, &[0x80]].concat().chunks(8).map(|word| halves(fill(word)).0).collect()
    };
    let (mut state, mut r) = (fill(input.nonce), 0);
    let mut round = |constant: u64, data: u64| {
        let (y, z) = halves(e(state));
        let (f, g) = (y ^ r ^ (constant << 56), z ^ data);
        (state, r) = (u128::from(f) << 64 | u128::from(g), r ^ g);
        (data ^ f).to_be_bytes()
    };
    round(5, 0);
    for word in words(input.aad) {
        round(1, word);
    }
    let mut ciphertext: Vec<u8> = words(input.message).iter().flat_map(|&w| round(0, w)).collect();
    ciphertext.truncate(input.message.len());
    round(3, 0);
    let (y, z) = halves(e(state));
    Output { ciphertext, tag: (y ^ z ^ r).to_be_bytes().into() }
}

/// `bytes`, filled up with the start of `tau`.
fn steal(bytes: &[u8], tau: u128) -> u128 {
    fill(bytes) | tau.unbounded_shr(8 * bytes.len() as u32)
}

/// The first `len` bytes as ciphertext, and the others as the tag.
fn split_tag(output: &[u128], len: usize) -> Output {
    let mut ciphertext: Vec<u8> = output.iter().flat_map(|block| block.to_be_bytes()).collect();
    let tag = ciphertext.split_off(len);
    Output { ciphertext, tag }
}

pub fn mcoe_g(input: &Input<'_>) -> Output {
    let (e, h) = (cipher(&input.key[..16]), fill(&input.key[16..]));
    let tweaked = |u, x| {
        let mask = mul_reflected(u, h);
        e(x ^ mask) ^ mask
    };
    let mut u = 0;
    let mut feed = |x| {
        let y = tweaked(u, x);
        u = x ^ y;
        y
    };
    let header = [input.nonce, &(input.aad.len() as u32).to_be_bytes(), input.aad].concat();
    let tau = blocks(&header).fold(0, |_, block| feed(block));

    let (whole, rest) = input.message.split_at(input.message.len() / 16 * 16);
    let mut output: Vec<u128> = blocks(whole).map(&mut feed).collect();
    if !rest.is_empty() {
        output.push(feed(steal(rest, tau) ^ tweaked(u128::MAX, rest.len() as u128)));
    }
    output.push(feed(tau));
    split_tag(&output, input.message.len())
}

pub fn poet(input: &Input<'_>) -> Output {
    let [key_e, l, key_f] = [0, 1, 2].map(cipher(input.key));
    let (e, f) = (cipher(&key_e.to_be_bytes()), cipher(&key_f.to_be_bytes()));

    let (mut sum, mut mask) = (0, l);
    for block in blocks(&[&[0; 16], input.aad, input.nonce, &[0x80]].concat()) {
        sum ^= e(block ^ mask);
        mask = mul_reflected(TOP_BIT >> 1, mask);
    }
    let (tau, s) = (e(sum), e((8 * input.message.len() as u128).swap_bytes()));

    let (mut x, mut y) = (tau, tau ^ 1);
    let mut step = |block| {
        x = f(x) ^ block;
        f(std::mem::replace(&mut y, e(x))) ^ y
    };
    let (leading, last) = split_last(input.message, 16);
    let mut output: Vec<u128> = blocks(leading).map(&mut step).collect();
    output.extend([step(steal(last, tau) ^ s) ^ s, step(tau) ^ tau]);
    split_tag(&output, input.message.len())
}
