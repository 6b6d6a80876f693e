//! Several keys, of which one writes and all read, with rows laid out as Tink does.
//!
//! A row begins with a prefix that names its key, unless the key is "raw". A raw key's row can
//! look prefixed by chance, so a row that fails under the keys it names is tried under each raw one.

use combcrypt::mac::Message;
use combcrypt::{aead, mac};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::aead::{Layout, Seal};
use super::find;
use super::keys::Keys;
use super::mac::Sign;
use crate::columns::{Batch, Call, Kernel, Output, Role, Slots};
use crate::fault::Fault;
use crate::memory::{HEADROOM, Scratch, check_free};

const PREFIX_LEN: usize = 5;
const UNKNOWN_KEY: Fault = Fault::Layout("the value was not encrypted under a key of this keyset");
const DISABLED_KEY: Fault = Fault::Layout("the value's key is disabled");

/// Five bytes as a number, so that prefixes are quick to compare. No prefix sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(u64);

impl Prefix {
    pub const NONE: Self = Self(u64::MAX);

    /// The prefix that `value` would have.
    #[inline(always)]
    fn of(value: &[u8]) -> Self {
        match value {
            &[a, b, c, d, e, ..] => Self(u64::from_le_bytes([a, b, c, d, e, 0, 0, 0])),
            _ => Self::NONE,
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        if self == Self::NONE { 0 } else { PREFIX_LEN }
    }

    /// Writes the prefix at the start of `slot`, and returns the rest.
    #[inline(always)]
    pub fn write(self, slot: &mut [u8]) -> &mut [u8] {
        if self != Self::NONE {
            slot[..PREFIX_LEN].copy_from_slice(&self.0.to_le_bytes()[..PREFIX_LEN]);
        }
        &mut slot[self.len()..]
    }
}

/// `Member` in `_keyring.py`.
#[derive(FromPyObject)]
struct Member<'py> {
    id: u32,
    algorithm: String,
    secret: Option<Bound<'py, PyAny>>,
    prefix: Bound<'py, PyAny>,
    tag_len: Option<usize>,
    legacy: bool,
}

impl Member<'_> {
    fn prefix(&self) -> PyResult<Prefix> {
        match self.prefix.extract::<&[u8]>()? {
            prefix if matches!(prefix.len(), 0 | PREFIX_LEN) => Ok(Prefix::of(prefix)),
            _ => Err(PyValueError::new_err("a key's prefix has 5 bytes or none")),
        }
    }
}

/// The enabled keys, in the order of their prefixes.
enum Enabled {
    Aead(Vec<(Keys<aead::Key>, Layout)>),
    /// With what is signed after each value.
    Mac(Vec<(Keys<mac::Key>, &'static [u8])>),
}

#[pyclass(frozen, module = "combcrypt._native")]
pub struct Keyset {
    enabled: Enabled,
    /// The prefix of each enabled key, and its position among the members.
    prefixes: Vec<(Prefix, usize)>,
    /// The position of the first raw key among them.
    first_raw: usize,
    /// The id for each prefix, with disabled keys too, in order.
    ids: Vec<(Prefix, u32)>,
    #[pyo3(get)]
    is_deterministic: bool,
}

#[pymethods]
impl Keyset {
    #[new]
    fn new(members: Vec<Member<'_>>, primary: usize) -> PyResult<Self> {
        let Some(Member { secret: Some(_), algorithm, .. }) = members.get(primary) else {
            return Err(PyValueError::new_err("the primary key must be enabled"));
        };
        let (mut prefixes, mut ids) = (Vec::new(), Vec::new());
        for (at, member) in members.iter().enumerate() {
            let prefix = member.prefix()?;
            prefixes.extend(member.secret.is_some().then_some((prefix, at)));
            ids.extend((prefix != Prefix::NONE).then_some((prefix, member.id)));
        }
        // The primary is the likeliest of the raw keys.
        prefixes.sort_by_key(|&(prefix, at)| (prefix, at != primary));
        ids.sort();

        let is_deterministic =
            aead::Algorithm::by_name(algorithm).is_some_and(|aead| aead.is_deterministic());
        let mut enabled = match mac::Algorithm::by_name(algorithm) {
            Some(_) => Enabled::Mac(Vec::new()),
            None => Enabled::Aead(Vec::new()),
        };
        for &(prefix, at) in &prefixes {
            check_free(HEADROOM)?;
            let Member { algorithm, secret, tag_len, legacy, .. } = &members[at];
            let secret = secret.as_ref().map(|secret| secret.extract()).transpose()?;
            let mixed = || {
                PyValueError::new_err(
                    "a keyset cannot mix randomized encryption, deterministic encryption and MACs",
                )
            };
            match (&mut enabled, mac::Algorithm::by_name(algorithm)) {
                (Enabled::Mac(keys), Some(mac)) => {
                    keys.push((Keys::mac(mac, secret, *tag_len)?, if *legacy { &[0] } else { &[] }))
                }
                (Enabled::Aead(keys), None) => {
                    let key = Keys::aead(find!(aead::Algorithm, algorithm)?, secret, *tag_len)?;
                    if key.first.algorithm().is_deterministic() != is_deterministic {
                        return Err(mixed());
                    }
                    let layout = Layout::in_keyset(&key.first, prefix);
                    keys.push((key, layout));
                }
                _ => return Err(mixed()),
            }
        }
        let first_raw = prefixes.partition_point(|&(prefix, _)| prefix != Prefix::NONE);
        Ok(Self { enabled, prefixes, first_raw, ids, is_deterministic })
    }

    #[getter]
    fn signs(&self) -> bool {
        matches!(self.enabled, Enabled::Mac(_))
    }

    /// Encrypts under the member at this position.
    fn encrypt(&self, member: usize, call: Call<'_>) -> PyResult<Output> {
        call.run(&self.seal(member)?, Role::Seal)
    }

    fn decrypt(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&self.open()?, Role::Open)
    }

    fn reencrypt(&self, member: usize, call: Call<'_>) -> PyResult<Output> {
        call.run(&Reseal(self.open()?, self.seal(member)?), Role::Reseal)
    }

    fn sign(&self, member: usize, call: Call<'_>) -> PyResult<Output> {
        let at = self.position(member)?;
        let (keys, suffix) = &self.macs()?[at];
        call.run(&Sign { keys: keys.for_call(), prefix: self.prefixes[at].0, suffix }, Role::Seal)
    }

    fn verify(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Verify { keyset: self, keys: self.macs()? }, Role::Verify)
    }

    fn key_ids(&self, call: Call<'_>) -> PyResult<Output> {
        call.run(&Ids(self), Role::Inspect)
    }
}

impl Keyset {
    fn aeads(&self) -> PyResult<&[(Keys<aead::Key>, Layout)]> {
        match &self.enabled {
            Enabled::Aead(keys) => Ok(keys),
            Enabled::Mac(_) => Err(PyTypeError::new_err(
                "this keyset signs and verifies; it cannot encrypt or decrypt",
            )),
        }
    }

    fn macs(&self) -> PyResult<&[(Keys<mac::Key>, &'static [u8])]> {
        match &self.enabled {
            Enabled::Mac(keys) => Ok(keys),
            Enabled::Aead(_) => Err(PyTypeError::new_err(
                "this keyset encrypts and decrypts; it cannot sign or verify",
            )),
        }
    }

    fn position(&self, member: usize) -> PyResult<usize> {
        let found = self.prefixes.iter().position(|&(_, at)| at == member);
        found.ok_or_else(|| PyValueError::new_err("the key is disabled"))
    }

    fn seal(&self, member: usize) -> PyResult<Seal<'_>> {
        let (keys, layout) = &self.aeads()?[self.position(member)?];
        Ok(Seal { keys: keys.for_call(), layout: *layout })
    }

    fn open(&self) -> PyResult<Open<'_>> {
        let keys = self.aeads()?;
        let overhead = keys.iter().map(|(_, layout)| layout.overhead()).min().unwrap_or(0);
        Ok(Open { keyset: self, keys, overhead })
    }

    /// The first key to try on a value. Past the last key means that there is none.
    #[inline]
    fn first_key(&self, value: &[u8]) -> usize {
        let prefix = Prefix::of(value);
        let at = self.prefixes.partition_point(|&(other, _)| other < prefix);
        let is_named = self.prefixes.get(at).is_some_and(|&(other, _)| other == prefix);
        if is_named { at } else { self.first_raw }
    }

    fn next_key(&self, tried: usize) -> Option<usize> {
        let shares_prefix =
            self.prefixes.get(tried + 1).is_some_and(|next| next.0 == self.prefixes[tried].0);
        let next = if shares_prefix { tried + 1 } else { self.first_raw };
        (tried < next && next < self.prefixes.len()).then_some(next)
    }

    fn id_of(&self, value: &[u8]) -> Option<u32> {
        let at = self.ids.binary_search_by_key(&Prefix::of(value), |&(prefix, _)| prefix);
        at.ok().map(|at| self.ids[at].1)
    }
}

struct Open<'a> {
    keyset: &'a Keyset,
    keys: &'a [(Keys<aead::Key>, Layout)],
    /// The least of any key.
    overhead: usize,
}

impl Kernel for Open<'_> {
    fn room(&self, len: usize) -> usize {
        len.saturating_sub(self.overhead)
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Self { keyset, keys, .. } = *self;
        let mut chosen: Vec<_> = batch.values.iter().map(|value| keyset.first_key(value)).collect();
        slots.try_keys(
            &mut chosen,
            |tried| keyset.next_key(tried),
            |slots, chosen| {
                slots.run_and_trim(|row, slot| {
                    let (key, layout) = keys.get(chosen[row]).ok_or(UNKNOWN_KEY)?;
                    layout.open_job(&key.first, batch, row, slot)
                });
                batch.watch.check()
            },
        )?;

        // A row that names a disabled key has a better explanation than its last failure.
        for (outcome, value) in slots.outcomes.iter_mut().zip(batch.values) {
            if let Err(fault @ (Fault::Job(_) | Fault::Layout(_))) = outcome
                && keyset.first_key(value) == keyset.first_raw
                && keyset.id_of(value).is_some()
            {
                *fault = DISABLED_KEY;
            }
        }
        Ok(())
    }
}

/// The plaintexts exist only for one batch, in memory that is wiped.
struct Reseal<'a>(Open<'a>, Seal<'a>);

impl Kernel for Reseal<'_> {
    fn room(&self, len: usize) -> usize {
        self.1.room(self.0.room(len))
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let mut bytes = Scratch::default();
        let mut opened = slots.scratch(&mut bytes, self.0.rooms(batch.values))?;
        self.0.run(batch, &mut opened)?;
        let values = slots.follow(&opened, &self.1);
        self.1.run(&Batch { values: &values, ..*batch }, slots)
    }
}

struct Verify<'a> {
    keyset: &'a Keyset,
    keys: &'a [(Keys<mac::Key>, &'static [u8])],
}

impl Kernel for Verify<'_> {
    fn room(&self, _: usize) -> usize {
        1
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        let Self { keyset, keys } = *self;
        let mut chosen: Vec<_> =
            (0..batch.values.len()).map(|row| keyset.first_key(batch.tags[row])).collect();
        slots.try_keys(
            &mut chosen,
            |tried| keyset.next_key(tried),
            |slots, chosen| {
                slots.run(|row, _| {
                    // With no key to try, any key refuses an empty tag.
                    let ((key, suffix), tag) = match keyset.prefixes.get(chosen[row]) {
                        Some((prefix, _)) => (&keys[chosen[row]], &batch.tags[row][prefix.len()..]),
                        None => (&keys[0], &[][..]),
                    };
                    Ok(key
                        .first
                        .verify_job(Message::new(batch.values[row]).with_suffix(suffix), tag))
                });
                batch.watch.check()
            },
        )?;
        slots.write_verdicts();
        Ok(())
    }
}

struct Ids<'a>(&'a Keyset);

impl Kernel for Ids<'_> {
    fn room(&self, _: usize) -> usize {
        size_of::<i64>()
    }

    fn run(&self, batch: &Batch<'_>, slots: &mut Slots<'_>) -> PyResult<()> {
        slots.fill(|row, slot| {
            let id = self.0.id_of(batch.values[row]).ok_or(Fault::Null)?;
            slot.copy_from_slice(&i64::from(id).to_ne_bytes());
            Ok(slot.len())
        });
        Ok(())
    }
}
