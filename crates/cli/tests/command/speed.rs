//! `speed`: that it takes every algorithm, and workloads as people keep them. Nothing here looks
//! at a timing.

use combcrypt_catalog::Algorithm;
use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn every_standard_algorithm_gets_a_json_row_in_both_directions() {
    let standard = Algorithm::all().filter(|algorithm| !algorithm.is_research());
    let names = Vec::from_iter(standard.map(Algorithm::name));
    for options in ["--length 100", "--length 1 --decrypt --keys each"] {
        let call = format!("speed --json --seconds 0 --batch 5 {options}");
        let output = Sandbox::new().combcrypt(&call).args(&names).run().ok();
        let rows = output.lines().map(|row| serde_json::from_str::<Value>(row).unwrap());
        assert_eq!(Vec::from_iter(rows.map(|row| row["algorithm"].clone())), names);
    }
}

#[test]
fn a_workload_comes_from_standard_input() {
    let ran = Sandbox::new().combcrypt("speed sha256 --seconds 0 --workload -").feed("60\n1514\n");
    assert!(ran.ok().contains("standard input (2 lengths from 60 to 1514 bytes"));
}

#[cfg(unix)]
#[test]
fn captures_that_wireshark_wrote_are_read_plain_and_through_gzip() {
    if !crate::sandbox::is_installed("editcap", "--version", "Wireshark") {
        return;
    }
    let sandbox = Sandbox::new();
    // Three Ethernet frames, of which four bytes each were captured.
    let frames = [60, 1514, 400].map(|len| [0, 0, 4, len, 0]);
    let words = [&[0xa1b2_c3d4, 0x0004_0002, 0, 0, 65535, 1], frames.as_flattened()].concat();
    sandbox.write("source", Vec::from_iter(words.into_iter().flat_map(u32::to_le_bytes)));
    for format in ["pcap", "nsecpcap", "modpcap", "pcapng"] {
        let speed = r#""$0" speed sha256 --seconds 0 --workload"#;
        let script = format!("editcap -F {format} source a && {speed} a && gzip <a | {speed} -");
        let output = sandbox.shell(&script).run().ok();
        let described = output.matches("(3 lengths from 60 to 1514 bytes, mean 658.0)");
        assert_eq!(described.count(), 2, "{format}: {output}");
    }
}
