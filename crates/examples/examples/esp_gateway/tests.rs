use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use etherparse::PacketBuilder;

use super::*;

#[path = "../../tests/outside/mod.rs"]
mod outside;

/// Enough for two full bursts and part of a third.
const PACKETS: usize = 600;

fn payload(index: usize) -> Vec<u8> {
    (0..1 + index * 37 % 1450).map(|at| (at + index) as u8).collect()
}

/// An ARP frame, then UDP over IPv4 and IPv6 from many hosts, padded as Ethernet pads.
fn capture() -> Vec<u8> {
    let mut frames = vec![[&[0xff; 12][..], &[0x08, 0x06], &[0; 46]].concat()];
    for index in 0..PACKETS {
        let link = PacketBuilder::ethernet2([2; 6], [4; 6]);
        let network = match index % 3 {
            0 => link.ipv6([index as u8; 16], [0xfd; 16], 64),
            _ => link.ipv4([10, 0, 0, index as u8], [10, 1, 0, 1], 64),
        };
        let mut frame = Vec::new();
        network.udp(40000, 40001).write(&mut frame, &payload(index)).unwrap();
        frame.resize(frame.len().max(60), 0);
        frames.push(frame);
    }
    let mut writer = PcapWriter::new(Vec::new()).unwrap();
    for frame in frames {
        let packet = PcapPacket::new(Duration::ZERO, frame.len() as u32, frame).unwrap();
        writer.write_packet(&packet).unwrap();
    }
    writer.into_inner()
}

/// Each packet's SPI, the verdict on its ICV and its UDP payload, or `None` without tshark.
fn tshark(folder: &Path, capture: &[u8]) -> Option<Vec<Vec<String>>> {
    let path = folder.join("esp.pcap");
    std::fs::write(&path, capture).unwrap();
    outside::rows(
        Command::new("tshark")
            .env("WIRESHARK_CONFIG_DIR", folder)
            .args(["-n", "-o", "esp.enable_encryption_decode:TRUE"])
            .args(["-o", "esp.enable_authentication_check:TRUE"])
            .args([
                "-T",
                "fields",
                "-e",
                "esp.spi",
                "-e",
                "esp.icv_good",
                "-e",
                "udp.payload",
                "-r",
            ])
            .arg(path),
    )
}

#[test]
fn tshark_decrypts_and_authenticates_every_packet_and_notices_a_flipped_bit() {
    let (mut associations, mut sealed) = (negotiate().unwrap(), Vec::new());
    let tally = tunnel(&mut associations, &capture()[..], &mut sealed).unwrap();
    assert_eq!(tally, Tally { sealed: PACKETS, dropped: 1 });

    let folder = tempfile::tempdir().unwrap();
    let table: String = associations.iter().map(|sa| sa.wireshark_line() + "\n").collect();
    std::fs::write(folder.path().join("esp_sa"), table).unwrap();
    // The capture ends with the last packet's ICV.
    *sealed.last_mut().unwrap() ^= 1;
    let Some(rows) = tshark(folder.path(), &sealed) else { return };

    assert_eq!(rows.len(), PACKETS);
    assert_eq!(rows.iter().map(|row| &row[0]).collect::<BTreeSet<_>>().len(), associations.len());
    for (index, row) in rows.iter().enumerate() {
        let (authentic, intact) = (matches!(&row[1][..], "1" | "True"), index + 1 < PACKETS);
        assert_eq!(authentic, intact, "packet {index} of SPI {}", row[0]);
        assert!(!intact || row[2] == hex::encode(payload(index)), "packet {index}");
    }
}

#[test]
fn input_that_is_not_a_capture_is_refused() {
    let error = tunnel(&mut negotiate().unwrap(), &[7; 100][..], Vec::new()).unwrap_err();
    assert_eq!(error.to_string(), "the input is not a pcap file");
}
