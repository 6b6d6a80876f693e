//! What processes batches, and how it is checked and timed.

use std::time::Instant;

use anyhow::{Context, bail, ensure};
use combcrypt::{Config, Job};
use combcrypt_catalog::{Algorithm, Data, Direction, Key, Kind};

use crate::{Batch, Sample, Sizes, Subject, Traffic};

/// An implementation of one algorithm, with its keys set up.
pub trait Engine {
    /// Processes a batch in place. Fails if any message does.
    fn run(&mut self, direction: Direction, batch: Batch<'_>) -> anyhow::Result<()>;
}

/// How messages reach combcrypt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// One call for each message.
    Sequential,
    /// One call for the batch.
    Batched,
}

/// combcrypt, called as an application would: it builds the jobs, runs them and looks at the result.
pub struct Combcrypt {
    algorithm: Algorithm,
    sizes: Sizes,
    keys: Vec<Key>,
    config: Config,
    calls: Calls,
    /// Always empty. It keeps the allocation between batches.
    jobs: Vec<Job<'static>>,
}

impl Combcrypt {
    /// Expands the traffic's keys.
    pub fn new(traffic: &Traffic, config: Config, calls: Calls) -> anyhow::Result<Self> {
        let algorithm = traffic.algorithm;
        let keys = traffic.keys().iter().map(|bytes| {
            let (key, mac_key) = bytes.split_at(algorithm.key_len());
            Key::new(algorithm, key, mac_key)
        });
        let keys = keys.collect::<Result<_, _>>()?;
        Ok(Self { algorithm, sizes: traffic.sizes(), keys, config, calls, jobs: Vec::new() })
    }

    /// `is_family` accepts every key. It tells the compiler their variant, so that the loop is
    /// that of a caller who uses one family and not the catalog.
    #[inline(never)]
    fn run_as<const ENCRYPT: bool>(
        &mut self,
        batch: Batch<'_>,
        is_family: impl Fn(&Key) -> bool,
    ) -> anyhow::Result<()> {
        let direction = if ENCRYPT { Direction::Encrypt } else { Direction::Decrypt };
        let Self { algorithm, sizes, config, .. } = *self;
        let (keys, key_step) = (&self.keys[..], usize::from(self.keys.len() > 1));
        let (mut rest, mut offset, mut key_index) = (batch.arena, 0, 0);
        let messages = batch.spans.iter().zip(batch.nonces).zip(batch.tags);
        let mut messages = messages.map(
            #[inline(always)]
            move |((&[start, len], nonce), tag)| {
                let (start, len) = (start as usize, len as usize);
                let key = &keys[key_index];
                key_index += key_step;
                assert!(is_family(key));
                let expands = matches!(key, Key::Expanding(_));
                let room = if expands { algorithm.output_len(len) } else { len };
                let (header, body) = std::mem::take(&mut rest).split_at_mut(start - offset);
                let message;
                (message, rest) = body.split_at_mut(room);
                offset = start + room;
                let data = match expands && ENCRYPT {
                    true => Data::InPlaceWithRoom(message, len),
                    false => Data::InPlace(message),
                };
                let aad = &header[header.len() - sizes.aad..];
                let (aad, nonce) = match key {
                    Key::CbcHmac(_) => aad.split_at(sizes.aad - sizes.nonce),
                    _ => (aad, &nonce[..sizes.nonce]),
                };
                key.job(direction, nonce, aad, data, &mut tag[..sizes.tag])
            },
        );
        if self.calls == Calls::Sequential {
            return Ok(messages.try_for_each(|job| config.run(&mut [job]))?);
        }
        let mut jobs: Vec<Job<'_>> = recycle(std::mem::take(&mut self.jobs));
        jobs.extend(messages);
        let outcome = config.run(&mut jobs);
        self.jobs = recycle(jobs);
        Ok(outcome?)
    }

    fn run_towards<const ENCRYPT: bool>(&mut self, batch: Batch<'_>) -> anyhow::Result<()> {
        macro_rules! by_family {
            ($($variant:ident)*) => {
                match self.keys[0] {
                    $(Key::$variant(_) => {
                        self.run_as::<ENCRYPT>(batch, |key| matches!(key, Key::$variant(_)))
                    })*
                    _ => bail!("{} is of a family that cannot be timed", self.algorithm),
                }
            };
        }
        by_family!(Cipher Aead Mac Hash CbcHmac CtrHmac Expanding)
    }
}

/// Empties a vector and keeps its allocation for jobs of another lifetime.
#[inline]
fn recycle<'a>(mut jobs: Vec<Job<'_>>) -> Vec<Job<'a>> {
    jobs.clear();
    jobs.into_iter().map(|_| unreachable!("the vector is empty")).collect()
}

impl Engine for Combcrypt {
    #[inline]
    fn run(&mut self, direction: Direction, batch: Batch<'_>) -> anyhow::Result<()> {
        match direction {
            Direction::Encrypt => self.run_towards::<true>(batch),
            Direction::Decrypt => self.run_towards::<false>(batch),
        }
    }
}

/// An engine with traffic of its own, to be timed.
pub struct Runner<E> {
    traffic: Traffic,
    engine: E,
    direction: Direction,
    next_set: usize,
}

impl Runner<Combcrypt> {
    /// combcrypt under a configuration, [checked](Self::checked).
    pub fn combcrypt(
        traffic: &Traffic,
        config: Config,
        calls: Calls,
        direction: Direction,
    ) -> anyhow::Result<Box<dyn Subject>> {
        let engine = Combcrypt::new(traffic, config, calls)?;
        Ok(Box::new(Self::checked(traffic, engine, direction)?))
    }
}

impl<E: Engine> Runner<E> {
    /// Gives an engine a copy of the traffic, once it has turned at least 256 messages, or all,
    /// into the same bytes as combcrypt does one message at a time.
    pub fn checked(traffic: &Traffic, mut engine: E, direction: Direction) -> anyhow::Result<Self> {
        let mut reference = Combcrypt::new(traffic, Config::new(), Calls::Sequential)?;
        let (mut traffic, mut expected) = (traffic.clone(), traffic.clone());
        let messages = traffic.batch(0).spans.len();
        let steps = [Direction::Encrypt, direction];
        let steps = &steps[..if direction == Direction::Encrypt { 1 } else { 2 }];
        for set in 0..traffic.set_count().min(256_usize.div_ceil(messages)) {
            for &step in steps {
                let name = traffic.algorithm;
                reference.run(step, expected.batch(set)).with_context(|| name)?;
                engine.run(step, traffic.batch(set)).with_context(|| name)?;
                let same = traffic.batch(set) == expected.batch(set);
                ensure!(same, "{name} gave other bytes than combcrypt does one message at a time");
            }
        }
        Ok(Self { traffic, engine, direction, next_set: 0 })
    }

    #[inline]
    fn run(&mut self, direction: Direction, set: usize) {
        let outcome = self.engine.run(direction, self.traffic.batch(set));
        outcome.expect("an engine that passed its check takes every batch");
    }
}

impl<E: Engine> Subject for Runner<E> {
    fn repeat(&mut self, count: usize) -> Sample {
        // Opening in place uses the ciphertext up, so each batch is sealed again off the clock.
        let reseals =
            self.direction == Direction::Decrypt && self.traffic.algorithm.kind() != Kind::Cipher;
        let messages = count * self.traffic.batch(0).spans.len();
        let mut sample = Sample { messages, ..Sample::default() };
        let mut start = Instant::now();
        for _ in 0..count {
            let set = self.next_set;
            self.next_set = if set + 1 == self.traffic.set_count() { 0 } else { set + 1 };
            if reseals {
                sample.elapsed += start.elapsed();
                self.run(Direction::Encrypt, set);
                start = Instant::now();
            }
            self.run(self.direction, set);
            sample.bytes += self.traffic.bytes(set);
        }
        sample.elapsed += start.elapsed();
        sample
    }
}
