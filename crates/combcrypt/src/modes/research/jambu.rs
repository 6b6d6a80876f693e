//! AES-JAMBU v2.
//!
//! - **Designers:** Hongjun Wu and Tao Huang.
//! - **Nonce:** must never repeat under one key. It has 8 bytes, so use a counter.
//! - **Attacks:** about 2^32 queries with a repeated nonce predict ciphertext (Peyrin, Sim,
//!   Wang and Zhang, FSE 2015). The tag has only 64 bits.
//! - **Answers:** match the designers' code.
//!
//! Each round makes one AES call for an 8-byte word, and needs the round before it in both
//! directions, so messages are combed.
//!
//! The state is the AES input F ‖ G, and the word R in the first half of a second block.

use super::last_block::absorb_if_any;
use crate::arch::{Blocks, Register, RoundKeys};
use crate::batch::key::KeySpec;
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group, Tail};
use crate::error::{Error, require};
use crate::modes::forward_key;

pub(crate) const KEY: KeySpec = forward_key(16)
    .with_tag(8, |len| require!(len == 8, TagLength, "JAMBU takes a tag of 8 bytes", len));

/// The constants that tell the phases apart.
const START: u128 = 5;
const AAD: u128 = 1;
const MESSAGE: u128 = 0;
const FINISH: u128 = 3;

const FIRST_WORD: u128 = u64::MAX as u128;

type State<R, const N: usize> = [Blocks<R, N>; 2];

pub(crate) struct Jambu<const OPEN: bool>;

impl<const OPEN: bool> Across for Jambu<OPEN> {
    type Kind = Aead;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let len = job.nonce().len();
        require!(len == 8, NonceLength, "JAMBU takes a nonce of 8 bytes", len)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let nonce = group.gather(|job| job.nonce().padded_block());
        let (zero, ones) = (nonce.constant(0), nonce.constant(u128::MAX));
        let mut state = [nonce, zero];
        round(aes, &mut state, START, zero, zero);

        state = absorb_if_any(
            group,
            |job| job.aad(),
            state,
            #[inline(always)]
            |state, block| _ = two_rounds(aes, state, AAD, block, zero),
        );
        last_rounds(aes, &mut state, AAD, group.tail(|job| job.aad()), zero);

        let hidden = if OPEN { ones } else { zero };
        state = group.transform(
            |_| 0,
            state,
            #[inline(always)]
            |state, [block]| [two_rounds(aes, state, MESSAGE, block, hidden)],
        );
        let tail = group.tail(|job| job.input());
        group.store_tail(last_rounds(aes, &mut state, MESSAGE, tail, hidden & tail.mask()));

        round(aes, &mut state, FINISH, zero, zero);
        let [input, r] = state;
        let output = aes.encrypt(input);
        group.deliver_tags(output ^ output.shift_bytes::<-8>() ^ r);
    }
}

/// Takes in the second word of `data`, and returns the new F there. The first word of
/// `data` must be zero. `hidden` marks the bytes that are ciphertext, to be decrypted first.
#[inline(always)]
fn round<R: Register, const N: usize>(
    aes: &RoundKeys<R, N>,
    [input, r]: &mut State<R, N>,
    constant: u128,
    data: Blocks<R, N>,
    hidden: Blocks<R, N>,
) -> Blocks<R, N> {
    *input = aes.encrypt(*input) ^ (*r ^ data ^ data.constant(constant));
    let keystream = input.shift_bytes::<8>();
    *input ^= keystream & hidden;
    *r ^= input.shift_bytes::<-8>();
    keystream
}

/// Takes in a block, and returns its encryption or decryption.
#[inline(always)]
fn two_rounds<R: Register, const N: usize>(
    aes: &RoundKeys<R, N>,
    state: &mut State<R, N>,
    constant: u128,
    block: Blocks<R, N>,
    hidden: Blocks<R, N>,
) -> Blocks<R, N> {
    let first = round(aes, state, constant, block.shift_bytes::<8>(), hidden);
    let second = round(aes, state, constant, block & block.constant(!FIRST_WORD), hidden);
    block ^ first.shift_bytes::<-8>() ^ second
}

/// Like [`two_rounds`], for a tail. Padding is always added, and makes it one word or two.
#[inline(always)]
fn last_rounds<R: Register, const N: usize>(
    aes: &RoundKeys<R, N>,
    state: &mut State<R, N>,
    constant: u128,
    tail: Tail<R, N>,
    hidden: Blocks<R, N>,
) -> Blocks<R, N> {
    let block = tail.padded();
    let first = round(aes, state, constant, block.shift_bytes::<8>(), hidden.shift_bytes::<8>());
    let mut further = *state;
    let second = round(aes, &mut further, constant, block & block.constant(!FIRST_WORD), hidden);
    let two_words = tail.mask().permute([7; 16]);
    *state = [two_words.select(further[0], state[0]), two_words.select(further[1], state[1])];
    block ^ first.shift_bytes::<-8>() ^ second
}
