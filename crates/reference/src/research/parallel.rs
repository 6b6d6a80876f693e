//! OTR, COBRA, COPA and Julius.

use super::{blocks, cipher, fill, mul, pad, sealed, split_last};
use crate::{Input, Output, xor_bytes};

fn bytes(blocks: [u128; 2]) -> Vec<u8> {
    blocks.map(u128::to_be_bytes).concat()
}

/// Up to 32 bytes, followed by zeros.
fn pair(bytes: &[u8]) -> [u128; 2] {
    let (first, second) = bytes.split_at(bytes.len().min(16));
    [fill(first), fill(second)]
}

/// The digest of OTR and COPA. The last block's mask is multiplied by one of `factors`:
/// the first if the block is whole.
fn masked_sum(e: impl Fn(u128) -> u128, mut mask: u128, bytes: &[u8], factors: [u128; 2]) -> u128 {
    let ((leading, last), mut sum) = (split_last(bytes, 16), 0);
    for block in blocks(leading) {
        sum ^= e(block ^ mask);
        mask = mul(2, mask);
    }
    e(sum ^ pad(last) ^ mul(factors[usize::from(last.len() < 16)], mask))
}

pub fn otr(input: &Input<'_>, serial: bool) -> Output {
    let e = cipher(input.key);
    let digest = match split_last(input.aad, 16) {
        (_, []) => 0,
        (leading, last) if serial => {
            let mac = blocks(leading).fold(0, |mac, block| e(mac ^ block));
            e(mac ^ pad(last) ^ mul(if last.len() == 16 { 4 } else { 2 }, e(0)))
        }
        _ => masked_sum(&e, e(0), input.aad, [5, 3]),
    };
    let nonce = fill(&[&[1], input.nonce].concat()) >> (8 * (15 - input.nonce.len()));
    let mut l = e(nonce ^ ((input.tag_len as u128) << 124));
    if serial {
        l = mul(2, l ^ digest);
    }

    let (body, rest) = split_last(input.message, 32);
    let (mut ciphertext, mut sum) = (Vec::new(), 0);
    for [a, b] in body.chunks(32).map(pair) {
        let x = e(a ^ l) ^ b;
        ciphertext.extend(bytes([x, e(x ^ mul(3, l)) ^ a]));
        (sum, l) = (sum ^ b, mul(2, l));
    }
    if rest.len() <= 16 {
        ciphertext.extend(xor_bytes(rest, &e(l).to_be_bytes()));
        sum ^= pad(rest);
    } else {
        let a = fill(&rest[..16]);
        let z = e(a ^ l);
        let y = xor_bytes(&rest[16..], &z.to_be_bytes());
        l = mul(3, l);
        sum ^= z ^ pad(&y);
        ciphertext.extend((a ^ e(pad(&y) ^ l)).to_be_bytes());
        ciphertext.extend(y);
    }
    let tag = e(sum ^ mul(if matches!(rest.len(), 16 | 32) { 7 } else { 5 }, l));
    sealed(ciphertext, if serial { tag } else { tag ^ digest })
}

pub fn cobra(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let (l, j, nonce) = (e(0), e(1), fill(input.nonce));
    let (whole, rest) = input.message.split_at(input.message.len() / 32 * 32);
    let (d, r) = (whole.len() / 32, rest.len());
    let mut sum = r as u128;
    let mut seal = |v: &mut u128, plaintext: &[u8], masks: [u128; 2]| {
        let [x1, x2] = pair(plaintext);
        let p1 = mul(*v, l) ^ x1;
        *v = mul(p1, l) ^ x2;
        let rho = e(masks[0] ^ *v);
        let sigma = e(masks[1] ^ p1 ^ rho);
        sum ^= rho ^ sigma;
        bytes([p1 ^ rho, *v ^ sigma])
    };

    let (mut v, mut mask, mut output) = (l ^ nonce, mul(4, l), Vec::new());
    for plaintext in whole.chunks(32) {
        output.extend(seal(&mut v, plaintext, [mask, mask ^ l]));
        mask = mul(2, mask);
    }
    if r > 0 || d == 0 {
        let (end, masks) = (output.len(), [mul(7, mask), mul(7, mask ^ l)]);
        if r >= 17 && d >= 1 {
            let stolen = output.split_off(end - (32 - r));
            output.extend(seal(&mut v, &[rest, &stolen].concat(), masks));
        } else if r <= 16 && d >= 2 {
            let last = output.split_off(end - 16);
            let stolen: Vec<u8> = output.drain(end - 48 + r..end - 32).collect();
            output.extend(seal(&mut v, &[rest, &stolen, &last].concat(), masks));
        } else {
            output.extend(xor_bytes(rest, &bytes([8, 9].map(|c| e(mul(c, j) ^ mul(v, l))))));
            seal(&mut v, rest, [mul(4, j), mul(5, j)]);
        }
        mask = mul(2, mask);
    }

    let (leading, last) = input.aad.split_at(input.aad.len() / 16 * 16);
    let u = e(mul(2, j) ^ blocks(leading).fold(j, |b, block| mul(b ^ block, j)) ^ pad(last));
    let theta = mask ^ l;
    sealed(output, e(mul(5, theta) ^ e(mul(3, theta) ^ sum) ^ nonce ^ u))
}

pub fn copa(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let l = e(0);
    let header = [input.aad, input.nonce].concat();
    let mut s = l ^ masked_sum(&e, mul(3, mul(3, mul(3, l))), &header, [3, mul(3, 3)]);

    let (leading, last) = split_last(input.message, 16);
    let padded = last.len() < 16;
    let with_factors = blocks(leading).map(|block| (block, 1));
    let (mut output, mut sum, mut alpha, mut beta) = (Vec::new(), 0, 0, l);
    for (block, factor) in with_factors.chain([(pad(last), if padded { 7 } else { 1 })]) {
        (alpha, beta) = (mul(factor, mul(3, beta)), mul(2, beta));
        s ^= e(block ^ alpha);
        sum ^= block;
        output.extend((e(s) ^ beta).to_be_bytes());
    }
    output.extend((e(s ^ e(sum ^ mul(3, alpha))) ^ mul(7, beta)).to_be_bytes());
    output.push(u8::from(padded));
    Output::ciphertext(output)
}

pub fn julius(input: &Input<'_>) -> Output {
    let e = cipher(input.key);
    let (delta, len) = (e(0), input.message.len());
    let n = 1 + len.div_ceil(16);
    let body = [&vec![0; 16 * n - len], input.message].concat();
    let header = [1, fill(input.nonce), (input.aad.len() as u128) << 64 | len as u128];
    let hashed = header.into_iter().chain(blocks(input.aad)).chain(blocks(&body));
    let mu = e(hashed.fold(0, |hash, block| mul(hash, delta) ^ block));

    let mut masks: Vec<u128> =
        std::iter::successors(Some(mu), |&mask| Some(mul(mask, delta))).take(n + 1).collect();
    if n % 2 == 1 {
        masks.insert(1, masks[0] ^ masks[1]);
    }
    let output = blocks(&body).zip(masks).flat_map(|(block, mask)| e(block ^ mask).to_be_bytes());
    Output::ciphertext(output.collect())
}
