//! Times libraries in turns on the same packets, once each has given the same bytes.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use combcrypt_measure::{Sample, Subject, compare};
use combcrypt_peers::{Batch, Interface, Peer, Setup};

use crate::algorithms::Shape;
use crate::cells::Cell;
use crate::output::Row;
use crate::packets::Packets;

/// The fewest messages on which libraries must agree.
const CHECKED_MESSAGES: usize = 256;
/// The heat that picks a library's fastest interface gives each this share of the race's time.
const HEAT_SHARE: u32 = 8;

/// One interface of one library, set up from the packets that it holds.
struct Runner {
    interface: Box<dyn Interface>,
    packets: Rc<RefCell<Packets>>,
    decrypt: bool,
}

impl Runner {
    #[inline]
    fn run(&mut self, decrypt: bool, batch: Batch<'_>) -> bool {
        // SAFETY: `Packets` lays valid messages out inside its arenas, with a key, a nonce and a
        // tag each, and `entrants` set the interface up from the same packets.
        unsafe { self.interface.run(decrypt, batch) }
    }

    /// Makes the ciphertext that a decryption needs.
    fn seal_in_place(&mut self, batch: Batch<'_>) -> bool {
        self.run(false, Batch { output: None, ..batch })
    }

    /// All that the interface writes for the first sets.
    fn answers(&mut self) -> anyhow::Result<Vec<u8>> {
        let packets = Rc::clone(&self.packets);
        let (mut packets, mut record) = (packets.borrow_mut(), Vec::new());
        for set in 0..CHECKED_MESSAGES.div_ceil(packets.batch_len()) {
            packets.reset(set);
            if self.decrypt {
                ensure!(self.seal_in_place(packets.batch(set)), "it refused to encrypt");
                packets.record(set, &mut record);
            }
            ensure!(self.run(self.decrypt, packets.batch(set)), "it refused a message");
            packets.record(set, &mut record);
        }
        Ok(record)
    }
}

impl Subject for Runner {
    fn repeat(&mut self, count: usize) -> Sample {
        let packets = Rc::clone(&self.packets);
        let mut packets = packets.borrow_mut();
        // Opening uses the ciphertext up, so each batch is sealed again off the clock.
        let reseals = self.decrypt && packets.shape.tag > 0;
        let mut sample = Sample { messages: count * packets.batch_len(), ..Sample::default() };
        let (mut start, mut succeeded) = (Instant::now(), true);
        for _ in 0..count {
            let (set, bytes) = packets.next_set();
            if reseals {
                sample.elapsed += start.elapsed();
                succeeded &= self.seal_in_place(packets.batch(set));
                start = Instant::now();
            }
            succeeded &= self.run(self.decrypt, packets.batch(set));
            sample.bytes += bytes;
        }
        sample.elapsed += start.elapsed();
        assert!(succeeded, "a library that passed its check refused a later batch");
        sample
    }
}

/// Every interface through which a library has the cell's algorithm.
fn entrants(cell: &Cell, library: &Peer, packets: &Rc<RefCell<Packets>>) -> Vec<(String, Runner)> {
    let Packets { shape, keys, .. } = &*packets.borrow();
    let setup = Setup {
        algorithm: &cell.algorithm,
        kind: shape.kind,
        keys,
        mac_key_len: shape.mac_key,
        nonce_len: shape.nonce,
        aad_len: shape.aad,
        tag_len: shape.tag,
        batch: cell.batch,
    };
    let runner = |interface| Runner { interface, packets: packets.clone(), decrypt: cell.decrypt };
    library.interfaces(setup).into_iter().map(|(name, entry)| (name, runner(entry))).collect()
}

fn fastest(entrants: Vec<(String, Runner)>, time: Duration) -> Option<(String, Box<dyn Subject>)> {
    let boxed = entrants.into_iter().map(|(name, runner)| (name, Box::new(runner) as _));
    let (mut names, mut runners): (Vec<String>, Vec<Box<dyn Subject>>) = boxed.unzip();
    if runners.len() < 2 {
        return names.pop().zip(runners.pop());
    }
    let costs = compare(&mut runners, time).into_iter().map(|cost| cost.cycles_per_byte);
    let best = costs.zip(names.into_iter().zip(runners)).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, entry)| entry)
}

/// A row for each library that has the algorithm, in order. Fails if any interface of any of
/// them writes other bytes than the first.
pub fn race(
    cell: &Cell,
    shape: Shape,
    field: &[&Peer],
    time: Duration,
) -> anyhow::Result<Vec<Row>> {
    let packets = Rc::new(RefCell::new(Packets::new(cell, shape)?));
    let (mut labels, mut runners, mut reference) = (Vec::new(), Vec::new(), None);
    for &library in field {
        let mut entrants = entrants(cell, library, &packets);
        for (name, runner) in &mut entrants {
            let who = format!("{} ({name})", library.label);
            let answers = runner.answers().with_context(|| who.clone())?;
            let (first, expected) = reference.get_or_insert_with(|| (who.clone(), answers.clone()));
            ensure!(answers == *expected, "{who} gave other bytes than {first}");
        }
        if let Some((interface, runner)) = fastest(entrants, time / HEAT_SHARE) {
            labels.push((library.label.clone(), interface));
            runners.push(runner);
        }
    }
    let costs = compare(&mut runners, time);
    let rows = labels.into_iter().zip(costs).map(|((library, interface), cost)| Row {
        library,
        interface,
        cycles_per_byte: cost.cycles_per_byte,
        disturbed: cost.disturbed,
    });
    Ok(rows.collect())
}
