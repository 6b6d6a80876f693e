//! GCM (NIST SP 800-38D): counter mode with a 32-bit counter, and GHASH of the ciphertext.
//!
//! Counters and hashes are kept byte-reversed.

mod short;

use std::ops::Range;

use super::ghash::{self, Ghash, bit_lengths};
use crate::aes::gf::{Order, Product, Reflected};
use crate::arch::{
    Block, Blocks, Bytes, Kernel, OneKey, Output, Register, Span, Whitened, Width, hint, place,
};
use crate::batch::key::{Entry, KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::along::{Along, SHORT, Steps, Upcoming, WIDEST, first_bytes, schedule};
use crate::error::{Error, require};

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, ghash::KEY_BLOCKS, expand).with_tag(16, |len| {
        let allowed = matches!(len, 4 | 8 | 12..=16);
        require!(allowed, TagLength, "AES-GCM takes a tag of 4, 8 or 12 to 16 bytes", len)
    })
}

fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, ghash::AES);
    setup.encrypt(ghash::AES, Block::ZERO, ghash::H);
    setup.across::<RaiseH, _>(());
}

/// Turns `E(0)` into the table of its powers that every back end needs.
struct RaiseH;

impl Kernel<(&mut [Entry<'_>], ())> for RaiseH {
    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, (keys, ()): (&mut [Entry<'_>], ())) {
        #[inline(always)]
        fn blocks<'e>(entry: &'e mut Entry<'_>) -> &'e mut [Block] {
            entry.1
        }
        for keys in keys.chunks_mut(Blocks::<R, N>::LANES) {
            let h = ghash::gather::<R, N, _>(token, keys, blocks, ghash::H).reverse_bytes();
            ghash::scatter(keys, blocks, ghash::H, Reflected::factor(h));
            ghash::raise::<R, N, _>(token, keys, blocks, [ghash::HIGHEST, 4, 32]);
        }
    }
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

pub(crate) struct Gcm<const OPEN: bool, const CHAINED: bool = false>;

impl<const OPEN: bool, const CHAINED: bool> Along for Gcm<OPEN, CHAINED> {
    type Kind = Aead;

    const KEY: Range<usize> = ghash::SHORT_KEY;
    const LONG_KEY: Range<usize> = 0..ghash::SHORT_KEY.start;

    type Begun<R: Register, const NARROW: usize> = ();

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        check_lengths(job.nonce().len(), job.message_len::<CHAINED>())?;
        job.check_tag_len()
    }

    type Short<R: Register> = short::Keystream<R>;

    const SHORT_IN_LANES: bool = true;

    #[inline(always)]
    fn begin_short<R: Register, const NARROW: usize>(
        token: R::Token,
        jobs: &[&AeadJob<'_>],
    ) -> Option<Self::Short<R>> {
        // Software AES gains nothing from a key in each lane.
        if const { CHAINED || R::BLOCKS == 1 || R::PREPARES_KEYS } {
            None
        } else {
            short::begin(token, jobs)
        }
    }

    #[inline(always)]
    fn finish_short<R: Register, const NARROW: usize>(
        token: R::Token,
        jobs: &[&AeadJob<'_>],
        keystream: Self::Short<R>,
    ) {
        if const { !(CHAINED || R::BLOCKS == 1 || R::PREPARES_KEYS) } {
            short::finish::<R, NARROW, OPEN>(token, jobs, keystream);
        }
    }

    #[inline(always)]
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(_: R::Token, _: &AeadJob<'_>) {}

    #[inline(always)]
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        (): (),
        later: &[&AeadJob<'_>],
    ) {
        let (len, aad) = (job.input().len(), job.aad());
        if const { !CHAINED } && len <= WIDEST && is_usual(job) {
            // Most of a short packet's cost is the instructions around its few blocks. In a copy
            // of their own, they share no registers or branches with the other cases.
            let mut message = Message::<R, OPEN>::new(token, job);
            let (hash, lengths) = (place::<R>(token, aad, 0), bit_lengths(aad.len(), len));
            let hash = (message.ghash.element(hash), power(len) + 1);
            let sum = message.ghash.two_terms([hash, (lengths, 1)]);
            job.deliver_tag(&[message.narrow_steps::<NARROW>(job.span(), len, sum)]);
        } else {
            let mut message = Message::<R, OPEN>::new(token, job);
            if const { !CHAINED } {
                message.upcoming = Upcoming::new(job, later);
            }
            job.deliver_tag(&[message.run::<WIDE, NARROW, CHAINED>(job)]);
        }
    }
}

/// One job on its way through GCM.
struct Message<'j, R: Register, const OPEN: bool> {
    aes: OneKey<'j, R>,
    ghash: Ghash<'j, R>,
    /// The counter J0 in every lane.
    j0: Blocks<R, 1>,
    /// The counters for the next register.
    next: Blocks<R, 1>,
    upcoming: Upcoming,
}

impl<'j, R: Register, const OPEN: bool> Message<'j, R, OPEN> {
    #[inline(always)]
    fn new(token: R::Token, job: &AeadJob<'j>) -> Self {
        let ghash = Ghash::new(token, job.key().blocks());
        let j0 = j0(token, ghash, job.nonce());
        let next = j0.add32(Blocks::from_fn(token, |lane| Block::from_le(lane as u128 + 1)));
        Self { aes: schedule(token, job, ghash::AES), ghash, j0, next, upcoming: Upcoming::NONE }
    }

    /// Writes the output of any job, and returns its tag.
    #[inline(always)]
    fn run<const WIDE: usize, const NARROW: usize, const CHAINED: bool>(
        &mut self,
        job: &AeadJob<'_>,
    ) -> Block {
        let (ghash, aad, len) = (self.ghash, job.aad(), job.message_len::<CHAINED>());
        let hash = ghash.aad::<WIDE, NARROW>(aad);

        let (mut pending, usual) = (ghash.in_lane(R::BLOCKS - 1, hash), job.nonce().len() == 12);
        let mut room = Blocks::<R, 16>::splat(pending.token(), Block::ZERO);
        let room = if CHAINED { room.as_blocks_mut() } else { &mut [] };
        let scratch = Output::from(Block::flatten_mut(room));
        let mut steps = Steps::<CHAINED>::new(job, scratch);
        if const { R::ROOMY } {
            pending = self.wide_steps::<8, CHAINED>(pending, &mut steps, usual);
        }
        pending = self.wide_steps::<WIDE, CHAINED>(pending, &mut steps, usual);

        let left = steps.left();
        let sum = ghash.settle(pending, power(left)) ^ ghash.term(bit_lengths(aad.len(), len), 1);
        if const { CHAINED } {
            steps.take(
                left,
                #[inline(always)]
                |span| self.narrow_steps::<NARROW>(span, left, sum),
            )
        } else {
            self.narrow_steps::<NARROW>(job.span(), left, sum)
        }
    }

    /// Runs the last `left` bytes of a span, which end the message, and returns the tag. Their
    /// terms share one reduction with `sum`, which has all the others.
    #[inline(always)]
    fn narrow_steps<const N: usize>(
        &mut self,
        Span { input, output }: Span<'_>,
        mut left: usize,
        mut sum: Product<R, 1>,
    ) -> Block {
        let (token, ghash, len) = (self.j0.token(), self.ghash, input.len());
        let (tail, output) = (Blocks::<R, N>::load_tail(token, input, true), output.slice(0, len));
        let (mut from, mut to) = (input.slice(len - left, left), output.slice(len - left, left));
        while left > SHORT {
            let blocks = Blocks::<R, N>::load(token, from, 0);
            let result = blocks ^ self.aes.encrypt(count(&mut self.next));
            result.store(to, 0);
            sum = sum ^ ghash.terms(if OPEN { blocks } else { result }, power(left));
            left -= SHORT;
            (from, to) = (from.slice(SHORT, left), to.slice(SHORT, left));
        }

        let (keystream, mask) = if const { N == 1 } {
            self.last_keystream::<N, 2>()
        } else if const { N == 2 } {
            self.last_keystream::<N, 3>()
        } else {
            self.last_keystream::<N, 5>()
        };
        let ciphertext = last_step::<R, N, OPEN>(Span { input, output }, left, tail, keystream);
        ghash.element(ghash::total(sum ^ ghash.terms(ciphertext, power(left)))) ^ mask
    }

    /// `N` registers of keystream and the tag's mask, from one call on `ALL`, which is one more.
    #[inline(always)]
    fn last_keystream<const N: usize, const ALL: usize>(&mut self) -> (Blocks<R, N>, Block) {
        let mut counters = count::<R, ALL>(&mut self.next);
        counters.set_part(N, self.j0.reverse_bytes());
        let (all, mut keystream) = (self.aes.encrypt(counters), Blocks::repeat(self.j0));
        unroll!(n < N => {
            keystream.set_part(n, all.part(n));
        });
        (keystream, all.part(N).first())
    }

    /// Takes steps of `N` registers, and leaves at least a byte for the narrow ones, which also
    /// make the tag's mask. Takes and returns a pending hash.
    ///
    /// Each step hashes ciphertext during its AES rounds: when opening its own, and when
    /// sealing that of the step before. It first reduces the sum that the step before left.
    #[inline(always)]
    fn wide_steps<const N: usize, const CHAINED: bool>(
        &mut self,
        mut pending: Blocks<R, 1>,
        steps: &mut Steps<'_, CHAINED>,
        aligned: bool,
    ) -> Blocks<R, 1> {
        let (token, step, ghash) = (pending.token(), Blocks::<R, N>::BYTES, self.ghash);
        if steps.left() <= step {
            return pending;
        }
        let mut before = Bytes::EMPTY;
        if !OPEN {
            before = steps.take(
                step,
                #[inline(always)]
                |span| self.wide_step::<N>(span, aligned, |_| {}),
            );
        }
        let mut sum = Product { high: pending, ..Product::zero(token) };
        while steps.left() > step {
            before = steps.take(
                step,
                #[inline(always)]
                |span| {
                    let hashed = if OPEN { span.input } else { before };
                    self.wide_step::<N>(
                        span,
                        aligned,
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
                    )
                },
            );
        }
        pending = Reflected::reduce(sum);
        if OPEN { pending } else { ghash.step::<N>(pending, before) }
    }

    /// Counter mode on `N` registers, with `between` among its rounds. Returns the output.
    #[inline(always)]
    fn wide_step<'s, const N: usize>(
        &mut self,
        Span { input, output }: Span<'s>,
        aligned: bool,
        between: impl FnMut(usize),
    ) -> Bytes<'s> {
        self.upcoming.prefetch(input, Blocks::<R, N>::BYTES);
        let counters = count_whitened(&self.aes, &mut self.next, aligned);
        let keystream = self.aes.interleave::<Whitened, N>(counters, between, |_, _| None);
        if const { OPEN && R::BLOCKS == 1 } {
            // Kept from the hash until here, the ciphertext would be spilled.
            hint::forget_memory();
        }
        (keystream ^ Blocks::load(keystream.token(), input, 0)).store(output, 0);
        output.as_bytes()
    }
}

/// Applies `keystream` to the last `left` bytes of a span, and returns their ciphertext, padded
/// with zeros. `tail` is from [`Blocks::load_tail`].
#[inline(always)]
fn last_step<R: Register, const N: usize, const OPEN: bool>(
    Span { input, output }: Span<'_>,
    left: usize,
    tail: Block,
    keystream: Blocks<R, N>,
) -> Blocks<R, N> {
    let (token, at, output) = (keystream.token(), input.len() - left, output.slice(0, input.len()));
    if left == SHORT && !R::MASKED {
        let blocks = Blocks::load(token, input, at);
        (blocks ^ keystream).store(output, at);
        return if OPEN { blocks } else { blocks ^ keystream };
    }
    let blocks = Blocks::load_rest_with(token, input.slice(at, left), 0, tail);
    (blocks ^ keystream).store_rest(output, at, true);
    (if OPEN { blocks } else { blocks ^ keystream }) & first_bytes(token, left)
}

/// Whether the job has the usual nonce, and at most a block of associated data.
#[inline(always)]
fn is_usual(job: &AeadJob<'_>) -> bool {
    job.nonce().len() == 12 && job.aad().len() <= 16
}

/// The power of H for the first of a message's last `left` bytes. The lengths take H itself.
#[inline(always)]
fn power(left: usize) -> usize {
    (left + 31) / 16
}

/// The block J0 for a nonce of 12 bytes.
#[inline(always)]
fn usual_j0(nonce: Bytes<'_>) -> Block {
    let end = u64::from(u32::from_le_bytes(nonce.array(8))) | 1 << 56;
    Block::from_halves(nonce.array(0), end.to_le_bytes())
}

/// The counter J0 in every lane.
#[inline(always)]
fn j0<R: Register>(token: R::Token, ghash: Ghash<'_, R>, nonce: Bytes<'_>) -> Blocks<R, 1> {
    if nonce.len() == 12 {
        return Blocks::splat(token, usual_j0(nonce)).reverse_bytes();
    }
    hint::cold();
    let mut hash = Block::ZERO;
    for at in (0..nonce.len()).step_by(16) {
        hash = ghash.times_h(hash ^ ghash.element(nonce.skip(at).padded_block()));
    }
    Blocks::splat(token, ghash.times_h(hash ^ bit_lengths(0, nonce.len())))
}

/// `N` registers of counter blocks, from the register of counters `next` onwards.
#[inline(always)]
fn count<R: Register, const N: usize>(next: &mut Blocks<R, 1>) -> Blocks<R, N> {
    let mut blocks = Blocks::repeat(*next);
    unroll!(n < N => {
        blocks.set_part(n, next.reverse_bytes());
        *next = next.add32(next.constant(R::BLOCKS as u128));
    });
    blocks
}

/// Like [`count`] for a wide step, and whitened.
///
/// After a nonce of 12 bytes, steps are `aligned`: they start two past a multiple of their width. Up to
/// the next multiple nothing carries, so one XOR counts, reverses and whitens a register.
#[inline(always)]
fn count_whitened<R: Register, const N: usize>(
    aes: &OneKey<'_, R>,
    next: &mut Blocks<R, 1>,
    aligned: bool,
) -> Blocks<R, N> {
    let mut blocks = count::<R, N>(next).split();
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
    Blocks::join(blocks)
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
