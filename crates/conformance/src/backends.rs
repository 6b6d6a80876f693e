//! The configurations that reach each back end of this CPU.

use std::fmt;
use std::sync::LazyLock;

use combcrypt::{Config, Family, Feature};
use combcrypt_catalog::Algorithm;

use crate::{announce, hurried};

const FAMILIES: [Family; 7] = {
    use Family::{Aes, Md5, Sha1, Sha3, Sha256, Sha512, StreamCipher};
    [Aes, Md5, Sha1, Sha256, Sha512, Sha3, StreamCipher]
};

/// One way to run some families. It prints as the names of their back ends.
#[derive(Clone, Debug)]
pub struct Backend {
    pub config: Config,
    /// The most lanes that any of the families has.
    pub lanes: usize,
    /// The back end of each family, joined by `+`.
    pub name: String,
}

impl Backend {
    /// The same back end with a cap on lanes.
    pub fn capped(&self, lanes: usize) -> Self {
        let name = format!("{self} with at most {lanes} lanes");
        Self { config: self.config.with_max_lanes(lanes), lanes: lanes.min(self.lanes), name }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Every combination of features switched off, the default first.
///
/// With `COMBCRYPT_BEST_ONLY`, for slow emulators, just the widest vectors, with and
/// without the SHA instructions.
fn candidates() -> Vec<Config> {
    use Feature::{Aes, All, Avx2, Avx512, Ifma, Sha, Vaes};
    let features = if hurried() { &[Sha][..] } else { &[Sha, Ifma, Avx512, Vaes, Avx2, Aes, All] };
    let subset = |bits: usize| {
        let chosen = features.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1);
        chosen.fold(Config::new(), |config, (_, &feature)| config.disable(feature))
    };
    (0..1 << features.len()).map(subset).collect()
}

fn distinct(families: &[Family]) -> Vec<Backend> {
    let mut found = Vec::<Backend>::new();
    for config in candidates() {
        let chosen: Vec<_> = families.iter().map(|&family| config.backend(family)).collect();
        let mut name = chosen.iter().map(|backend| backend.name).collect::<Vec<_>>().join("+");
        // Small SHA batches can use the SHA instructions even where a full one does not.
        let has_instructions = |family| matches!(family, &Family::Sha1 | &Family::Sha256);
        if families.iter().any(has_instructions) && config == config.disable(Feature::Sha) {
            name += " (sha off)";
        }
        let lanes = chosen.iter().map(|backend| backend.lanes).max().unwrap_or(1);
        if found.iter().all(|other| other.name != name) {
            found.push(Backend { config, lanes, name });
        }
    }
    found
}

/// Says which back ends run and which do not, and fails on any that `COMBCRYPT_EXPECT` misses.
fn roll_call() {
    let names = |config: Config| FAMILIES.map(|family| config.backend(family).name);
    let mut running: Vec<_> = candidates().into_iter().flat_map(names).collect();
    running.sort_unstable();
    running.dedup();
    announce(&format!("back ends under test: {}", running.join(", ")));
    let known = [
        "portable",
        "aesni",
        "vaes256",
        "vaes512",
        "armv8",
        "avx2",
        "avx512",
        "avx512-ifma",
        "neon",
        "sha-ni",
    ];
    let skipped: Vec<_> = known.into_iter().filter(|name| !running.contains(name)).collect();
    if !skipped.is_empty() {
        announce(&format!("SKIPPED: back ends that cannot run here: {}", skipped.join(", ")));
    }
    let expected = std::env::var("COMBCRYPT_EXPECT").unwrap_or_default();
    for name in expected.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        assert!(running.contains(&name), "COMBCRYPT_EXPECT names {name}, which cannot run here");
    }
}

/// One configuration for each distinct way in which this CPU can run these families, best first.
pub fn backends(families: &[Family]) -> Vec<Backend> {
    static ROLL_CALL: LazyLock<()> = LazyLock::new(roll_call);
    LazyLock::force(&ROLL_CALL);
    distinct(families)
}

/// The [`backends`] of all families at once, for batches that mix them.
pub fn configs() -> Vec<Backend> {
    backends(&FAMILIES)
}

/// The [`backends`] that can run one algorithm.
pub fn backends_of(algorithm: Algorithm) -> Vec<Backend> {
    match algorithm.hmac() {
        Some(hmac) => backends(&[algorithm.family(), hmac.family()]),
        None => backends(&[algorithm.family()]),
    }
}
