//! CLOC v3 with AES-128.
//!
//! - **Designers:** Tetsu Iwata, Kazuhiko Minematsu, Jian Guo and Sumio Morioka.
//! - **Nonce:** must never repeat under one key.
//! - **Attacks:** none known within the designers' claims. The tag has only 64 bits.
//! - **Answers:** match the designers' code.
//!
//! A variant of CFB encrypts, and a CBC-MAC of the ciphertext makes the tag. Both chains
//! are sequential, so messages are combed, with the two calls of a step side by side.

use super::last_block::{absorb_if_any, last, last_len, leading};
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, Span, Width};
use crate::batch::key::KeySpec;
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group};
use crate::error::{Error, require};
use crate::modes::forward_key;

/// The key of CLOC, and of SILC.
pub(crate) const KEY: KeySpec = forward_key(16)
    .with_tag(8, |len| require!(len == 8, TagLength, "CLOC and SILC take a tag of 8 bytes", len));

/// The first bit of a block, as a little-endian number.
const TOP_BIT: u128 = 0x80;

pub(crate) struct Cloc<const OPEN: bool>;

impl<const OPEN: bool> Across for Cloc<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        check(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let v = start_value(group, aes);
        let state = aes.encrypt_all([v, f2(v)]);
        let [keystream, mac] = feed_back::<R, N, OPEN>(group, aes, leading, state);

        let last = last(group, |job| job.input());
        let output = last.trim(last.bytes ^ keystream);
        group.store_end(output, |job| last_len(job.input()));
        let z = mac ^ last.marker() ^ if OPEN { last.bytes } else { output };
        let closing = last.present().select(last.whole().select(f1(z), f2(z)), f2(f2(v)));
        group.deliver_tags(aes.encrypt(closing));
    }
}

/// Hashes the associated data, and adds the nonce.
#[inline(always)]
fn start_value<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    aes: &RoundKeys<R, N>,
) -> Blocks<R, N> {
    let [first, nonce, ends_whole] = group.gather_all(
        #[inline(always)]
        |job| {
            let nonce = job.nonce().padded_le() << 8 | u128::from(parameter(job));
            [
                Block::from_le(pad(job.aad().padded_le(), job.aad().len())),
                Block::from_le(pad(nonce, 1 + job.nonce().len())),
                Block::mask(last_len(job.aad()) == 16),
            ]
        },
    );
    let hash = aes.encrypt(first & first.constant(!TOP_BIT));
    let had_top_bit = first.permute([0; 16]).sign32();
    let mut hash = hash ^ (f2(hash) & had_top_bit);
    if group.any(|job| job.aad().len() > 16) {
        hash = cbc_mac::<R, N, true>(group, aes, 16, hash);
    }
    let y = hash ^ nonce;
    ends_whole.select(f1(y), f2(y))
}

/// Marks the end of the first `len` bytes, if there is room.
#[inline(always)]
fn pad(bytes: u128, len: usize) -> u128 {
    if len < 16 { bytes | 0x80 << (8 * len) } else { bytes }
}

/// Turns the words (a, b, c, d) into (b, c, d, a ^ b). The designers' other tweaks are
/// powers of this one: g1 is its square, and h, its fourth power, is `x ^ f2(x)`.
#[inline(always)]
fn f2<R: Register, const N: usize>(x: Blocks<R, N>) -> Blocks<R, N> {
    x.shift_bytes::<-4>() ^ (x ^ x.shift_bytes::<-4>()).shift_bytes::<12>()
}

/// The eighth power of [`f2`].
#[inline(always)]
fn f1<R: Register, const N: usize>(x: Blocks<R, N>) -> Blocks<R, N> {
    x ^ f2(f2(x))
}

// SILC shares the rest.

#[inline(always)]
pub(super) fn check(job: &AeadJob<'_>) -> Result<(), Error> {
    let len = job.nonce().len();
    require!(
        matches!(len, 8 | 12),
        NonceLength,
        "CLOC and SILC take a nonce of 12 or 8 bytes",
        len
    )?;
    job.check_tag_len()
}

/// The byte that names the parameter set.
#[inline(always)]
pub(super) fn parameter(job: &AeadJob<'_>) -> u8 {
    if job.nonce().len() == 12 { 0xc0 } else { 0xd0 }
}

/// Chains the associated data from byte `from` on. A partial block is filled with zeros,
/// after `0x80` if `MARKED`.
#[inline(always)]
pub(super) fn cbc_mac<'a, R: Register, const N: usize, const MARKED: bool>(
    group: Group<'_, 'a, R, N>,
    aes: &RoundKeys<R, N>,
    from: usize,
    mac: Blocks<R, N>,
) -> Blocks<R, N> {
    let aad = |job: &AeadJob<'a>| job.aad().skip(from);
    let [mac] = absorb_if_any(
        group,
        aad,
        [mac],
        #[inline(always)]
        |[mac], block| *mac = aes.encrypt(block ^ *mac),
    );
    let tail = group.tail(aad);
    let block = if MARKED { tail.padded() } else { tail.bytes };
    tail.present().select(aes.encrypt(block ^ mac), mac)
}

/// Runs the whole blocks of `part(input)` through both chains. The state is the next
/// block of keystream, and the MAC.
#[inline(always)]
pub(super) fn feed_back<'a, R: Register, const N: usize, const OPEN: bool>(
    group: Group<'_, 'a, R, N>,
    aes: &RoundKeys<R, N>,
    part: impl Fn(Bytes<'a>) -> Bytes<'a>,
    state: [Blocks<R, N>; 2],
) -> [Blocks<R, N>; 2] {
    group.transform_spans(
        |job| Span { input: part(job.input()), output: job.output() },
        state,
        #[inline(always)]
        |[keystream, mac], [input]| {
            let output = input ^ *keystream;
            let ciphertext = if OPEN { input } else { output };
            let feedback = ciphertext | input.constant(TOP_BIT);
            [*keystream, *mac] = aes.encrypt_all([feedback, ciphertext ^ *mac]);
            [output]
        },
    )
}
