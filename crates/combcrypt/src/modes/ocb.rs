//! OCB3 (RFC 7253): `C[i] = E(P[i] ^ offset[i]) ^ offset[i]`, and a tag over the XOR of
//! all plaintext blocks.
//!
//! Whole chunks go along each message. Nonces, what is left of each message, and tags go
//! across the group.

use super::offsets::{self, OffsetsAcross, OffsetsAlong, TABLE, TABLE_END};
use crate::arch::{Block, Blocks, Register, RoundKeys, SCHEDULE};
use crate::engine::{Along, CHUNK, Group, Mode, Setup, bulk_len, rank_by_remainder};
use crate::error::require;
use crate::job::Job;
use crate::key::KeySpec;
use crate::{Error, gf};

const L_STAR: usize = TABLE;
const L_DOLLAR: usize = TABLE_END;
const INVERSE: usize = L_DOLLAR + 1;

pub(crate) const fn key(len: usize) -> KeySpec {
    KeySpec::aes(len, INVERSE + SCHEDULE, expand).with_tag(16, |len| {
        require!(matches!(len, 8..=16), TagLength, "AES-OCB takes a tag of 8 to 16 bytes", len)
    })
}

fn expand(setup: &mut Setup<'_, '_>) {
    setup.expand(0, 0);
    setup.invert(0, INVERSE);
    setup.encrypt(0, Block::ZERO, L_STAR);
    setup.each(|_, blocks| {
        blocks[L_DOLLAR] = gf::double(blocks[L_STAR]);
        offsets::tabulate(blocks, gf::double(blocks[L_DOLLAR]));
    });
}

pub(crate) struct Ocb<const OPEN: bool>;

impl<const OPEN: bool> Mode for Ocb<OPEN> {
    #[inline(always)]
    fn check(job: &Job<'_>) -> Result<(), Error> {
        // The RFC allows shorter nonces, but too few of them exist to be safe.
        let len = job.nonce.len();
        require!(
            matches!(len, 6..=15),
            NonceLength,
            "AES-OCB takes a nonce of 6 to 15 bytes",
            len
        )?;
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
        let (offsets, l_star) = (OffsetsAcross::new(group), group.key_block(L_STAR));
        let state = [first_offset(group, aes), l_star.constant(0)];

        let mut aad_sum = l_star.constant(0);
        if group.any(|job| !job.aad.is_empty()) {
            let mut offset = aad_sum;
            if group.any(|job| job.aad.len() >= 16) {
                let state = group.along::<LongAad, 2>([offset, aad_sum]);
                [offset, aad_sum] =
                    offsets.absorb(group, aes, |job| job.aad.skip(LongAad::len(job)), state);
            }
            let tail = group.tail(|job| job.aad);
            aad_sum ^= tail.present() & aes.encrypt(tail.padded() ^ offset ^ l_star);
        }

        let state = group.along::<Self, 2>(state);
        let (mut inverse, mut done) = (RoundKeys::new(), 0);
        if OPEN {
            group.load_keys(&mut inverse, INVERSE);
        }
        let [mut offset, mut checksum] = group.transform(
            bulk_len,
            state,
            #[inline(always)]
            |[offset, checksum], [input]| {
                let masked = input ^ offsets.advance(offset, &mut done);
                let output =
                    *offset ^ if OPEN { inverse.decrypt(masked) } else { aes.encrypt(masked) };
                *checksum ^= if OPEN { output } else { input };
                [output]
            },
        );

        if group.any_tail() {
            let tail = group.tail(|job| job.input);
            offset ^= tail.present() & l_star;
            let output = tail.bytes ^ aes.encrypt(offset);
            let plaintext = if OPEN { tail.trim(output) } else { tail.bytes };
            checksum ^= plaintext ^ (tail.present() & tail.marker());
            group.store_tail(output);
        }
        group.deliver_tags(aes.encrypt(checksum ^ offset ^ group.key_block(L_DOLLAR)) ^ aad_sum);
    }
}

/// `Offset_0`: the nonce's low six bits choose a window in the stretched encryption of the
/// others. A carry-less multiplication by a power of two shifts each lane by its own count.
#[inline(always)]
fn first_offset<R: Register, const N: usize>(
    group: Group<'_, '_, R, N>,
    aes: &RoundKeys<R, N>,
) -> Blocks<R, N> {
    let [top, shift] = group.gather_all(
        #[inline(always)]
        |job| {
            let len = job.nonce.len();
            let marked = (job.nonce.padded_le() << 8 | 1) << (8 * (15 - len));
            let nonce = marked | (job.key.tag_len() % 16 * 16) as u128;
            let bottom = job.nonce.array::<1>(len - 1)[0] % 64;
            [Block::from_le(nonce & !(63 << 120)), Block::from_le(u128::from(1u64 << bottom))]
        },
    );
    let ktop = aes.encrypt(top).reverse_bytes();
    let stretch = ktop ^ ktop.shift_bytes::<1>();
    let high = ktop.clmul(true, shift, false).shift_bytes::<8>();
    let low = stretch.clmul(true, shift, false).shift_bytes::<-8>();
    (high ^ ktop.clmul(false, shift, false) ^ low).reverse_bytes()
}

impl<const OPEN: bool> Along<2> for Ocb<OPEN> {
    const SCHEDULE: usize = if OPEN { INVERSE } else { 0 };

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [offset, checksum]: [&mut Block; 2],
    ) {
        let (input, output) = (job.input, job.output);
        let mut offsets = OffsetsAlong::<R, N>::new(token, job, *offset);
        let mut sum = Blocks::splat(token, Block::ZERO);
        for at in (0..bulk_len(job)).step_by(Blocks::<R, N>::BYTES) {
            let (masks, blocks) = (offsets.next(), Blocks::load(token, input, at));
            if OPEN {
                let plaintext = aes.decrypt_wide(blocks ^ masks) ^ masks;
                sum ^= gf::sum_registers(plaintext);
                plaintext.store(output, at);
            } else {
                sum ^= gf::sum_registers(blocks);
                (aes.encrypt_wide(blocks ^ masks) ^ masks).store(output, at);
            }
        }
        (*offset, *checksum) = (offsets.latest(), gf::sum(sum));
    }
}

/// Sums whole chunks of associated data.
struct LongAad;

impl LongAad {
    #[inline(always)]
    fn len(job: &Job<'_>) -> usize {
        job.aad.len() / CHUNK * CHUNK
    }
}

impl Along<2> for LongAad {
    #[inline(always)]
    fn applies(job: &Job<'_>) -> bool {
        Self::len(job) > 0
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        job: &Job<'_>,
        aes: &RoundKeys<R, 1>,
        [offset, sum]: [&mut Block; 2],
    ) {
        let mut offsets = OffsetsAlong::<R, N>::new(token, job, Block::ZERO);
        for at in (0..Self::len(job)).step_by(Blocks::<R, N>::BYTES) {
            *sum ^= gf::sum(aes.encrypt_wide(Blocks::load(token, job.aad, at) ^ offsets.next()));
        }
        *offset = offsets.latest();
    }
}
