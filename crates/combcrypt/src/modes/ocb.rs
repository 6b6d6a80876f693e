//! OCB3 (RFC 7253): `C[i] = E(P[i] ^ offset[i]) ^ offset[i]`, and a tag over the XOR of
//! all plaintext blocks.
//!
//! No block can start until the nonce has been through AES. So each job's nonce and
//! associated data are dealt with early, beside the message before it.

use std::ops::Range;

use super::offsets::{self, Offsets, TABLE_END};
use super::xex;
use crate::aes::gf;
use crate::arch::{Block, Blocks, Bytes, Paced, Register, SCHEDULE};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::along::{Along, SHORT, encrypt_pair, first_bytes, last_bytes, marker, schedule};
use crate::error::{Error, require};

const L_STAR: usize = TABLE_END;
const L_DOLLAR: usize = L_STAR + 1;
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

impl<const OPEN: bool> Along for Ocb<OPEN> {
    type Kind = Aead;

    const KEY: Range<usize> = 0..if OPEN { INVERSE + SCHEDULE } else { INVERSE };

    type Short<R: Register> = ();

    /// `Offset_0`, and the sum over the associated data.
    type Begun<R: Register, const NARROW: usize> = [Block; 2];

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        // The RFC allows shorter nonces, but too few of them exist to be safe.
        let len = job.nonce().len();
        require!(
            matches!(len, 6..=15),
            NonceLength,
            "AES-OCB takes a nonce of 6 to 15 bytes",
            len
        )?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
    ) -> [Block; 2] {
        let aes = &schedule::<R>(token, job, 0);
        let (aad, partial) = (job.aad(), job.aad().len() % 16);
        let (mut sum, mut offset) = (Block::ZERO, job.key().blocks()[L_STAR]);
        if aad.len() >= 16 {
            let (mut offsets, whole) =
                (Offsets::new(token, job.key(), Block::ZERO), aad.len() - partial);
            sum = offsets.absorb::<WIDE, NARROW>(aes, aad.take(whole));
            offset ^= offsets.last(whole % Blocks::<R, WIDE>::BYTES);
        }
        let padded = last_bytes::<R>(token, aad, partial) ^ marker(partial);

        // The usual length gets a copy of the code without variable shifts.
        let nonce = if job.nonce().len() == 12 {
            framed(job.nonce().slice(0, 12))
        } else {
            framed(job.nonce())
        };
        let top = nonce & !(63 << 120) | (job.key().tag_len() % 16 * 16) as u128;
        let [ktop, term] = encrypt_pair(token, aes, [Block::from_le(top), padded ^ offset]);

        // The nonce's low six bits choose a window in Ktop and 64 bits that stretch it.
        let (ktop, bottom) =
            (Blocks::<R, 1>::splat(token, ktop).reverse_bytes(), (nonce >> 120) as u32 % 64);
        let stretch = (ktop ^ ktop.shift_bytes::<1>()).shift_bytes::<-8>();
        let following = ktop.shift_bytes::<8>() ^ stretch;
        let window = ktop.shl64(bottom) ^ following.shr64(1).shr64(63 - bottom);
        [window.reverse_bytes().first(), sum ^ (term & Block::mask(partial > 0))]
    }

    #[inline(always)]
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &AeadJob<'_>,
        [offset, aad_sum]: [Block; 2],
        _: &[&AeadJob<'_>],
    ) {
        let aes = &schedule::<R>(token, job, 0);
        // The schedule for whole blocks.
        let body = if OPEN { &schedule::<R>(token, job, INVERSE) } else { aes };
        let (len, partial, key) = (job.input().len(), job.input().len() % 16, job.key().blocks());
        let (mut input, mut output) =
            (job.input().take(len - partial), job.output().slice(0, len - partial));
        let mut offsets = Offsets::<R>::new(token, job.key(), offset);
        let mut checksum = Blocks::splat(token, Block::ZERO);
        while input.len() >= Blocks::<R, WIDE>::BYTES {
            // Work between two AES calls overlaps with neither, so as little as possible is
            // left there: the outer round keys join the offsets, and the checksum the rounds.
            let step = offsets.wide::<WIDE>();
            let (mut whitened, mut folded) = (step, step);
            whitened.base = body.whiten(step.base);
            folded.base = body.fold(step.base).pin();
            let result = body.interleave::<Paced<OPEN>, WIDE>(
                Blocks::load(token, input, 0) ^ whitened.all(),
                #[inline(always)]
                |slot| {
                    if !OPEN && slot < WIDE {
                        checksum ^= Blocks::load(token, input, slot * Blocks::<R, 1>::BYTES);
                    }
                },
                #[inline(always)]
                |m, _| Some(folded.all().part(m)),
            );
            if OPEN {
                checksum ^= gf::sum_registers(result);
            }
            result.store(output, 0);
            (input, output) =
                (input.skip(Blocks::<R, WIDE>::BYTES), output.skip(Blocks::<R, WIDE>::BYTES));
        }

        // Read before the stores next to it, which it would have to wait for.
        let tail = last_bytes::<R>(token, job.input(), partial);
        let mut at = 0;
        while input.len() - at >= SHORT {
            let blocks = Blocks::<R, NARROW>::load(token, input, at);
            let result = xex::<R, NARROW, OPEN>(body, blocks, offsets.narrow(at));
            checksum ^= gf::sum_registers(if OPEN { result } else { blocks });
            result.store(output, at);
            at += SHORT;
        }
        if at < input.len() {
            let blocks = Blocks::<R, NARROW>::load_rest(token, input, at, false);
            let result = xex::<R, NARROW, OPEN>(body, blocks, offsets.narrow(at));
            let plaintext = if OPEN { result } else { blocks };
            checksum ^= gf::sum_registers(plaintext & first_bytes(token, input.len() - at));
            result.store_rest(output, at, false);
        }

        let present = Block::mask(partial > 0);
        let offset = offsets.last(input.len()) ^ (key[L_STAR] & present);
        let ending = gf::sum(checksum) ^ (marker(partial) & present) ^ offset ^ key[L_DOLLAR];
        let (result, tag);
        if OPEN {
            let pad = aes.encrypt::<1>(Blocks::splat(token, offset)) & first_bytes(token, partial);
            result = tail ^ pad.first();
            tag = aes.encrypt::<1>(Blocks::splat(token, ending ^ result)).first();
        } else {
            let both = encrypt_pair(token, aes, [offset, ending ^ tail]);
            (result, tag) = (tail ^ both[0], both[1]);
        }
        R::store_end(token, job.output().slice(0, len), partial, &result);
        job.deliver_tag(&[tag ^ aad_sum]);
    }
}

/// Zeros, a one and the nonce, as a little-endian number.
#[inline(always)]
fn framed(nonce: Bytes<'_>) -> u128 {
    (nonce.padded_le() << 8 | 1) << (8 * (15 - nonce.len()))
}
