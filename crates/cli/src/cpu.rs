//! `combcrypt cpu`: what this machine offers, and what the library makes of it.

use std::io::{self, Write};

use combcrypt::{Backend, Config, Family};

use crate::screen;

const VARIABLE: &str = "COMBCRYPT_DISABLE";
const SWITCHES: [&str; 7] = ["aes", "vaes", "avx2", "avx512", "ifma", "sha", "all"];

const FAMILIES: [(&str, Family); 7] = [
    ("aes", Family::Aes),
    ("sha1", Family::Sha1),
    ("sha256", Family::Sha256),
    ("sha512", Family::Sha512),
    ("stream", Family::StreamCipher),
    ("sha3", Family::Sha3),
    ("md5", Family::Md5),
];

pub fn help() -> String {
    let names = SWITCHES.join(", ");
    format!(
        "{VARIABLE} switches CPU features off for every command. It is a\n\
         comma-separated list of: {names}.\n\nExample:\n  {VARIABLE}=vaes combcrypt cpu"
    )
}

pub fn run() -> io::Result<()> {
    let list = |names: Vec<&str>| if names.is_empty() { "none".into() } else { names.join(" ") };
    let features = |wanted| {
        list(FEATURES.iter().filter(|(_, has)| has() == wanted).map(|(name, _)| *name).collect())
    };
    let asked = asked_to_disable();
    let disabled = SWITCHES.into_iter().filter(|name| asked.iter().any(|word| word == name));

    let mut out = io::stdout().lock();
    writeln!(out, "architecture  {}", std::env::consts::ARCH)?;
    writeln!(out, "features      {}", features(true))?;
    writeln!(out, "missing       {}", features(false))?;
    writeln!(out, "disabled      {}", list(disabled.collect()))?;
    writeln!(out, "\nfamily  back end  lanes")?;
    for (label, family) in FAMILIES {
        let Backend { name, lanes, .. } = Config::new().backend(family);
        writeln!(out, "{label:<7} {name:<9} {lanes:>5}")?;
    }
    Ok(())
}

/// The library ignores names that it does not know, so a typo would go unnoticed.
pub fn warn_of_unknown_features() {
    for word in asked_to_disable().iter().filter(|word| !SWITCHES.contains(&word.as_str())) {
        let names = SWITCHES.join(", ");
        screen::warn(format_args!("warning: ignoring {word:?} in {VARIABLE}, which takes {names}"));
    }
}

fn asked_to_disable() -> Vec<String> {
    let list = std::env::var_os(VARIABLE).unwrap_or_default().to_ascii_lowercase();
    let list = list.to_string_lossy();
    list.split(',').map(str::trim).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The name of a CPU feature that some back end needs, and a test for it.
type Probe = (&'static str, fn() -> bool);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! probes {
    ($detected:ident: $($name:tt)+) => { &[$(($name, || std::arch::$detected!($name))),+] };
}

#[cfg(target_arch = "x86_64")]
const FEATURES: &[Probe] = probes!(is_x86_feature_detected:
    "sse4.1" "aes" "pclmulqdq" "sha" "avx2" "bmi2" "vaes" "vpclmulqdq" "avx512f" "avx512bw" "avx512vl"
    "avx512ifma"
);
#[cfg(target_arch = "aarch64")]
const FEATURES: &[Probe] = probes!(is_aarch64_feature_detected: "neon" "aes" "pmull" "sha2");
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const FEATURES: &[Probe] = &[];
