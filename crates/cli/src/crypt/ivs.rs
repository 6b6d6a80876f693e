//! Which IV each file gets.

use anyhow::{bail, ensure};
use combcrypt_catalog::Direction;

use super::Args;
use crate::text::parse_hex;

/// File i gets `first + i * step` as a big-endian number.
pub struct Ivs {
    first: u128,
    step: u128,
}

impl Ivs {
    pub fn new(args: &Args, direction: Direction, count: usize) -> anyhow::Result<Self> {
        let algorithm = args.algorithm;
        let (name, encrypts) = (algorithm.name(), direction == Direction::Encrypt);
        let takes_iv = algorithm.nonce_len() > 0;
        match (args.iv, args.iv_sequence) {
            (None, None) if takes_iv && encrypts => {
                bail!("{name} needs --iv-sequence, or --iv for one file")
            }
            (None, None) if takes_iv => {
                bail!("{name} needs the --iv or the --iv-sequence that encrypted the files")
            }
            (None, None) => Ok(Self { first: 0, step: 0 }),
            _ if !takes_iv => bail!("{name} takes no IV"),
            (Some(iv), _) => {
                ensure!(
                    count <= 1 || !encrypts,
                    "--iv serves one file when encrypting; use --iv-sequence for these {count}"
                );
                Ok(Self { first: u128::from_be_bytes(iv), step: 0 })
            }
            (None, Some(first)) => {
                // CTR counts blocks in the low half, so consecutive IVs would share keystream.
                let step = if algorithm.block_len() == 1 { 1 << 64 } else { 1 };
                let most = u128::MAX / step;
                ensure!(
                    first
                        .checked_add(count.saturating_sub(1) as u128)
                        .is_some_and(|last| last <= most),
                    "--iv-sequence overflows: in {name} the last file's number can be at most {most}"
                );
                Ok(Self { first: first * step, step })
            }
        }
    }

    pub fn nth(&self, index: usize) -> [u8; 16] {
        (self.first + index as u128 * self.step).to_be_bytes()
    }
}

/// Parses `--iv`, with or without the `0x` that an HLS playlist has.
pub fn parse(hex: &str) -> Result<[u8; 16], String> {
    let hex = hex.strip_prefix("0x").or(hex.strip_prefix("0X")).unwrap_or(hex);
    let wrong_len = || format!("an IV has 32 hex digits, but this has {}", hex.len());
    parse_hex(hex)?.try_into().map_err(|_| wrong_len())
}
