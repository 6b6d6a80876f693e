//! One key for a whole column, or one for each row.
//!
//! Rows that share a key mostly share its memory too: in a dictionary, among views after a join,
//! and in a list that repeats one object. So a key that was expanded for one row is found again by
//! its address, and no key's bytes are ever compared.

use std::ops::Index;
use std::slice;
use std::sync::{Mutex, PoisonError};

use combcrypt::{BatchError, Config, Error, aead, hazmat, mac};
use pyo3::prelude::*;

use super::refused;
use crate::columns::{Field, Slots};
use crate::fault::Fault;
use crate::memory::{HEADROOM, check_free};

/// How many expanded keys a thread keeps, beside those of one more batch.
const KEPT_KEYS: usize = 1024;
const TABLE_BITS: u32 = 12;

/// What the key types of the library's fronts have in common.
pub trait Key: Clone + Send + Sync {
    fn rekey(keys: &mut [Self], secrets: &[&[u8]]) -> Result<(), BatchError>;
}

macro_rules! implement_key {
    ($($front:ident),*) => {$(
        impl Key for $front::Key {
            fn rekey(keys: &mut [Self], secrets: &[&[u8]]) -> Result<(), BatchError> {
                Self::rekey_batch(keys, secrets, &Config::new())
            }
        }
    )*};
}

implement_key!(aead, mac, hazmat);

pub struct Keys<K> {
    /// The key. With a key per row, a stand-in that only tells the algorithm and tag length.
    pub first: K,
    is_per_row: bool,
}

impl<K: Key> Keys<K> {
    /// No `secret` means that each row brings its own. `key_len` is one that `expand` takes.
    pub fn new(
        secret: Option<&[u8]>,
        key_len: usize,
        expand: impl FnOnce(&[u8]) -> Result<K, Error>,
    ) -> PyResult<Self> {
        let stand_in: Vec<u8> = (0..).take(key_len).collect();
        let first = expand(secret.unwrap_or(&stand_in)).map_err(refused)?;
        Ok(Self { first, is_per_row: secret.is_none() })
    }

    /// Keys that are expanded for a call are wiped with the result.
    pub fn for_call(&self) -> CallKeys<'_, K> {
        CallKeys { keys: self, idle: Mutex::default() }
    }
}

impl Keys<aead::Key> {
    pub fn aead(
        algorithm: &'static aead::Algorithm,
        secret: Option<&[u8]>,
        tag_len: Option<usize>,
    ) -> PyResult<Self> {
        let tag_len = tag_len.unwrap_or(algorithm.tag_len());
        Self::new(secret, algorithm.key_len(), |secret| {
            aead::Key::new(algorithm, secret)?.with_tag_len(tag_len)
        })
    }
}

impl Keys<mac::Key> {
    pub fn mac(
        algorithm: &'static mac::Algorithm,
        secret: Option<&[u8]>,
        tag_len: Option<usize>,
    ) -> PyResult<Self> {
        let tag_len = tag_len.unwrap_or(algorithm.tag_len());
        Self::new(secret, algorithm.key_len(), |secret| {
            mac::Key::new(algorithm, secret)?.with_tag_len(tag_len)
        })
    }

    /// As [`mac`](Self::mac), with tags that may be too short for most uses.
    pub fn short_mac(
        algorithm: &'static mac::Algorithm,
        secret: Option<&[u8]>,
        tag_len: Option<usize>,
    ) -> PyResult<Self> {
        let tag_len = tag_len.unwrap_or(algorithm.tag_len());
        Self::new(secret, algorithm.key_len(), |secret| {
            hazmat::with_short_tag_len(mac::Key::new(algorithm, secret)?, tag_len)
        })
    }
}

impl Keys<hazmat::Key> {
    pub fn hazmat(algorithm: &'static hazmat::Algorithm, secret: Option<&[u8]>) -> PyResult<Self> {
        Self::new(secret, algorithm.key_len(), |secret| hazmat::Key::new(algorithm, secret))
    }
}

/// The keys of one call. It must not outlive the call's columns, whose addresses it remembers.
pub struct CallKeys<'k, K> {
    keys: &'k Keys<K>,
    /// One for each thread that is between two batches.
    idle: Mutex<Vec<Expanded<K>>>,
}

impl<K: Key> CallKeys<'_, K> {
    pub fn first(&self) -> &K {
        &self.keys.first
    }

    /// The keys of a batch. A row whose key is refused fails in its slot.
    pub fn expand(&self, secrets: Field<'_>, slots: &mut Slots<'_>) -> PyResult<BatchKeys<'_, K>> {
        let mut batch = BatchKeys { call: self, expanded: None };
        if self.keys.is_per_row {
            let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
            let expanded = batch.expanded.insert(idle.unwrap_or_else(Expanded::new));
            expanded.place(&self.keys.first, secrets, &mut slots.outcomes)?;
        }
        Ok(batch)
    }
}

pub struct BatchKeys<'c, K> {
    call: &'c CallKeys<'c, K>,
    expanded: Option<Expanded<K>>,
}

impl<K> Index<usize> for BatchKeys<'_, K> {
    type Output = K;

    /// The key of a row that has not failed.
    #[inline]
    fn index(&self, row: usize) -> &K {
        self.expanded
            .as_ref()
            .map_or(&self.call.keys.first, |each| &each.keys[usize::from(each.places[row])])
    }
}

impl<K> Drop for BatchKeys<'_, K> {
    fn drop(&mut self) {
        if let Some(expanded) = self.expanded.take() {
            self.call.idle.lock().unwrap_or_else(PoisonError::into_inner).push(expanded);
        }
    }
}

/// The keys that one thread has expanded.
struct Expanded<K> {
    keys: Vec<K>,
    /// The address and length of the bytes of each key that is in use. Later keys are spare.
    sources: Vec<(usize, usize)>,
    /// A hash table of positions in `sources`, plus one. It is emptied once keys seldom repeat.
    table: Vec<u16>,
    /// How many rows have used the present keys.
    served: usize,
    /// For each row of the batch, its position in `keys`.
    places: Vec<u16>,
}

impl<K: Key> Expanded<K> {
    fn new() -> Self {
        let table = vec![0; 1 << TABLE_BITS];
        Self { keys: Vec::new(), sources: Vec::new(), table, served: 0, places: Vec::new() }
    }

    fn place(
        &mut self,
        model: &K,
        secrets: Field<'_>,
        outcomes: &mut [Result<usize, Fault>],
    ) -> PyResult<()> {
        if self.sources.len() >= KEPT_KEYS || self.table.is_empty() {
            if self.served < 2 * self.sources.len() {
                self.table.clear();
            }
            self.forget();
        }
        let (first, mut missing) = (self.sources.len(), Vec::with_capacity(outcomes.len()));
        self.places.resize(outcomes.len(), 0);
        self.served += outcomes.len();
        for row in (0..outcomes.len()).filter(|&row| outcomes[row].is_ok()) {
            self.places[row] = self.find_or_add(secrets[row]);
            if self.sources.len() > first + missing.len() {
                missing.push(secrets[row]);
            }
        }

        if self.keys.len() < self.sources.len() {
            // A clone cannot report a lack of memory.
            check_free(2 * HEADROOM)?;
            self.keys.resize(self.sources.len(), model.clone());
        }
        if K::rekey(&mut self.keys[first..self.sources.len()], &missing).is_err() {
            // One bad key stops them all, so each is tried alone.
            let alone =
                |(key, secret): (&mut K, &&[u8])| K::rekey(slice::from_mut(key), &[secret]).err();
            let errors: Vec<_> = self.keys[first..].iter_mut().zip(&missing).map(alone).collect();
            for (outcome, &place) in
                outcomes.iter_mut().zip(&self.places).filter(|(outcome, _)| outcome.is_ok())
            {
                if let Some(error) = usize::from(place).checked_sub(first).and_then(|at| errors[at])
                {
                    *outcome = Err(error.error().into());
                }
            }
            // No later row may find a key that was refused.
            self.forget();
        }
        Ok(())
    }

    fn forget(&mut self) {
        self.table.fill(0);
        self.sources.clear();
        self.served = 0;
    }

    #[inline]
    fn find_or_add(&mut self, secret: &[u8]) -> u16 {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let source = (secret.as_ptr().addr(), secret.len());
        let mut at = ((source.0 as u64).wrapping_mul(GOLDEN_RATIO) >> (64 - TABLE_BITS)) as usize;
        while let Some(entry) = self.table.get_mut(at) {
            match entry.checked_sub(1) {
                Some(place) if self.sources[usize::from(place)] == source => return place,
                Some(_) => at = (at + 1) % (1 << TABLE_BITS),
                None => {
                    *entry = self.sources.len() as u16 + 1;
                    break;
                }
            }
        }
        self.sources.push(source);
        self.sources.len() as u16 - 1
    }
}
