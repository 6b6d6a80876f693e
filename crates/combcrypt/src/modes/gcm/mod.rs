//! GCM (NIST SP 800-38D): counter mode with a 32-bit counter, and GHASH of the ciphertext.
//!
//! Whole chunks go along each message. Nonces, what is left of each message, and tags go
//! across the group. Counters and hashes are kept byte-reversed.

mod ghash;

use ghash::{Ghash, Powers};

use crate::Error;
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys};
use crate::engine::{Along, CHUNK, Group, Mode, bulk_len, rank_by_remainder};
use crate::error::require;
use crate::job::Job;
use crate::key::KeySpec;

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, ghash::KEY_BLOCKS, ghash::expand).with_tag(16, |len| {
        let allowed = matches!(len, 4 | 8 | 12..=16);
        require!(allowed, TagLength, "AES-GCM takes a tag of 4, 8 or 12 to 16 bytes", len)
    })
}

/// The standard's upper limit on nonces and associated data, 2^61 bytes, fits no memory.
#[inline(always)]
fn check_lengths(nonce: usize, message: usize) -> Result<(), Error> {
    require!(nonce > 0, NonceLength, "AES-GCM takes a nonce of at least 1 byte", nonce)?;
    require!(
        message as u64 <= (1 << 36) - 32,
        MessageLength,
        "AES-GCM takes a message of at most 68719476704 (2^36 - 32) bytes",
        message
    )
}

pub(crate) struct Gcm<const OPEN: bool>;

impl<const OPEN: bool> Mode for Gcm<OPEN> {
    const HEAVY: bool = true;

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_lengths(job.nonce.len(), job.input.len())?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.input.len() % CHUNK / 16
    }

    #[inline(always)]
    fn rank(job: &Job<'_>) -> u8 {
        rank_by_remainder(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let ghash = Ghash::new(group);
        let [j0, first_aad, bits] = group.gather_all(
            #[inline(always)]
            |job| [usual_j0(job.nonce), job.aad.padded_block(), bit_lengths(job.aad, job.input)],
        );
        let (zero, one) = (j0.constant(0), j0.constant(1));
        let mut j0 = j0.reverse_bytes();
        if group.any(|job| job.nonce.len() != 12) {
            let hash = ghash.absorb(group, zero, |job| job.nonce);
            let hash = ghash.step(hash, group.gather(|job| bit_lengths(Bytes::EMPTY, job.nonce)));
            j0 = group.mask(|job| job.nonce.len() == 12).select(j0, hash);
        }

        // A block of zeros leaves a new hash at zero, so empty data needs no exception.
        let mut hash = ghash.step(zero, first_aad.reverse_bytes());
        if group.any(|job| job.aad.len() > 16) {
            [hash] = group.along::<LongAad, 1>([hash]);
            hash = ghash.absorb(group, hash, |job| LongAad::split(job).1);
        }

        let first = j0.add32(one);
        let [mut counter, hash] = group.along::<Self, 2>([first, hash]);
        let [mut hash] = group.transform(
            bulk_len,
            [hash],
            #[inline(always)]
            |[hash], [input]| {
                let output = input ^ aes.encrypt(counter.reverse_bytes());
                counter = counter.add32(one);
                *hash = ghash.step(*hash, if OPEN { input } else { output }.reverse_bytes());
                [output]
            },
        );

        if group.any_tail() {
            let whole_blocks = bits.shr64(7) & bits.constant(0xffff_ffff);
            let keystream = aes.encrypt(first.add32(whole_blocks).reverse_bytes());
            let tail = group.tail(|job| job.input);
            let output = tail.bytes ^ keystream;
            let ciphertext = if OPEN { tail.bytes } else { tail.trim(output) };
            hash = tail.present().select(ghash.step(hash, ciphertext.reverse_bytes()), hash);
            group.store_tail(output);
        }
        let tag_mask = aes.encrypt(j0.reverse_bytes());
        group.deliver_tags(ghash.step(hash, bits).reverse_bytes() ^ tag_mask);
    }
}

/// The block J0 for a nonce of 12 bytes. Other nonces are hashed instead.
#[inline(always)]
fn usual_j0(nonce: Bytes<'_>) -> Block {
    if nonce.len() == 12 { Block::from_le(nonce.padded_le() | 1 << 120) } else { Block::ZERO }
}

/// The element that ends a hash.
#[inline(always)]
fn bit_lengths(first: Bytes<'_>, second: Bytes<'_>) -> Block {
    let bits = |bytes: Bytes<'_>| u128::from(8 * bytes.len() as u64);
    Block::from_le(bits(first) << 64 | bits(second))
}

/// Each step hashes ciphertext during its AES rounds: when opening its own, and when
/// sealing that of the step before.
impl<const OPEN: bool> Along<2> for Gcm<OPEN> {
    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [counter, hash]: [&mut Block; 2],
    ) {
        let (input, output, end) = (job.input, job.output, bulk_len(job));
        let (powers, step) = (Powers::<R, N>::new(token, job), Blocks::<R, N>::BYTES);
        let lanes = Blocks::<R, 1>::from_fn(token, |lane| Block::from_le(lane as u128));
        let mut next = lanes.add32(Blocks::splat(token, *counter));
        let mut sum = *hash;

        if !OPEN {
            let keystream = Blocks::join(aes.encrypt_all::<N>(count(&mut next)));
            (keystream ^ Blocks::load(token, input, 0)).store(output, 0);
        }
        let mut at = if OPEN { 0 } else { step };
        while at < end {
            let (ciphertext, from) =
                if OPEN { (input, at) } else { (output.as_bytes(), at - step) };
            let mut stride = powers.begin(sum, ciphertext.slice(from, step));
            let keystream = aes.encrypt_beside::<N>(
                count(&mut next),
                #[inline(always)]
                |slot| stride.advance(slot),
            );
            sum = stride.finish();
            (Blocks::join(keystream) ^ Blocks::load(token, input, at)).store(output, at);
            at += step;
        }
        if !OPEN {
            sum = powers.hash(sum, output.as_bytes().slice(end - step, step));
        }
        (*counter, *hash) = (next.as_blocks()[0], sum);
    }
}

/// `N` registers of counter blocks, from the register of counters `next` onwards.
#[inline(always)]
fn count<R: Register, const N: usize>(next: &mut Blocks<R, 1>) -> [Blocks<R, 1>; N] {
    let mut blocks = [*next; N];
    for n in 0..N {
        blocks[n] = next.reverse_bytes();
        *next = next.add32(next.constant(R::BLOCKS as u128));
    }
    blocks
}

/// Hashes whole chunks of associated data.
struct LongAad;

impl LongAad {
    /// What follows the first block: the whole chunks, and the rest.
    #[inline(always)]
    fn split<'a>(job: &Job<'a>) -> (Bytes<'a>, Bytes<'a>) {
        let further = job.aad.skip(16);
        let bulk = further.len() / CHUNK * CHUNK;
        (further.take(bulk), further.skip(bulk))
    }
}

impl Along<1> for LongAad {
    #[inline(always)]
    fn applies(job: &Job<'_>) -> bool {
        !Self::split(job).0.is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        _: &RoundKeys<R, 1>,
        [hash]: [&mut Block; 1],
    ) {
        let (powers, step) = (Powers::<R, N>::new(token, job), Blocks::<R, N>::BYTES);
        let (bulk, mut sum) = (Self::split(job).0, *hash);
        for at in (0..bulk.len()).step_by(step) {
            sum = powers.hash(sum, bulk.slice(at, step));
        }
        *hash = sum;
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    #[test]
    fn a_message_may_use_every_counter_but_the_tags_and_no_more() {
        let longest = 16 * (u32::MAX as usize - 1);
        assert_eq!(super::check_lengths(12, longest), Ok(()));
        let error = super::check_lengths(12, longest + 1).unwrap_err();
        assert_eq!(error.kind(), crate::ErrorKind::MessageLength);
        assert!(error.to_string().contains(&longest.to_string()), "{error}");
    }
}
