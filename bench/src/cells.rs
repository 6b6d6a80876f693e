//! What to measure: the rows of `cells.txt`, chosen by group, algorithm and field.

use std::fmt;

use anyhow::{bail, ensure};
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_measure::{Keys, Workload};

/// One algorithm in one direction on one kind of batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub group: &'static str,
    pub algorithm: &'static str,
    pub direction: Direction,
    pub workload: Workload,
    pub batch: usize,
    pub keys: Keys,
}

/// The standard modes that the research modes are held against.
const YARDSTICKS: [&str; 3] = ["aes-128-ccm", "aes-128-gcm", "aes-128-ocb"];

impl Cell {
    fn usual(group: &'static str, algorithm: &'static str) -> Self {
        let (direction, workload) = (Direction::Encrypt, Workload::Mix);
        Self { group, algorithm, direction, workload, batch: 256, keys: Keys::One }
    }

    fn parse(line: &'static str) -> Option<Self> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [group, algorithm, op, workload, batch, keys] = fields[..] else { return None };
        Some(Self {
            group,
            algorithm,
            direction: if op == "decrypt" { Direction::Decrypt } else { Direction::Encrypt },
            workload: Workload::built_in(workload)?,
            batch: batch.parse().ok()?,
            keys: if keys == "each" { Keys::Each } else { Keys::One },
        })
    }

    pub fn op(&self) -> &'static str {
        if self.direction == Direction::Encrypt { "encrypt" } else { "decrypt" }
    }

    /// Whether each word of `filter` is one of this cell's.
    fn matches(&self, filter: &str) -> bool {
        let text = self.to_string();
        filter.split(',').all(|word| text.split(' ').any(|own| own == word))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { algorithm, workload, batch, keys, .. } = self;
        write!(f, "{algorithm} {} {workload} x{batch} {keys}", self.op())
    }
}

fn listed() -> Vec<Cell> {
    let lines = include_str!("../cells.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Cell::parse(line).expect("cells.txt has six valid columns")).collect()
}

/// The cells of these groups and algorithms, or all, that match any of the filters.
pub fn choose(names: &[String], filters: &[String]) -> anyhow::Result<Vec<Cell>> {
    let names: Vec<String> = names.iter().map(|name| name.to_ascii_lowercase()).collect();
    let is_named = |cell: &Cell, name: &String| name == cell.group || name == cell.algorithm;
    let mut cells = listed();
    cells.retain(|cell| names.is_empty() || names.iter().any(|name| is_named(cell, name)));
    for name in &names {
        match Algorithm::by_name(name) {
            _ if cells.iter().any(|cell| is_named(cell, name)) => {}
            Some(algorithm) => cells.push(Cell::usual("unlisted", algorithm.name())),
            None => bail!("{name:?} is neither an algorithm nor a group of bench/cells.txt"),
        }
    }
    cells.retain(|cell| filters.is_empty() || filters.iter().any(|filter| cell.matches(filter)));
    ensure!(!cells.is_empty(), "no cell matches; a filter looks like mix,x256,each");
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
        assert_eq!(chosen("parallel", "x64"), ["aes-128-xts encrypt 4096 x64 one"]);
        assert_eq!(chosen("parallel", "64"), ["aes-128-gcm encrypt 64 x256 one"]);
    }

    #[test]
    fn a_research_mode_brings_its_yardsticks() {
        assert_eq!(chosen("aes-128-otr", "mix").len(), 1 + YARDSTICKS.len());
    }
}
