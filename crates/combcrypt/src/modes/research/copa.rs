//! AES-COPA v2.
//!
//! - **Designers:** Elena Andreeva, Andrey Bogdanov, Atul Luykx, Bart Mennink, Elmar
//!   Tischhauser and Kan Yasuda.
//! - **Nonce:** should be unique. A repeat shows how many leading blocks two messages share.
//! - **Attacks:** forgeries near the birthday bound (Lu, 2015), and cheap ones if unverified
//!   plaintext is ever released (Andreeva and others, ASIACRYPT 2014).
//! - **Answers:** match the designers' code.
//!
//! Two layers of masked AES calls are joined by a running XOR, which is the only chain:
//!
//! ```text
//! S[i] = S[i-1] ^ E(M[i] ^ 3 2^(i-1) L)      C[i] = E(S[i]) ^ 2^i L
//! ```
//!
//! A sealed message is the blocks of ciphertext, the tag, and a byte that is 1 if the last
//! block was padded and otherwise 0.

use super::bulk::{bulk, is_sparse, masked_sum, previous};
use super::field::{Doublings, double_block, times};
use super::last_block::{absorb_if_any, last, leading, rotate_up};
use super::two_calls::{Masks, TwoCalls};
use super::verdict::{NO_LENGTH, accept, is_zero, settle};
use crate::aes::gf::{self, Order, Plain, double};
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE, Span, Width};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Bulk, Group};
use crate::error::{Error, require};
use crate::modes::{INVERSE, expand_both_ways};

const L: usize = 2 * SCHEDULE;
/// 3^3 L, the first mask of the associated data.
const AAD_MASK: usize = L + 1;

pub(crate) const KEY: KeySpec = KeySpec::aes(16, AAD_MASK + 1, expand);

fn expand(setup: &mut Setup<'_, '_>) {
    expand_both_ways(setup);
    setup.encrypt(0, Block::ZERO, L);
    setup.each(|_, blocks| blocks[AAD_MASK] = (0..3).fold(blocks[L], |x, _| x ^ double(x)));
}

/// The tag and the flag.
const TRAILER: usize = 17;

pub(crate) fn sealed_len(message_len: usize) -> usize {
    message_len.div_ceil(16).max(1).saturating_mul(16).saturating_add(TRAILER)
}

pub(crate) struct Copa<const OPEN: bool>;

impl<const OPEN: bool> Copa<OPEN> {
    /// The blocks of the input before the last one of plaintext or ciphertext.
    #[inline(always)]
    fn body<'a>(job: &AeadJob<'a>) -> Bytes<'a> {
        leading(job.input().take(job.input().len() - if OPEN { TRAILER } else { 0 }))
    }
}

impl<const OPEN: bool> Across for Copa<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let (nonce, len, room) = (job.nonce().len(), job.input().len(), job.output().len());
        require!(nonce == 16, NonceLength, "COPA takes a nonce of 16 bytes", nonce)?;
        if OPEN {
            let valid = len > TRAILER && len % 16 == 1;
            require!(valid, MessageLength, "a sealed COPA message has 33, 49, 65, ... bytes", len)
        } else {
            let fits = room == sealed_len(len);
            require!(fits, OutputLength, "COPA needs an output of `sealed_len` bytes", room)
        }
    }

    #[inline(always)]
    fn run<'a, R: Register, const N: usize>(group: Group<'_, 'a, R, N>, aes: &RoundKeys<R, N>) {
        let mut inverse = RoundKeys::new();
        if OPEN {
            group.load_keys(&mut inverse, INVERSE);
        }
        let cipher = if OPEN { &inverse } else { aes };

        let l = group.key_block(L);
        let mut state = [l, digest(group, aes) ^ l, l.constant(0)];
        let sparse = is_sparse(group);
        if sparse {
            state = group.bulk::<Self, 3>(state);
        }
        let rest = |job: &AeadJob<'a>| {
            let done = if sparse { bulk::<1>(Self::body(job)).len() } else { 0 };
            Span { input: Self::body(job).skip(done), output: job.output().skip(done) }
        };
        state = Self::comb(group, cipher, rest, !sparse, state);

        let (input, padded) = if OPEN {
            let input = group.gather(|job| job.input().block(Self::body(job).len()));
            (input, is_zero(group.gather(flag) ^ l.constant(1)))
        } else {
            let last = last(group, |job| job.input());
            (last.padded(), last.whole() ^ l.constant(u128::MAX))
        };
        // A padded block has 7 times the usual α, so it takes 6 α along on its way through.
        let alpha = times::<3, R, N>(state[0].reverse_bytes());
        let extra = times::<6, R, N>(alpha) & padded;
        let offset = extra.reverse_bytes();
        let [mut output] = Self::step(
            #[inline(always)]
            |block| if OPEN { cipher.decrypt(block) } else { cipher.encrypt(block) },
            &mut state,
            [if OPEN { input } else { input ^ offset }],
        );
        if OPEN {
            output ^= offset;
        }
        group.scatter(output, |job, &block| job.output().set_block(Self::body(job).len(), block));

        let [beta, s, sum] = state;
        let sum = aes.encrypt(sum ^ offset ^ times::<3, R, N>(alpha ^ extra).reverse_bytes());
        let tag = aes.encrypt(s ^ sum) ^ times::<7, R, N>(beta.reverse_bytes()).reverse_bytes();
        if OPEN {
            verify(group, tag, output, padded);
        } else {
            group.scatter(tag, |job, &tag| {
                let (len, end) = (job.input().len(), job.output().len());
                job.output().set_block(end - TRAILER, tag);
                job.output().set_array(end - 1, [u8::from(len + TRAILER != end)]);
                job.succeed_with(end);
            });
        }
    }
}

/// The two layers. The state is the mask 2^(i-1) L, S, and the sum of the plaintext. Three
/// times the mask, α, goes on the plaintext, and twice the mask, β, on the ciphertext.
impl<const OPEN: bool> TwoCalls<3, 1> for Copa<OPEN> {
    const INVERSE: bool = OPEN;
    const AES128: bool = true;
    const KEYED_MASKS: bool = true;

    #[inline(always)]
    fn first<R: Register, const N: usize>(
        [mask, beta]: Masks<R, N>,
        [input]: [Blocks<R, N>; 1],
    ) -> Blocks<R, N> {
        input ^ if OPEN { beta } else { mask ^ beta }
    }

    #[inline(always)]
    fn second<R: Register, const N: usize>(
        [_, s, sum]: &mut [Blocks<R, N>; 3],
        [mask, beta]: Masks<R, N>,
        [input]: [Blocks<R, N>; 1],
        first: Blocks<R, N>,
    ) -> (Blocks<R, N>, [Blocks<R, N>; 1]) {
        if OPEN {
            (std::mem::replace(s, first) ^ first, [mask ^ beta])
        } else {
            *sum ^= input;
            *s ^= first;
            (*s, [beta])
        }
    }

    #[inline(always)]
    fn end<R: Register, const N: usize>([.., sum]: &mut [Blocks<R, N>; 3], output: Blocks<R, N>) {
        if OPEN {
            *sum ^= output;
        }
    }
}

#[inline(always)]
fn flag(sealed: &AeadJob<'_>) -> Block {
    Block::from_le(sealed.input().array::<1>(sealed.input().len() - 1)[0].into())
}

/// Checks the flag, the tag and any padding of `last`, with one verdict for all.
#[inline(always)]
fn verify<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    tag: Blocks<R, N>,
    last: Blocks<R, N>,
    padded: Blocks<R, N>,
) {
    let [given, start, only_block, flag] = group.gather_all(
        #[inline(always)]
        |job| {
            let start = Copa::<true>::body(job).len();
            [
                job.input().block(start + 16),
                Block::from_le(start as u128),
                Block::mask(start == 0),
                flag(job),
            ]
        },
    );
    let mut found = accept(last.constant(NO_LENGTH), is_zero(flag), start.add64(last.constant(16)));
    for len in 0..16 {
        let padding =
            (last & last.constant(u128::MAX << (8 * len))) ^ last.constant(0x80 << (8 * len));
        // Only the empty message has a block of pure padding.
        let allowed = if len == 0 { padded & only_block } else { padded };
        found = accept(found, is_zero(padding) & allowed, start.add64(last.constant(len)));
    }
    settle(group, found & is_zero(tag ^ given), |_, _| {});
}

impl<const OPEN: bool> Bulk<3> for Copa<OPEN> {
    const SCHEDULE: usize = if OPEN { INVERSE } else { 0 };

    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !bulk::<1>(Self::body(job)).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        cipher: &RoundKeys<R, 1>,
        [mask, s, sum]: [&mut Block; 3],
    ) {
        let (input, output, mut chain) = (bulk::<1>(Self::body(job)), job.output(), *s);
        let mut masks = Doublings::<R, N>::new(token, *mask);
        let mut sums = Blocks::splat(token, Block::ZERO);
        for at in (0..input.len()).step_by(Blocks::<R, N>::BYTES) {
            let (before, blocks) = (masks.step(), Blocks::load(token, input, at));
            let beta = Plain::double(before);
            let (alpha, beta) = ((before ^ beta).reverse_bytes(), beta.reverse_bytes());
            if OPEN {
                let s = cipher.decrypt_wide(blocks ^ beta);
                let plaintext = cipher.decrypt_wide(s ^ previous(&mut chain, s)) ^ alpha;
                sums ^= plaintext;
                plaintext.store(output, at);
            } else {
                sums ^= blocks;
                let s = running_sum(&mut chain, cipher.encrypt_wide(blocks ^ alpha));
                (cipher.encrypt_wide(s) ^ beta).store(output, at);
            }
        }
        (*s, *mask) = (chain, masks.first());
        *sum ^= gf::sum(sums);
    }
}

/// Adds each lane to `sum` in turn, and returns the sums on the way.
#[inline(always)]
fn running_sum<R: Register, const N: usize>(sum: &mut Block, blocks: Blocks<R, N>) -> Blocks<R, N> {
    Blocks::from_fn(
        blocks.token(),
        #[inline(always)]
        |lane| {
            *sum ^= blocks.as_blocks()[lane];
            *sum
        },
    )
}

/// The digest of the associated data followed by the nonce.
#[inline(always)]
fn digest<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    aes: &RoundKeys<R, N>,
) -> Blocks<R, N> {
    let mask = group.key_block(AAD_MASK);
    let [sum, mask] = absorb_if_any(
        group,
        |job| job.aad().skip(bulk::<1>(job.aad()).len()),
        group.bulk::<Aad, 2>([mask.constant(0), mask]),
        #[inline(always)]
        |[sum, mask], block| {
            *sum ^= aes.encrypt(block ^ *mask);
            *mask = double_block(*mask);
        },
    );

    // After a tail of associated data, the nonce straddles two blocks and needs padding.
    let tail = group.tail(|job| job.aad());
    let nonce =
        rotate_up(group, group.gather(|job| job.nonce().block(0)), |job| job.aad().len() % 16);
    let straddled = aes.encrypt(tail.mask().select(tail.bytes, nonce) ^ mask);
    let mask = mask.reverse_bytes();
    let padded = tail.trim(nonce) ^ tail.marker() ^ times::<10, R, N>(mask).reverse_bytes();
    let whole = nonce ^ times::<3, R, N>(mask).reverse_bytes();
    aes.encrypt(sum ^ tail.present().select(straddled ^ padded, whole))
}

struct Aad;

impl Bulk<2> for Aad {
    #[inline(always)]
    fn applies(job: &AeadJob<'_>) -> bool {
        !bulk::<1>(job.aad()).is_empty()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        aes: &RoundKeys<R, 1>,
        state: [&mut Block; 2],
    ) {
        masked_sum::<R, N>(token, aes, bulk::<1>(job.aad()), state);
    }
}
