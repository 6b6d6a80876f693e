//! CCM* without a tag (IEEE 802.15.4, annex B), which is the counter mode of CCM alone.

use super::{AES_128_CTR, Algorithm, Directions};
use crate::arch::Block;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::declare::declare_constants;
use crate::drive::across::Across;
use crate::error::{Error, error};
use crate::modes::ccm::Ccm;
use crate::modes::stand_in::run_stand_ins;

declare_constants! {
    /// AES-128-CCM* without a tag, which is security level 4 of IEEE 802.15.4. The other levels
    /// are [`aead::AES_128_CCM`](crate::aead::AES_128_CCM), whose limits apply here too: nonces
    /// have 7 to 13 bytes, and with the usual 13 a message has at most 65535.
    ///
    /// A nonce must never repeat under one key, and anyone can flip bits of the plaintext. The
    /// keystream is that of CCM, so a receiver that takes both under one key must bind the
    /// security level into the nonce, as 802.15.4 does. Otherwise a frame passes without its tag.
    AES_128_CCM_STAR_NO_TAG = Algorithm {
        name: "aes-128-ccm-star-no-tag",
        nonce_len: 13,
        whole: Directions::both(apply),
        begin: |_, _, _| Err(error!(Unsupported, "AES-CCM* takes each message whole, not in pieces")),
        ..AES_128_CTR
    };
}

/// CCM's limit on the length keeps the count from carrying into the nonce.
fn apply(jobs: &mut [Job<'_>], config: &Config) {
    let count = AES_128_CTR.whole.encrypt;
    run_stand_ins(jobs, config, count, first_counter, |job, counter| job.with_nonce(counter));
}

/// The block A1: the width of the count less one, the nonce, and the count 1.
fn first_counter(job: &AeadJob<'_>) -> Result<Block, Error> {
    Ccm::<false>::check(job)?;
    let flags = 14 - job.nonce().len() as u128;
    Ok(Block::from_le(flags | job.nonce().padded_le() << 8) | Block::from_be(1))
}
