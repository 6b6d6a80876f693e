//! Seals a burst of WireGuard transport messages in one call, and writes them to a capture file.
//!
//!     cargo run --release --example wireguard_burst -- out.pcap > keys.log
//!     tshark -o wg.keylog_file:keys.log -r out.pcap
//!
//! `session.rs` is the part that a real sender needs. combcrypt has no key exchange, so the
//! capture starts with a recorded handshake, whose keys the program prints for Wireshark.

mod handshake;
mod session;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use etherparse::PacketBuilder;
use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};
use session::Session;

const BURST: usize = 32;

const INITIATOR: [u8; 4] = [192, 0, 2, 1];
const RESPONDER: [u8; 4] = [198, 51, 100, 1];
const PORT: u16 = 51820;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = &arguments[..] else { bail!("usage: wireguard_burst OUT.pcap") };
    let output =
        File::create_new(path).with_context(|| format!("cannot create {}", path.display()))?;

    let messages = recorded_session()?.seal(&traffic()?)?;
    write_capture(&messages, output)?;
    print!("{}", handshake::KEY_LOG);
    eprintln!("sealed {} messages", messages.len());
    Ok(())
}

fn recorded_session() -> Result<Session> {
    Session::new(&hex::decode(handshake::SENDING_KEY)?, handshake::RECEIVER)
}

fn payload(index: usize) -> Vec<u8> {
    (0..1 + 43 * index).map(|at| (at + index) as u8).collect()
}

/// The packets to send through the tunnel.
fn traffic() -> Result<Vec<Vec<u8>>> {
    (0..BURST).map(|index| udp([10, 0, 0, 1], [10, 0, 0, 2], 40000, &payload(index))).collect()
}

fn udp(from: [u8; 4], to: [u8; 4], port: u16, payload: &[u8]) -> Result<Vec<u8>> {
    let mut packet = Vec::new();
    PacketBuilder::ipv4(from, to, 64).udp(port, port).write(&mut packet, payload)?;
    Ok(packet)
}

/// Writes the handshake, and then the initiator's messages.
fn write_capture(messages: &[Vec<u8>], output: impl Write) -> Result<()> {
    let header = PcapHeader { datalink: DataLink::RAW, ..PcapHeader::default() };
    let mut writer = PcapWriter::with_header(output, header)?;
    let mut send = |from, to, message: &[u8]| -> Result<()> {
        let packet = udp(from, to, PORT, message)?;
        writer.write_packet(&PcapPacket::new(Duration::ZERO, packet.len() as u32, packet)?)?;
        Ok(())
    };
    send(INITIATOR, RESPONDER, &hex::decode(handshake::INITIATION)?)?;
    send(RESPONDER, INITIATOR, &hex::decode(handshake::RESPONSE)?)?;
    messages.iter().try_for_each(|message| send(INITIATOR, RESPONDER, message))
}
