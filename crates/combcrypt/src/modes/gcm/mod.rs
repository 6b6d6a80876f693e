//! GCM (NIST SP 800-38D): counter mode with a 32-bit counter, and GHASH of the ciphertext.
//!
//! Counters and hashes are kept byte-reversed.

mod ghash;

use ghash::Ghash;

use crate::aes::gf::{Order, Product, Reflected};
use crate::arch::{Block, Blocks, Bytes, Cursor, Output, Register, RoundKeys, Span, hint};
use crate::batch::Job;
use crate::batch::key::KeySpec;
use crate::drive::along::{Along, SHORT, Schedule, admitted, first_bytes};
use crate::error::{Error, require};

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

/// A multiple of every back end's `WIDE` registers, in bytes.
const WIDEST_STEP: usize = 256;

pub(crate) struct Gcm<const OPEN: bool, const CHAINED: bool = false>;

impl<const OPEN: bool, const CHAINED: bool> Along for Gcm<OPEN, CHAINED> {
    #[inline(always)]
    fn run<R: Register, const WIDE: usize, const NARROW: usize>(token: R::Token, jobs: &[Job<'_>]) {
        let mut schedule = Schedule::<R>::new(0);
        for job in admitted(jobs, Self::check) {
            let tag = Self::message::<R, WIDE, NARROW>(token, schedule.of(token, job.key), job);
            job.deliver_tag(&[tag]);
        }
    }
}

impl<const OPEN: bool, const CHAINED: bool> Gcm<OPEN, CHAINED> {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        check_lengths(job.nonce.len(), job.message_len::<CHAINED>())?;
        job.check_tag_len()
    }

    /// Writes the job's output, and returns its tag.
    ///
    /// A chained message comes as several spans. All but the last are whole wide steps, so
    /// only the counter and the pending hash pass from one to the next.
    #[inline(always)]
    fn message<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        aes: &RoundKeys<R, 1>,
        job: &Job<'_>,
    ) -> Block {
        let (len, ghash) = (job.message_len::<CHAINED>(), Ghash::<R>::new(token, job.key));
        let cursor = CHAINED.then(|| Cursor::<WIDEST_STEP>::new(Span::EMPTY, job.segments()));
        let mut span = match &cursor {
            Some(cursor) => cursor.next(),
            None => job.span(),
        };
        let j0 = j0(token, ghash, job.nonce);
        let tag_mask = aes.encrypt(j0.reverse_bytes());
        let mut next = j0.add32(Blocks::from_fn(token, |lane| Block::from_le(lane as u128 + 1)));

        // The last block of associated data still owes its multiplication by H.
        let mut hash = ghash.element(job.aad.padded_block());
        if job.aad.len() > 16 {
            let leading = (job.aad.len() - 1) / 16 * 16;
            hash = ghash.absorb::<WIDE, NARROW>(job.aad.take(leading))
                ^ ghash.element(job.aad.skip(leading).padded_block());
        }

        // The hash so far, the blocks after the bulk and the lengths share one reduction.
        let bulk = len - len % Blocks::<R, WIDE>::BYTES;
        let (mut power, lengths) = ((len - bulk).div_ceil(16) + 1, bit_lengths(job.aad.len(), len));
        let mut sum = if bulk > 0 {
            let (mut pending, mut done) = (ghash.in_lane(R::BLOCKS - 1, hash), 0);
            loop {
                let part = span.take(bulk - done);
                pending =
                    Self::wide_steps::<R, WIDE>(aes, ghash, &mut next, job, pending, part, done);
                done += part.input.len();
                match &cursor {
                    Some(cursor) if part.input.len() == span.input.len() => span = cursor.next(),
                    _ => break,
                }
                if done == bulk {
                    break;
                }
            }
            ghash.settle(pending, power) ^ ghash.term(lengths, 1)
        } else {
            ghash.two_terms([(hash, power + 1), (lengths, 1)])
        };
        let (input, output) = (span.input, span.output.slice(0, span.input.len()));
        let (mut at, len) = (input.len() - (len - bulk), input.len());
        while len - at >= SHORT {
            let blocks = Blocks::<R, NARROW>::load(token, input, at);
            let result = blocks ^ Blocks::join(aes.encrypt_all(count(&mut next)));
            result.store(output, at);
            sum = sum ^ ghash.terms(if OPEN { blocks } else { result }, power);
            (at, power) = (at + SHORT, power - SHORT / 16);
        }
        if at < len {
            let blocks = Blocks::<R, NARROW>::load_rest(token, input, at, true);
            let result = blocks ^ Blocks::join(aes.encrypt_all(count(&mut next)));
            result.store_rest(output, at, true);
            let ciphertext = if OPEN { blocks } else { result } & first_bytes(token, len - at);
            sum = sum ^ ghash.terms(ciphertext, power);
        }
        if let Some(cursor) = &cursor {
            cursor.next();
        }
        ghash.element(ghash::total(sum)) ^ tag_mask.first()
    }

    /// Runs a span of whole wide steps that starts `before` bytes into its message. Takes and
    /// returns a pending hash.
    #[inline(always)]
    fn wide_steps<R: Register, const WIDE: usize>(
        aes: &RoundKeys<R, 1>,
        ghash: Ghash<'_, R>,
        next: &mut Blocks<R, 1>,
        job: &Job<'_>,
        mut pending: Blocks<R, 1>,
        mut span: Span<'_>,
        before: usize,
    ) -> Blocks<R, 1> {
        let (usual, double) = (job.nonce.len() == 12, Blocks::<R, 8>::BYTES);
        if const { R::ROOMY } && span.input.len() >= double {
            let Span { input, output } = span.take(span.input.len() / double * double);
            let aligned = usual && before.is_multiple_of(double);
            pending = Self::bulk::<R, 8>(aes, ghash, next, aligned, pending, input, output);
            span = span.skip(input.len());
        }
        if !span.input.is_empty() {
            pending =
                Self::bulk::<R, WIDE>(aes, ghash, next, usual, pending, span.input, span.output);
        }
        pending
    }

    /// Each step hashes ciphertext during its AES rounds: when opening its own, and when
    /// sealing that of the step before. It first reduces the sum that the step before left.
    /// Takes and returns a pending hash.
    #[inline(always)]
    fn bulk<R: Register, const N: usize>(
        aes: &RoundKeys<R, 1>,
        ghash: Ghash<'_, R>,
        next: &mut Blocks<R, 1>,
        aligned: bool,
        mut pending: Blocks<R, 1>,
        input: Bytes<'_>,
        output: Output<'_>,
    ) -> Blocks<R, 1> {
        let (token, step) = (next.token(), Blocks::<R, N>::BYTES);
        let (ciphertext, lag) = if OPEN { (input, 0) } else { (output.as_bytes(), step) };
        if !OPEN {
            let keystream = Blocks::join(aes.encrypt_all::<N>(count(next)));
            (keystream ^ Blocks::load(token, input, 0)).store(output, 0);
        }
        let (mut sum, mut at) = (Product { high: pending, ..Product::zero(token) }, lag);
        while at < input.len() {
            let (from, to) = (input.slice(at, step), output.slice(at, step));
            let hashed = ciphertext.slice(at - lag, step);
            let keystream = aes.encrypt_whitened::<N>(
                count_whitened(aes, next, aligned),
                #[inline(always)]
                |slot| {
                    // Unpinned, all of this may end up after the rounds, and spill on the way.
                    if slot == 0 {
                        pending = Reflected::reduce(sum).pin();
                        sum = Product::zero(token);
                    } else if slot <= N {
                        sum = ghash.add_part::<N>(sum, pending, hashed, slot).pin();
                    }
                },
            );
            if const { OPEN && R::BLOCKS == 1 } {
                // Kept from the hash until here, the ciphertext would be spilled.
                hint::forget_memory();
            }
            (Blocks::join(keystream) ^ Blocks::load(token, from, 0)).store(to, 0);
            at += step;
        }
        pending = Reflected::reduce(sum);
        if OPEN { pending } else { ghash.step::<N>(pending, ciphertext.slice(at - step, step)) }
    }
}

/// The counter J0 in every lane.
#[inline(always)]
fn j0<R: Register>(token: R::Token, ghash: Ghash<'_, R>, nonce: Bytes<'_>) -> Blocks<R, 1> {
    if nonce.len() == 12 {
        return Blocks::splat(token, Block::from_le(nonce.padded_le() | 1 << 120)).reverse_bytes();
    }
    let mut hash = Block::ZERO;
    for at in (0..nonce.len()).step_by(16) {
        hash = ghash.times_h(hash ^ ghash.element(nonce.skip(at).padded_block()));
    }
    Blocks::splat(token, ghash.times_h(hash ^ bit_lengths(0, nonce.len())))
}

/// The element that ends a hash.
#[inline(always)]
fn bit_lengths(first: usize, second: usize) -> Block {
    let bits = |len: usize| u128::from(8 * len as u64);
    Block::from_le(bits(first) << 64 | bits(second))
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

/// Like [`count`] for a wide step, and whitened.
///
/// After a nonce of 12 bytes, steps are `aligned`: they start two past a multiple of their width. Up to
/// the next multiple nothing carries, so one XOR counts, reverses and whitens a register.
#[inline(always)]
fn count_whitened<R: Register, const N: usize>(
    aes: &RoundKeys<R, 1>,
    next: &mut Blocks<R, 1>,
    aligned: bool,
) -> [Blocks<R, 1>; N] {
    let mut blocks = count::<R, N>(next);
    let first = aes.whiten(blocks[0]);
    if aligned {
        unroll!(n < N => {
            let counter = |lane: usize| 2 + n * R::BLOCKS + lane;
            blocks[n] = if counter(R::BLOCKS) <= Blocks::<R, N>::LANES {
                let change = |lane| Block::from_be((counter(lane) ^ (2 + lane)) as u128);
                first ^ Blocks::from_fn(first.token(), change)
            } else {
                aes.whiten(blocks[n])
            };
        });
    } else {
        unroll!(n < N => {
            blocks[n] = aes.whiten(blocks[n]);
        });
    }
    blocks
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    #[test]
    fn a_message_may_use_every_counter_but_the_tags_and_no_more() {
        let longest = 16 * (u32::MAX as usize - 1);
        assert_eq!(super::check_lengths(12, longest), Ok(()));
        let error = super::check_lengths(12, longest + 1).unwrap_err();
        assert_eq!(error.kind(), crate::error::ErrorKind::MessageLength);
        assert!(error.to_string().contains(&longest.to_string()), "{error}");
    }
}
