//! XTS (IEEE 1619, NIST SP 800-38E): `C[j] = E(P[j] ^ T[j]) ^ T[j]`, where `T[j]` is the
//! encrypted tweak times x^j. A last partial block steals ciphertext from the one before.

pub(crate) mod sectors;

use super::{INVERSE, expand_both_ways, half_key_len};
use crate::Error;
use crate::arch::{Block, Blocks, Register, RoundKeys, SCHEDULE, Span, equal_in_constant_time};
use crate::engine::{Along, CHUNK, Group, Mode, Setup, rank_by_remainder};
use crate::error::require;
use crate::gf::{Order, Plain};
use crate::job::Job;
use crate::key::KeySpec;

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
    fn check_unit(job: &Job<'_>, len: usize) -> Result<(), Error> {
        require!(
            matches!(len as u64, 16..=0x100_0000),
            MessageLength,
            "AES-XTS takes a message or sector of 16 to 16777216 (2^24) bytes",
            len
        )?;
        require!(
            DECRYPT || job.key.blocks()[EQUAL_HALVES].to_le() == 0,
            WeakKey,
            "AES-XTS does not encrypt with a key whose two halves are equal"
        )
    }

    /// `data` is the schedule for this direction.
    #[inline(always)]
    fn cipher<R: Register, const N: usize>(
        data: &RoundKeys<R, N>,
        tweak: Blocks<R, N>,
        block: Blocks<R, N>,
    ) -> Blocks<R, N> {
        tweak ^ if DECRYPT { data.decrypt(block ^ tweak) } else { data.encrypt(block ^ tweak) }
    }
}

/// How many bytes take no part in stealing.
#[inline(always)]
fn body_len(job: &Job<'_>) -> usize {
    let len = job.input.len();
    if len.is_multiple_of(16) { len } else { len / 16 * 16 - 16 }
}

#[inline(always)]
fn bulk_len(job: &Job<'_>) -> usize {
    body_len(job) / CHUNK * CHUNK
}

impl<const DECRYPT: bool> Mode for Xts<DECRYPT> {
    const SCHEDULE: usize = TWEAK_KEY;
    const HEAVY: bool = true;

    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        let len = job.nonce.len();
        require!(len == 16, NonceLength, "AES-XTS takes a tweak of 16 bytes", len)?;
        Self::check_unit(job, job.input.len())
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
        let state = group.along::<Self, 1>([aes.encrypt(group.gather(|job| job.nonce.block(0)))]);
        if !group.any(|job| bulk_len(job) < job.input.len()) {
            return;
        }
        let mut data = RoundKeys::new();
        group.load_keys(&mut data, <Self as Along<1>>::SCHEDULE);
        let [tweak] = group.transform_spans(
            |job| Span {
                input: job.input.take(body_len(job)).skip(bulk_len(job)),
                output: job.output.skip(bulk_len(job)),
            },
            state,
            #[inline(always)]
            |[tweak], [block]| {
                let output = Self::cipher(&data, *tweak, block);
                *tweak = Plain::double(*tweak);
                [output]
            },
        );

        if group.any_tail() {
            let later = Plain::double(tweak);
            let (first, second) = if DECRYPT { (later, tweak) } else { (tweak, later) };
            let tail = group.tail(|job| job.input);
            let last_whole = group.gather(|job| job.input.block(job.input.len() / 16 * 16 - 16));
            let robbed = Self::cipher(&data, first, last_whole);
            let filled = Self::cipher(&data, second, tail.mask().select(tail.bytes, robbed));
            group.store_tail(robbed);
            group.scatter(filled, |job, &block| {
                if body_len(job) < job.input.len() {
                    job.output.set_block(body_len(job), block);
                }
            });
        }
    }
}

impl<const DECRYPT: bool> Along<1> for Xts<DECRYPT> {
    const SCHEDULE: usize = if DECRYPT { INVERSE } else { 0 };

    #[inline(always)]
    fn applies(job: &Job<'_>) -> bool {
        bulk_len(job) > 0
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [tweak]: [&mut Block; 1],
    ) {
        let (input, output, lanes) = (job.input, job.output, Blocks::<R, N>::LANES);
        let powers = Blocks::<R, 1>::from_fn(token, |lane| Block::from_le(1 << lane));
        let mut registers = [Plain::scale(Blocks::splat(token, *tweak), powers); N];
        for n in 1..N {
            registers[n] = Plain::shift(registers[0], (n * R::BLOCKS) as u32);
        }
        let mut tweaks = Blocks::join(registers);
        for at in (0..bulk_len(job)).step_by(16 * lanes) {
            let masked = Blocks::load(token, input, at) ^ tweaks;
            let blocks = if DECRYPT { aes.decrypt_wide(masked) } else { aes.encrypt_wide(masked) };
            (blocks ^ tweaks).store(output, at);
            tweaks = Plain::shift(tweaks, lanes as u32);
        }
        tweaks.split()[0].for_each(|lane, block| {
            if lane == 0 {
                *tweak = block;
            }
        });
    }
}
