//! Finds each peer's fastest interface for a cell.

use std::time::Duration;

use anyhow::{Context, ensure};
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_measure::{Batch, Engine, Runner, Subject, Traffic, compare};
use combcrypt_peers::{Interface, Peer, Setup};

/// How long each interface runs in the heat that picks the fastest.
const HEAT: Duration = Duration::from_millis(40);

/// Only ever meets the traffic that it was set up from.
struct PeerEngine(Box<dyn Interface>);

impl Engine for PeerEngine {
    #[inline]
    fn run(&mut self, direction: Direction, batch: Batch<'_>) -> anyhow::Result<()> {
        let Batch { arena, spans, nonces, tags } = batch;
        let batch = combcrypt_peers::Batch { arena, spans, nonces, tags };
        // SAFETY: `Traffic` lays valid messages out inside its arena, with a nonce and a tag
        // each, and `fastest` took the keys and sizes from the same traffic.
        let succeeded = unsafe { self.0.run(direction == Direction::Decrypt, batch) };
        ensure!(succeeded, "the library refused a message");
        Ok(())
    }
}

/// The name of the fastest interface and its runner, or `None` if the peer lacks the algorithm.
/// Fails if any interface's output differs from combcrypt's.
pub fn fastest(
    peer: &Peer,
    algorithm: Algorithm,
    traffic: &Traffic,
    direction: Direction,
) -> anyhow::Result<Option<(String, Box<dyn Subject>)>> {
    let sizes = traffic.sizes();
    let setup = Setup {
        algorithm: algorithm.name(),
        keys: traffic.keys(),
        mac_key_len: algorithm.mac_key_len(),
        nonce_len: sizes.nonce,
        aad_len: sizes.aad,
        tag_len: sizes.tag,
    };
    let (mut names, mut runners) = (Vec::new(), Vec::<Box<dyn Subject>>::new());
    for (name, interface) in peer.interfaces(setup) {
        let runner = Runner::checked(traffic, PeerEngine(interface), direction);
        runners.push(Box::new(runner.with_context(|| format!("{}, {name}", peer.label))?));
        names.push(name);
    }
    if runners.len() < 2 {
        return Ok(names.pop().zip(runners.pop()));
    }
    let costs = compare(&mut runners, HEAT).into_iter().map(|cost| cost.cycles_per_byte);
    let best = costs.zip(names.into_iter().zip(runners)).min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map(|(_, entry)| entry))
}
