//! SHA, the stream ciphers, and AES beside RC4.

use combcrypt::{Config, Family, Feature};
use combcrypt_measure::Calls::{Batched, Sequential};
use combcrypt_measure::Workload::{self, Fixed};

use super::{FULL, HALF, Section, captioned, series};
use crate::chart::Bars;
use crate::lab::{Lab, WIDEST};
use crate::published;

const UNIT: &str = "cycles per byte; less is faster";
const PORTABLE: Config = WIDEST.disable(Feature::All);

pub fn sha(lab: &Lab, workload: &Workload) -> Section {
    const HASHES: [(&str, Family); 3] =
        [("sha1", Family::Sha1), ("sha256", Family::Sha256), ("sha512", Family::Sha512)];
    let vectors = WIDEST.disable(Feature::Sha);
    let configs = [
        WIDEST,
        WIDEST.disable(Feature::Avx2),
        vectors,
        vectors.disable(Feature::Avx512),
        PORTABLE,
    ];
    let mut backends: Vec<&str> = Vec::new();
    for name in configs.iter().flat_map(|config| HASHES.map(|hash| config.backend(hash.1).name)) {
        if !backends.contains(&name) {
            backends.push(name);
        }
    }
    let chart = |on: &Workload, with_published: bool| {
        let batched = |backend: &&str| {
            series(format!("Batched, {backend}"), HASHES, |(name, family)| {
                let config = configs.iter().find(|config| config.backend(family).name == *backend);
                config.map_or(f64::NAN, |&config| lab.combed(name, on, config))
            })
        };
        let mut all: Vec<_> = backends.iter().map(batched).collect();
        all.push(series("One at a time", HASHES, |(name, _)| lab.alone(name, on, WIDEST)));
        let published = published::SHA.iter().filter(|_| with_published);
        all.extend(published.map(|(name, costs)| (name.to_string(), costs.to_vec())));
        let groups = ["SHA-1", "SHA-256", "SHA-512"].map(String::from).into();
        Bars { width: HALF, unit: UNIT, groups, series: all }
    };
    Section {
        title: "SHA by back end",
        text: "Each back end that this CPU can run, reached by switching features off.".into(),
        figures: vec![
            captioned(format!("Workload: {workload}"), chart(workload, false)),
            captioned("On 8192 bytes", chart(&Fixed(8192), true)),
        ],
    }
}

pub fn streams(lab: &Lab) -> Section {
    const CIPHERS: [&str; 6] =
        ["hc-128", "rabbit", "salsa20", "salsa20-12", "salsa20-8", "sosemanuk"];
    let figure = |(index, len): (usize, usize)| {
        let on = &Fixed(len);
        let all = vec![
            series("Vectors, batched", CIPHERS, |name| lab.combed(name, on, WIDEST)),
            series("Vectors, one at a time", CIPHERS, |name| lab.alone(name, on, WIDEST)),
            series("Scalar, one at a time", CIPHERS, |name| lab.alone(name, on, PORTABLE)),
            series("Published: plain C", CIPHERS, |name| published::stream(name)[0][index]),
            series("Published: SSE", CIPHERS, |name| published::stream(name)[1][index]),
        ];
        let caption = if index == 0 { "A long stream" } else { "Packets" };
        let groups = CIPHERS.map(String::from).into();
        captioned(
            format!("{caption} of {len} bytes"),
            Bars { width: HALF, unit: UNIT, groups, series: all },
        )
    };
    Section {
        title: "Stream ciphers",
        text: "Every message pays for a new IV here, the long stream too; the published figures \
               for the long stream leave that out. Scalar means the portable back end."
            .into(),
        figures: published::STREAM_LENGTHS.into_iter().enumerate().map(figure).collect(),
    }
}

pub fn rc4(lab: &Lab) -> Section {
    let software = WIDEST.disable(Feature::Aes);
    let rows = [("aes-128-cbc", WIDEST), ("aes-128-cbc", software), ("rc4", WIDEST)];
    let megabytes = |name: &str, calls| {
        series(name, rows, |(name, config)| {
            let cost = lab.cost(name, &Fixed(8192), calls, config);
            cost.map_or(f64::NAN, |cost| cost.bytes_per_second / 1e6)
        })
    };
    let all = vec![
        megabytes("Batched", Batched),
        megabytes("One at a time", Sequential),
        ("Published: one at a time".into(), published::AES_BESIDE_RC4.into()),
    ];
    let hardware = format!("AES-128-CBC, {}", WIDEST.backend(Family::Aes).name);
    let groups = vec![hardware, "AES-128-CBC, no hardware".into(), "RC4".into()];
    Section {
        title: "AES with and without hardware, beside RC4",
        text:
            "RC4 is broken, and was long chosen for its speed. Without AES instructions combcrypt \
               uses no tables, so that timing leaks no key; that is slower than the tables behind \
               the published figure."
                .into(),
        figures: vec![captioned(
            "Encrypting 8192 bytes",
            Bars { width: FULL, unit: "megabytes a second; more is faster", groups, series: all },
        )],
    }
}
