//! XTS (IEEE 1619, NIST SP 800-38E): `C[j] = E(P[j] ^ T[j]) ^ T[j]`, where `T[j]` is the
//! encrypted tweak times x^j. A last partial block steals ciphertext from the one before.

pub(crate) mod sectors;

use std::ops::Range;

use super::{INVERSE, expand_both_ways, half_key_len, xex};
use crate::aes::gf::{Order, Plain};
use crate::arch::{Block, Blocks, Register, SCHEDULE, equal_in_constant_time};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Cipher, CipherJob};
use crate::drive::along::{Along, SHORT, first_bytes, last_bytes, schedule};
use crate::error::{Error, require};

const TWEAK_KEY: usize = INVERSE + SCHEDULE;
/// All ones if the key's halves are equal. Encryption says so, which makes it public.
const EQUAL_HALVES: usize = TWEAK_KEY + SCHEDULE;

/// `half` is the length of each of the two AES keys.
pub(crate) const fn key(half: usize) -> KeySpec {
    KeySpec {
        len: 2 * half,
        check_len: match half {
            16 => |n| require!(n == 32, KeyLength, "AES-128-XTS takes a key of 32 bytes", n),
            _ => |n| require!(n == 64, KeyLength, "AES-256-XTS takes a key of 64 bytes", n),
        },
        ..KeySpec::aes(half, EQUAL_HALVES + 1, expand)
    }
}

fn expand(setup: &mut Setup<'_, '_>) {
    expand_both_ways(setup);
    setup.expand(half_key_len(setup), TWEAK_KEY);
    // A schedule begins with its key.
    setup.each(|bytes, blocks| {
        let equal = equal_in_constant_time(bytes[bytes.len() / 2..].into(), &blocks[..2]);
        blocks[EQUAL_HALVES] = Block::mask(equal);
    });
}

pub(crate) struct Xts<const DECRYPT: bool>;

impl<const DECRYPT: bool> Xts<DECRYPT> {
    /// Checks the key, and the length of one data unit.
    #[inline(always)]
    fn check_unit(job: &CipherJob<'_>, len: usize) -> Result<(), Error> {
        require!(
            matches!(len as u64, 16..=0x100_0000),
            MessageLength,
            "AES-XTS takes a message or sector of 16 to 16777216 (2^24) bytes",
            len
        )?;
        require!(
            DECRYPT || job.key().blocks()[EQUAL_HALVES].to_le() == 0,
            WeakKey,
            "AES-XTS does not encrypt with a key whose two halves are equal"
        )
    }
}

impl<const DECRYPT: bool> Along for Xts<DECRYPT> {
    type Kind = Cipher;

    const KEY: Range<usize> = if DECRYPT { INVERSE } else { 0 }..EQUAL_HALVES + 1;

    type Short<R: Register> = ();

    /// `T[0]` in every lane.
    type Begun<R: Register, const NARROW: usize> = Blocks<R, 1>;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        let len = job.nonce().len();
        require!(len == 16, NonceLength, "AES-XTS takes a tweak of 16 bytes", len)?;
        Self::check_unit(job, job.input().len())
    }

    #[inline(always)]
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &CipherJob<'_>,
    ) -> Blocks<R, 1> {
        schedule::<R>(token, job, TWEAK_KEY).encrypt(Blocks::splat(token, job.nonce().block(0)))
    }

    #[inline(always)]
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &CipherJob<'_>,
        mut tweak: Blocks<R, 1>,
        _: &[&CipherJob<'_>],
    ) {
        let aes = &schedule::<R>(token, job, if DECRYPT { INVERSE } else { 0 });
        let (len, partial) = (job.input().len(), job.input().len() % 16);
        // The bytes that take no part in stealing.
        let body = if partial == 0 { len } else { len - partial - 16 };
        let (input, output) = (job.input().take(body), job.output().slice(0, body));

        let bulk = body - body % Blocks::<R, WIDE>::BYTES;
        if bulk > 0 {
            let mut tweaks = consecutive::<R, WIDE>(tweak);
            for at in (0..bulk).step_by(Blocks::<R, WIDE>::BYTES) {
                // The next tweaks come first, so that they are ready when these rounds end.
                let next = Plain::shift(tweaks, Blocks::<R, WIDE>::LANES as u32).pin();
                xex::<R, WIDE, DECRYPT>(aes, Blocks::load(token, input, at), tweaks)
                    .store(output, at);
                tweaks = next;
            }
            tweak = Blocks::splat(token, tweaks.first());
        }

        let (mut tweaks, mut at) = (consecutive::<R, NARROW>(tweak), bulk);
        while body - at >= SHORT {
            xex::<R, NARROW, DECRYPT>(aes, Blocks::load(token, input, at), tweaks)
                .store(output, at);
            tweaks = Plain::shift(tweaks, SHORT as u32 / 16);
            at += SHORT;
        }
        if at < body {
            let blocks = Blocks::load_rest(token, input, at, false);
            xex::<R, NARROW, DECRYPT>(aes, blocks, tweaks).store_rest(output, at, false);
        }

        if partial > 0 {
            let earlier = Plain::scale(tweak, tweak.constant(1 << ((body - bulk) / 16)));
            let later = Plain::double(earlier);
            let (first, second) = if DECRYPT { (later, earlier) } else { (earlier, later) };
            let tail = Blocks::splat(token, last_bytes::<R>(token, job.input(), partial));
            let robbed =
                xex::<R, 1, DECRYPT>(aes, Blocks::splat(token, job.input().block(body)), first);
            let filled =
                xex::<R, 1, DECRYPT>(aes, first_bytes(token, partial).select(tail, robbed), second);
            job.output().set_block(body, filled.first());
            R::store_end(token, job.output().slice(0, len), partial, &robbed.first());
        }
    }
}

/// `tweak * x^j` in each lane `j`.
#[inline(always)]
fn consecutive<R: Register, const N: usize>(mut tweak: Blocks<R, 1>) -> Blocks<R, N> {
    if R::BLOCKS > 1 {
        tweak =
            Plain::scale(tweak, Blocks::from_fn(tweak.token(), |lane| Block::from_le(1 << lane)));
    }
    let mut registers = [tweak; N];
    for n in 1..N {
        registers[n] = Plain::shift(tweak, (n * R::BLOCKS) as u32);
    }
    Blocks::join(registers)
}
