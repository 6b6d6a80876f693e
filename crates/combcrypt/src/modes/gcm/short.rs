//! GCM for packets of one narrow step, with a packet in each lane of a register.
//!
//! Such a packet spends as much on its tag as on its blocks, and every stage of it waits for the
//! one before. Side by side, packets share those stages. Only their blocks are loaded, stored and
//! multiplied along, so the lanes are transposed on the way there and back:
//!
//! ```text
//!           AES, with a key in each lane     along                across
//! lane 0    mask A   A0  A1  A2  A3          A0  B0  C0  D0       sum A + aad A + lengths A
//! lane 1    mask B   B0  B1  B2  B3    ->    A1  B1  C1  D1   ->  sum B + aad B + lengths B
//! lane 2    mask C   C0  C1  C2  C3          A2  B2  C2  D2       sum C + aad C + lengths C
//! lane 3    mask D   D0  D1  D2  D3          A3  B3  C3  D3       sum D + aad D + lengths D
//! ```

use super::{is_usual, last_step, power, usual_j0};
use crate::aes::gf::{Order, Product, Reflected};
use crate::arch::{Block, Blocks, OneKey, Register, place, repeat};
use crate::batch::view::AeadJob;
use crate::drive::along::{SHORT, schedule};
use crate::modes::ghash::{self, Ghash, bit_lengths};

/// The masks of the tags, and then the keystream for each of four blocks.
pub(crate) type Keystream<R> = Blocks<R, 5>;

/// Makes the keystream for as many jobs as a register has lanes, if all are such packets with one
/// size of key.
#[inline(always)]
pub(super) fn begin<R: Register>(token: R::Token, jobs: &[&AeadJob<'_>]) -> Option<Keystream<R>> {
    let rounds = jobs[0].key().rounds();
    let mut keys = repeat::<_, 4>(schedule::<R>(token, jobs[0], ghash::AES));
    unroll!(lane < R::BLOCKS => {
        let job = jobs[lane];
        if job.input().len() > SHORT || !is_usual(job) || job.key().rounds() != rounds {
            return None;
        }
        keys[lane] = schedule(token, job, ghash::AES);
    });
    let j0 = Blocks::from_fn(
        token,
        #[inline(always)]
        |lane| usual_j0(jobs[lane].nonce()),
    );
    // J0 counts 1, so these count from 1 to 5.
    let counts =
        Keystream::from_fn(token, |lane| Block::from_be(1 ^ (lane / R::BLOCKS + 1) as u128));
    Some(OneKey::encrypt_by_lane(&keys, Blocks::repeat(j0) ^ counts))
}

/// Writes the outputs of those jobs, and delivers their tags.
#[inline(always)]
pub(super) fn finish<R: Register, const NARROW: usize, const OPEN: bool>(
    token: R::Token,
    jobs: &[&AeadJob<'_>],
    keystream: Keystream<R>,
) {
    // For each packet: its associated data and its lengths, each with its power of H.
    let mut parts = repeat::<_, 4>([Block::ZERO; 4]);
    unroll!(lane < R::BLOCKS => {
        let (job, len) = (jobs[lane], jobs[lane].input().len());
        let ghash = Ghash::<R>::new(token, job.key().blocks());
        let (aad, lengths) = (place::<R>(token, job.aad(), 0), bit_lengths(job.aad().len(), len));
        parts[lane] = [aad, ghash.power(power(len) + 1), lengths, ghash.power(1)];
    });
    let mut across = repeat(Blocks::<R, 1>::splat(token, Block::ZERO));
    unroll!(n < 4 => {
        across[n] = Blocks::from_fn(token, |lane| parts[lane][n]);
    });
    let [aad, aad_power, lengths, h] = across;
    let ends = Product::of(aad.reverse_bytes(), aad_power) ^ Product::of(lengths, h);

    let [masks, keystream @ ..] = keystream.split();
    let mut sums = repeat::<_, 4>(ends);
    unroll!(lane < R::BLOCKS => {
        let (job, len) = (jobs[lane], jobs[lane].input().len());
        let keystream = Blocks::<R, NARROW>::from_fn(token, #[inline(always)] |n| keystream[n].lane(lane));
        let tail = Blocks::<R, NARROW>::load_tail(token, job.input(), true);
        let ciphertext = last_step::<R, NARROW, OPEN>(job.span(), len, tail, keystream);
        sums[lane] = Ghash::<R>::new(token, job.key().blocks()).terms(ciphertext, power(len));
    });
    let tags = Reflected::reduce(ends ^ Product::sum_each(&sums)).reverse_bytes() ^ masks;
    tags.for_each(
        #[inline(always)]
        |lane, tag| jobs[lane].deliver_tag(&[tag]),
    );
}
