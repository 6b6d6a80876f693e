//! An IPsec gateway on capture files: tunnels the IP packets of one through ESP into another.
//!
//!     cargo run --release --example esp_gateway -- in.pcap out.pcap > esp_sa
//!
//! It reads Ethernet or raw IP, spreads the flows over four security associations, and
//! seals each burst of packets with one call. Every run has fresh keys, which it prints in
//! the form of Wireshark's `esp_sa` file.

mod association;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Read, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use association::{Association, Cipher, Packet};
use combcrypt::aead;
use combcrypt::hazmat::cbc_hmac;
use etherparse::{IpNumber, NetSlice, SlicedPacket};
use pcap_file::DataLink;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapReader, PcapWriter};

/// The most packets in one batch.
const BURST: usize = 256;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [input, output] = &arguments[..] else { bail!("usage: esp_gateway IN.pcap OUT.pcap") };
    let input = File::open(input).with_context(|| format!("cannot read {}", input.display()))?;
    let output =
        File::create_new(output).with_context(|| format!("cannot create {}", output.display()))?;

    let mut associations = negotiate()?;
    associations.iter().for_each(|association| println!("{}", association.wireshark_line()));
    let Tally { sealed, dropped } = tunnel(&mut associations, input, BufWriter::new(output))?;
    eprintln!("sealed {sealed} packets; dropped {dropped} that were cut short, too long or not IP");
    Ok(())
}

/// Stands in for IKE.
fn negotiate() -> Result<Vec<Association>> {
    let ciphers = [
        Cipher::CbcHmacSha1(&cbc_hmac::AES_128_CBC_HMAC_SHA1),
        Cipher::CbcHmacSha256(&cbc_hmac::AES_256_CBC_HMAC_SHA256),
        Cipher::Gcm(&aead::AES_128_GCM),
        Cipher::Gcm(&aead::AES_256_GCM),
    ];
    (0x100..).zip(ciphers).map(|(spi, cipher)| Association::new(spi, cipher)).collect()
}

#[derive(Debug, Default, PartialEq)]
struct Tally {
    sealed: usize,
    dropped: usize,
}

fn tunnel(associations: &mut [Association], input: impl Read, output: impl Write) -> Result<Tally> {
    let mut reader = PcapReader::new(input).context("the input is not a pcap file")?;
    let link = reader.header().datalink;
    let ethernet = match link {
        DataLink::ETHERNET => true,
        DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => false,
        _ => bail!("the capture must hold Ethernet or raw IP, but this one holds {link:?}"),
    };
    let header = PcapHeader { datalink: DataLink::RAW, snaplen: 65535, ..reader.header() };
    let mut writer = PcapWriter::with_header(output, header)?;

    let (mut burst, mut tally) = (Vec::new(), Tally::default());
    while let Some(captured) = reader.next_packet() {
        let captured = captured?;
        let Some((flow, protocol, inner)) = ip_packet(captured.data(), ethernet) else {
            tally.dropped += 1;
            continue;
        };
        let route = flow as usize % associations.len();
        burst.push((captured.timestamp(), route, associations[route].frame(inner, protocol)?));
        tally.sealed += 1;
        if burst.len() == BURST {
            send(associations, &mut burst, &mut writer)?;
        }
    }
    send(associations, &mut burst, &mut writer)?;
    writer.flush()?;
    Ok(tally)
}

/// A hash of the packet's addresses, its protocol number, and its bytes without link padding.
fn ip_packet(frame: &[u8], ethernet: bool) -> Option<(u64, IpNumber, &[u8])> {
    let bytes = match ethernet {
        true => SlicedPacket::from_ethernet(frame).ok()?.ether_payload()?.payload,
        false => frame,
    };
    let mut flow = DefaultHasher::new();
    let (protocol, len) = match SlicedPacket::from_ip(bytes).ok()?.net? {
        NetSlice::Ipv4(ip) => {
            (ip.header().source(), ip.header().destination()).hash(&mut flow);
            (IpNumber::IPV4, usize::from(ip.header().total_len()))
        }
        NetSlice::Ipv6(ip) => {
            (ip.header().source(), ip.header().destination()).hash(&mut flow);
            (IpNumber::IPV6, 40 + usize::from(ip.header().payload_length()))
        }
        NetSlice::Arp(_) => return None,
    };
    (len <= association::LONGEST_INNER).then_some((flow.finish(), protocol, bytes.get(..len)?))
}

/// Seals a burst in one call, whatever its mix of algorithms, keys and lengths, and writes it.
fn send(
    associations: &[Association],
    burst: &mut Vec<(Duration, usize, Packet)>,
    writer: &mut PcapWriter<impl Write>,
) -> Result<()> {
    let jobs = burst.iter_mut().map(|(_, route, packet)| associations[*route].seal_job(packet));
    combcrypt::run(&mut jobs.collect::<Vec<_>>())?;
    for (time, _, Packet { bytes, .. }) in burst.drain(..) {
        writer.write_packet(&PcapPacket::new(time, bytes.len() as u32, bytes)?)?;
    }
    Ok(())
}
