//! What to measure: the rows of `cells.txt`, chosen by group, algorithm and field.

use std::fmt;

use anyhow::{Context, bail, ensure};
use combcrypt_measure::Workload;

use crate::algorithms::Shape;

const MOST_MESSAGES: usize = 4096;
const MOST_MESSAGE_BYTES: usize = 1 << 24;

/// Where messages lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In place, close together.
    In,
    /// Close together, and written to a second arena.
    Out,
    /// In place, a page apart.
    Page,
    /// In place, in buffers of a pool that no cache holds.
    Cold,
}

const PLACES: [(&str, Place); 4] =
    [("in", Place::In), ("out", Place::Out), ("page", Place::Page), ("cold", Place::Cold)];
const OPS: [(&str, bool); 2] = [("encrypt", false), ("decrypt", true)];
const KEYS: [(&str, bool); 2] = [("one", false), ("each", true)];

fn value_of<T: Copy>(words: &[(&str, T)], word: &str) -> anyhow::Result<T> {
    let known = || words.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", ");
    let entry = words.iter().find(|entry| entry.0 == word);
    Ok(entry.with_context(|| format!("{word:?} is none of {}", known()))?.1)
}

fn word_of<T: PartialEq>(words: &[(&'static str, T)], value: T) -> &'static str {
    words.iter().find(|entry| entry.1 == value).expect("every value has a word").0
}

/// One algorithm in one direction on one kind of batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub group: &'static str,
    pub algorithm: String,
    pub decrypt: bool,
    pub workload: Workload,
    pub batch: usize,
    /// Whether each message draws a key of its own.
    pub many_keys: bool,
    pub place: Place,
}

/// The standard modes that the research modes are held against.
const YARDSTICKS: [&str; 3] = ["aes-128-ccm", "aes-128-gcm", "aes-128-ocb"];

impl Cell {
    fn usual(group: &'static str, algorithm: &str) -> Self {
        Self::parse(group, &format!("{algorithm} encrypt mix 256 one in")).expect("six valid words")
    }

    /// Reads the columns of `cells.txt` after the group, with spaces or commas between them.
    pub fn parse(group: &'static str, text: &str) -> anyhow::Result<Self> {
        let text = text.to_ascii_lowercase().replace(',', " ");
        let fields: Vec<&str> = text.split_whitespace().collect();
        let [algorithm, op, workload, batch, keys, place] = fields[..] else {
            bail!("a cell has six words, such as aes-128-cbc,encrypt,mix,32,each,in");
        };
        let workload = Workload::built_in(workload)
            .filter(
                |workload| !matches!(workload, Workload::Fixed(len) if *len > MOST_MESSAGE_BYTES),
            )
            .context("the workload is mix, imix or a length of up to 16 MiB")?;
        let batch = batch.trim_start_matches('x').parse().ok();
        let batch = batch.filter(|batch| (1..=MOST_MESSAGES).contains(batch));
        Ok(Self {
            group,
            algorithm: algorithm.into(),
            decrypt: value_of(&OPS, op)?,
            workload,
            batch: batch.with_context(|| format!("a batch has 1 to {MOST_MESSAGES} messages"))?,
            many_keys: value_of(&KEYS, keys)?,
            place: value_of(&PLACES, place)?,
        })
    }

    /// The words of `cells.txt` for the direction, the keys and the place.
    pub fn words(&self) -> [&'static str; 3] {
        [word_of(&OPS, self.decrypt), word_of(&KEYS, self.many_keys), word_of(&PLACES, self.place)]
    }

    /// Whether each word of `filter` is one of this cell's.
    fn matches(&self, filter: &str) -> bool {
        let text = self.to_string();
        filter.split(',').all(|word| text.split(' ').any(|own| own.eq_ignore_ascii_case(word)))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { algorithm, workload, batch, .. }, [op, keys, place]) = (self, self.words());
        write!(f, "{algorithm} {op} {workload} x{batch} {keys} {place}")
    }
}

fn listed() -> Vec<Cell> {
    let lines = include_str!("../cells.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| line.split_once(' '));
    rows.map(|(group, rest)| Cell::parse(group, rest).expect("cells.txt is valid")).collect()
}

/// The cells of these groups and algorithms, or all, that match any of the filters.
pub fn choose(names: &[String], filters: &[String]) -> anyhow::Result<Vec<Cell>> {
    let names: Vec<String> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let is_named = |cell: &Cell, name: &String| name == cell.group || *name == cell.algorithm;
    let mut cells = listed();
    cells.retain(|cell| names.is_empty() || names.iter().any(|name| is_named(cell, name)));
    for name in &names {
        if !cells.iter().any(|cell| is_named(cell, name)) {
            ensure!(
                Shape::of(name).is_some(),
                "{name:?} is in neither bench/cells.txt nor bench/algorithms.txt; \
                 `combcrypt speed` times every algorithm, without peers"
            );
            cells.push(Cell::usual("unlisted", name));
        }
    }
    cells.retain(|cell| filters.is_empty() || filters.iter().any(|filter| cell.matches(filter)));
    ensure!(!cells.is_empty(), "no cell matches; a filter looks like mix,x32,each");
    if cells.iter().any(|cell| cell.group == "research") {
        for yardstick in YARDSTICKS {
            if !cells.iter().any(|cell| *cell == Cell::usual(cell.group, yardstick)) {
                cells.push(Cell::usual("yardstick", yardstick));
            }
        }
    }
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(name: &str, filter: &str) -> Vec<String> {
        let cells = choose(&[name.into()], &[filter.into()]).unwrap();
        cells.iter().map(Cell::to_string).collect()
    }

    #[test]
    fn a_filter_tells_a_batch_of_64_from_a_length_of_64() {
        assert_eq!(chosen("parallel", "x64"), ["aes-128-xts encrypt 4096 x64 one in"]);
        assert_eq!(chosen("aes-128-gcm", "64"), ["aes-128-gcm encrypt 64 x32 each in"]);
    }

    #[test]
    fn a_research_mode_brings_its_yardsticks() {
        assert_eq!(chosen("aes-128-otr", "mix").len(), 1 + YARDSTICKS.len());
    }

    #[test]
    fn every_cell_outside_research_has_a_shape() {
        for cell in listed() {
            assert_eq!(Shape::of(&cell.algorithm).is_none(), cell.group == "research", "{cell}");
        }
    }
}
