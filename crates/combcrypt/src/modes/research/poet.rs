//! POET v2, with ten-round AES-128 as its hash and no intermediate tags.
//!
//! - **Designers:** Farzaneh Abed, Scott Fluhrer, John Foley, Christian Forler, Eik List,
//!   Stefan Lucks, David McGrew and Jakob Wenzel.
//! - **Nonce:** should be unique. A repeat shows how many leading blocks two messages share.
//! - **Attacks:** none known on this variant below the birthday bound. Others are broken.
//! - **Answers:** match the designers' code.
//!
//! The cipher E stands between two chains of the hash F:
//!
//! ```text
//! X[i] = F(X[i-1]) ^ P[i]      Y[i] = E(X[i])      C[i] = F(Y[i-1]) ^ Y[i]
//! ```
//!
//! The chain on the input side leads and is sequential, so messages are combed. The other
//! trails by a block, which makes the three calls of a step independent.

use super::last_block::{absorb_if_any, last_len, leading, rotate_up};
use super::split_tag::SplitTag;
use crate::aes::gf::{Order, Reflected};
use crate::arch::{Block, Blocks, Cipher, Full, Register, RoundKeys, SCHEDULE, Span, Width};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group};
use crate::error::{Error, require};
use crate::modes::INVERSE;

// E's schedules come first, then these.
const HASH: usize = 2 * SCHEDULE;
const L: usize = 3 * SCHEDULE;

pub(crate) const KEY: KeySpec = KeySpec::aes(16, L + 1, expand)
    .with_tag(16, |len| require!(len == 16, TagLength, "POET takes a tag of 16 bytes", len));

fn expand(setup: &mut Setup<'_, '_>) {
    // The given key only derives the others. It borrows the place of the inverse schedule.
    setup.expand(0, INVERSE);
    for (number, schedule) in [(0, 0), (2, HASH)] {
        setup.encrypt(INVERSE, Block::from_be(number), L);
        setup.expand_derived(L, schedule);
    }
    setup.encrypt(INVERSE, Block::from_be(1), L);
    setup.invert(0, INVERSE);
}

pub(crate) struct Poet<const OPEN: bool>;

impl<const OPEN: bool> Across for Poet<OPEN> {
    type Kind = Aead;

    const WIDTH: Width = Width::Half;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let (nonce, len) = (job.nonce().len(), job.input().len());
        require!(nonce == 16, NonceLength, "POET takes a nonce of 16 bytes", nonce)?;
        require!((len as u64) < 1 << 61, MessageLength, "POET takes under 2^61 bytes", len)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, e: &RoundKeys<R, N>) {
        let (mut f, mut inverse) = (RoundKeys::new(), RoundKeys::new());
        group.load_keys(&mut f, HASH);
        if OPEN {
            group.load_keys(&mut inverse, INVERSE);
        }
        let middle = if OPEN { &inverse } else { e };

        let bits = group.gather(|job| Block::from_le(8 * job.input().len() as u128));
        let [tau, s] = e.encrypt_all([header_sum(group, e), bits]);
        let (x, y) = (tau, tau ^ group.splat(Block::from_be(1)));
        let (lead, trail) = if OPEN { (y, x) } else { (x, y) };
        let mut state = [f.encrypt(lead), trail];
        state = e.specialise::<3, _>(
            #[inline(always)]
            |e| {
                let e = e.aes128();
                let (f, middle) = (e.with(&f), e.with(middle));
                group.transform_spans(
                    |job| Span { input: leading(job.input()), output: job.output() },
                    state,
                    #[inline(always)]
                    |state, [block]| [step::<R, N, OPEN>(f, middle, state, block)],
                )
            },
        );

        let split = SplitTag::<R, N, OPEN>::new(group, |job| last_len(job.input()), tau);
        let output = step::<R, N, OPEN>(
            f.cipher().aes128(),
            middle.cipher().aes128(),
            &mut state,
            split.input() ^ s,
        ) ^ s;

        // One more step, always forwards, takes τ as its block.
        let (lead, trail) = (state[0], f.encrypt(state[1]));
        let (x, y) = if OPEN { (trail, lead) } else { (lead, trail) };
        split.finish(group, |job| last_len(job.input()), output, e.encrypt(x ^ tau) ^ y ^ tau);
    }
}

/// The state is the leading chain's last value after F, and the trailing one's before it.
#[inline(always)]
fn step<R: Register, const N: usize, const OPEN: bool>(
    f: Cipher<'_, R, N>,
    middle: Cipher<'_, R, N>,
    state: &mut [Blocks<R, N>; 2],
    input: Blocks<R, N>,
) -> Blocks<R, N> {
    let lead = state[0] ^ input;
    let [hashed_lead, hashed_trail] = f.call::<Full<false>, 2>([lead, state[1]]);
    let [trail] = middle.call::<Full<OPEN>, 1>([lead]);
    *state = [hashed_lead, trail];
    hashed_trail ^ trail
}

/// The sum of `E(G[i] ^ 2^i L)` over the blocks of: a zero block, the associated data, the
/// nonce and padding.
#[inline(always)]
fn header_sum<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    e: &RoundKeys<R, N>,
) -> Blocks<R, N> {
    let l = group.key_block(L);
    let [sum, mask] = absorb_if_any(
        group,
        |job| job.aad(),
        [e.encrypt(l), Reflected::double(l.reverse_bytes())],
        #[inline(always)]
        |[sum, mask], block| {
            *sum ^= e.encrypt(block ^ mask.reverse_bytes());
            *mask = Reflected::double(*mask);
        },
    );
    let tail = group.tail(|job| job.aad());
    let nonce =
        rotate_up(group, group.gather(|job| job.nonce().block(0)), |job| job.aad().len() % 16);
    let [first, second] = e.encrypt_all([
        tail.mask().select(tail.bytes, nonce) ^ mask.reverse_bytes(),
        tail.trim(nonce) ^ tail.marker() ^ Reflected::double(mask).reverse_bytes(),
    ]);
    sum ^ first ^ second
}
