//! McOE-G with AES-128, partly reconstructed.
//!
//! - **Designers:** Ewan Fleischmann, Christian Forler and Stefan Lucks (FSE 2012).
//! - **Nonce:** should be unique. A repeat shows how many leading blocks two messages share.
//! - **Attacks:** forgeable. Moving the cut between ciphertext and tag succeeds as often as
//!   once in 256 tries, unless the associated data holds the message's length.
//! - **Answers:** no outside ones exist, and no interoperability is claimed. The tweaked
//!   cipher, the field's bit order and the header's format are unconfirmed.
//!
//! Each block is enciphered as `E(X ^ U H) ^ U H`, where U is the XOR of the previous
//! block's input and output. It waits for a reduced product and then an AES call, so
//! messages are combed.

use super::field::narrow_product;
use super::last_block::absorb_if_any;
use super::split_tag::SplitTag;
use crate::aes::gf::{Order, Reflected, swap_halves};
use crate::arch::{Block, Blocks, Bytes, Register, RoundKeys, SCHEDULE};
use crate::batch::key::{KeySpec, Setup};
use crate::batch::view::{Aead, AeadJob};
use crate::drive::across::{Across, Group};
use crate::error::{Error, require};
use crate::modes::{INVERSE, expand_both_ways};

const H: usize = 2 * SCHEDULE;

pub(crate) const KEY: KeySpec = KeySpec {
    len: 32,
    check_len: |len| {
        require!(len == 32, KeyLength, "McOE-G takes an AES and a hash key, 32 bytes in all", len)
    },
    ..KeySpec::aes(16, H + 1, expand)
}
.with_tag(16, |len| require!(len == 16, TagLength, "McOE-G takes a tag of 16 bytes", len));

fn expand(setup: &mut Setup<'_, '_>) {
    expand_both_ways(setup);
    setup.each(|bytes, blocks| blocks[H] = Bytes::from(bytes).block(16));
}

pub(crate) struct McoeG<const OPEN: bool>;

impl<const OPEN: bool> Across for McoeG<OPEN> {
    type Kind = Aead;

    #[inline(always)]
    fn check(job: &AeadJob<'_>) -> Result<(), Error> {
        let (nonce, aad) = (job.nonce().len(), job.aad().len());
        require!(nonce == 12, NonceLength, "McOE-G takes a nonce of 12 bytes", nonce)?;
        let fits = u32::try_from(aad).is_ok();
        require!(fits, AadLength, "McOE-G takes associated data of under 2^32 bytes", aad)?;
        job.check_tag_len()
    }

    #[inline(always)]
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>) {
        let [h, first, r] = group.gather_all(
            #[inline(always)]
            |job| {
                let first = Block::from_le(job.nonce().padded_le());
                let [aad_len, r] = [job.aad().len(), job.input().len() % 16];
                [
                    job.key().blocks()[H],
                    first | Block::from_be(aad_len as u128),
                    Block::from_be(r as u128),
                ]
            },
        );
        let h = HashKey::new(h);
        let forwards = Tweaked::<R, N, false> { aes, h: &h };
        let mut inverse = RoundKeys::new();
        if OPEN {
            group.load_keys(&mut inverse, INVERSE);
        }
        let cipher = Tweaked::<R, N, OPEN> { aes: if OPEN { &inverse } else { aes }, h: &h };

        // The header. Its first block has a tweak of zero, and its last output is τ.
        let tau = aes.encrypt(first);
        let [u, tau] = absorb_if_any(
            group,
            |job| job.aad(),
            [first ^ tau, tau],
            #[inline(always)]
            |[u, tau], block| *tau = forwards.feed(u, block),
        );
        let (tail, mut further) = (group.tail(|job| job.aad()), u);
        let tau = tail.present().select(forwards.feed(&mut further, tail.bytes), tau);

        let [mut u] = group.transform(
            |_| 0,
            [tail.present().select(further, u)],
            #[inline(always)]
            |[u], [block]| [cipher.feed(u, block)],
        );

        // With no bytes left over and no mask, the split tag is just the encryption of τ.
        let split = SplitTag::<R, N, OPEN>::new(group, |job| job.input().len() % 16, tau);
        let s = forwards.apply(r.constant(u128::MAX), r) & split.present();
        let output = match OPEN {
            false => cipher.feed(&mut u, split.input() ^ s),
            true => cipher.feed(&mut u, split.input()) ^ s,
        };
        split.finish(group, |job| job.input().len() % 16, output, forwards.apply(u, tau));
    }
}

/// H, kept like a [`Multiplier`](super::field::Multiplier), but in GCM's bit order, where
/// reduction clears the low end.
struct HashKey<R, const N: usize>([Blocks<R, N>; 2]);

impl<R: Register, const N: usize> HashKey<R, N> {
    #[inline(always)]
    fn new(block: Blocks<R, N>) -> Self {
        let factor = Reflected::factor(block.reverse_bytes());
        Self([Self::times_x64(factor), factor])
    }

    #[inline(always)]
    fn times(&self, block: Blocks<R, N>) -> Blocks<R, N> {
        let [low, high] = narrow_product(block.reverse_bytes(), self.0);
        (high ^ Self::times_x64(low)).reverse_bytes()
    }

    #[inline(always)]
    fn times_x64(element: Blocks<R, N>) -> Blocks<R, N> {
        swap_halves(element) ^ element.clmul(false, element.constant(0xc2 << 56), false)
    }
}

/// The tweaked cipher, or with an inverse schedule its inverse.
struct Tweaked<'k, R, const N: usize, const INVERT: bool> {
    aes: &'k RoundKeys<R, N>,
    h: &'k HashKey<R, N>,
}

impl<R: Register, const N: usize, const INVERT: bool> Tweaked<'_, R, N, INVERT> {
    #[inline(always)]
    fn apply(&self, tweak: Blocks<R, N>, block: Blocks<R, N>) -> Blocks<R, N> {
        let mask = self.h.times(tweak);
        mask ^ if INVERT { self.aes.decrypt(block ^ mask) } else { self.aes.encrypt(block ^ mask) }
    }

    /// Applies the cipher under the tweak `u`, and moves the chain on.
    #[inline(always)]
    fn feed(&self, u: &mut Blocks<R, N>, input: Blocks<R, N>) -> Blocks<R, N> {
        let output = self.apply(*u, input);
        *u = input ^ output;
        output
    }
}
