//! Cipher block chaining (NIST SP 800-38A, section 6.2): `C[j] = E(P[j] ^ C[j-1])`.
//!
//! Encryption is one chain per message. Decryption knows every AES input up front.

use super::{INVERSE, check_iv, check_whole_blocks};
use crate::arch::{Blocks, Cipher, OneKey, Position, Register, RoundKeys, Span, Whitened, Width};
use crate::batch::view::{self, CipherJob, View};
use crate::drive::across::{Across, Group, Step};
use crate::drive::along::{Input, Untagged};
use crate::error::Error;

pub(crate) struct Encrypt;

impl Across for Encrypt {
    type Kind = view::Cipher;

    const WIDTH: Width = Width::Narrowing;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        check_iv(job)?;
        check_whole_blocks(job)
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        group: Group<'_, '_, R, N, view::Cipher>,
        aes: &RoundKeys<R, N>,
    ) {
        let last = chain::<R, N, true, _>(group, aes, CipherJob::span, group.iv());
        group.suspend(last);
    }
}

impl Step<1> for Encrypt {
    /// `C[j] = E(P[j] ^ C[j-1])`. The plaintext is whitened first, since it is ready long before.
    #[inline(always)]
    fn steps<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
        aes: Cipher<'_, R, N, HOLDS>,
        [previous]: &mut [Blocks<R, N>; 1],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        window.each_step(
            #[inline(always)]
            |block| {
                [*previous] = aes.encrypt_whitened([add_plaintext(aes, *previous, block, 0)]);
                block.store([*previous]);
            },
        );
    }

    #[inline(always)]
    fn steps_under_one_key<R: Register, const N: usize, const WRITE: bool>(
        aes: Cipher<'_, R, N>,
        [previous]: &mut [Blocks<R, N>; 1],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        steps_loading_ahead(aes, previous, window);
    }
}

/// XORs in the whitened plaintext, from register `first` on. It takes one register at a time,
/// since two whole vectors would not fit.
#[inline(always)]
fn add_plaintext<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
    aes: Cipher<'_, R, N, HOLDS>,
    mut blocks: Blocks<R, N>,
    block: &Position<'_, R, N, 1, WRITE>,
    first: usize,
) -> Blocks<R, N> {
    unroll!(n < N => {
        if n >= first {
            blocks.set_part(n, (aes.whiten_part(n, block.load_part(0, n)) ^ blocks.part(n)).pin());
        }
    });
    blocks
}

/// Loads in one lump between two calls idle the AES unit for a tenth of the time, so each step
/// loads most of the next block among its rounds.
#[inline(always)]
fn steps_loading_ahead<R: Register, const N: usize, const WRITE: bool>(
    aes: Cipher<'_, R, N>,
    previous: &mut Blocks<R, N>,
    mut block: Position<'_, R, N, 1, WRITE>,
) {
    /// With more registers than this, the compiler spills the chain.
    const AHEAD: usize = 5;
    let mut input = add_plaintext(aes, *previous, &block, 0);
    loop {
        let (ahead, mut next) = (block.ahead(), input);
        [*previous] = aes.interleave::<Whitened, 1>(
            [input],
            #[inline(always)]
            |round| {
                if let Some(n) = round.checked_sub(3).filter(|&n| n < AHEAD.min(N)) {
                    next.set_part(n, aes.whiten_part(n, ahead.load_part(0, n)));
                }
            },
            |_, _| None,
        );
        block.store([*previous]);
        if !block.advance() {
            break;
        }
        input = *previous;
        unroll!(n < if N < AHEAD { N } else { AHEAD } => {
            input.set_part(n, (input.part(n) ^ next.part(n)).pin());
        });
        input = add_plaintext(aes, input, &block, AHEAD);
    }
}

/// Encrypts the whole blocks of `span(job)`, and returns each lane's last ciphertext block.
/// Without `WRITE` that is all that comes out: the CBC-MAC.
#[inline(always)]
pub(super) fn chain<'a, 's, R: Register, const N: usize, const WRITE: bool, K>(
    group: Group<'_, 'a, R, N, K>,
    aes: &RoundKeys<R, N>,
    span: impl Fn(&View<'a, K>) -> Span<'s>,
    iv: Blocks<R, N>,
) -> Blocks<R, N> {
    if const { Blocks::<R, N>::LANES == 1 } {
        return chain_alone::<R, N, WRITE>(aes.cipher(), span(group.jobs[0]), iv);
    }
    group.chain::<Encrypt, 1, WRITE>(aes, span, [iv])[0]
}

/// A lone message waits for every instruction of its chain. So each next block becomes part of
/// the last round key, and the chain is nothing but rounds.
#[inline(always)]
fn chain_alone<R: Register, const N: usize, const WRITE: bool>(
    aes: Cipher<'_, R, N>,
    Span { input, output }: Span<'_>,
    iv: Blocks<R, N>,
) -> Blocks<R, N> {
    let Some(last) = (input.len() / 16).checked_sub(1) else { return iv };
    let mut state = aes.whiten(Blocks::load(iv.token(), input, 0)) ^ iv;
    for j in 0..last {
        let next = aes.whiten(Blocks::load(iv.token(), input, 16 * j + 16));
        let addend = aes.fold(0, next.part(0)).pin();
        [state] = aes.interleave::<Whitened, 1>([state], |_| {}, |_, _| Some(addend));
        if WRITE {
            (state ^ next).store(output, 16 * j);
        }
    }
    [state] = aes.encrypt_whitened([state]);
    if WRITE {
        state.store(output, 16 * last);
    }
    state
}

pub(crate) struct Decrypt;

impl Untagged for Decrypt {
    const SCHEDULE: usize = INVERSE;
    const RAGGED: bool = false;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        Encrypt::check(job)
    }

    #[inline(always)]
    fn step<R: Register, const N: usize>(
        aes: &OneKey<'_, R>,
        previous: &mut Blocks<R, 1>,
        input: impl Input<R, N>,
    ) -> Blocks<R, N> {
        aes.decrypt(input.blocks()) ^ input.blocks_before(previous)
    }
}
