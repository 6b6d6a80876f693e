//! Packet lengths from pcap and pcapng files.

use std::io::{Cursor, Read};

use anyhow::{Context, bail, ensure};
use pcap_parser::{Block, PcapBlockOwned, PcapError};

/// Holds the largest block that capture tools write.
const BUFFER: usize = 16 << 20;

/// Whether these four bytes begin a capture, in either byte order.
pub(super) fn begins_with(head: &[u8]) -> bool {
    const MAGICS: [u32; 4] = [0xa1b2_c3d4, 0xa1b2_3c4d, 0xa1b2_cd34, 0x0a0d_0d0a];
    // The pcapng magic is also a run of line ends, but one that no editor writes.
    MAGICS.iter().any(|magic| head == magic.to_le_bytes() || head == magic.to_be_bytes())
}

/// Each packet's length on the wire, however little of it was captured.
pub(super) fn lengths(mut file: impl Read + Send) -> anyhow::Result<Vec<usize>> {
    // The parser wants the whole header from its first read, which a pipe need not give.
    let mut start = Vec::new();
    file.by_ref().take(1 << 16).read_to_end(&mut start)?;
    let reader = pcap_parser::create_reader(BUFFER, Cursor::new(start).chain(file));
    let mut reader = reader.ok().context("the capture's header is damaged or cut short")?;
    let mut lengths = Vec::new();
    loop {
        let count = lengths.len();
        match reader.next() {
            Ok((size, block)) => {
                lengths.extend(wire_len(&block).map(|len| len as usize));
                reader.consume(size);
            }
            Err(PcapError::Incomplete(_)) => {
                ensure!(reader.refill().is_ok(), "reading failed after {count} packets");
            }
            Err(PcapError::Eof) => break,
            Err(PcapError::UnexpectedEof) => {
                eprintln!("warning: the capture is cut short after {count} whole packets");
                break;
            }
            Err(_) => bail!("the capture is damaged after {count} packets"),
        }
    }
    ensure!(!lengths.is_empty(), "the capture has no packets");
    Ok(lengths)
}

fn wire_len(block: &PcapBlockOwned<'_>) -> Option<u32> {
    match block {
        PcapBlockOwned::Legacy(packet) => Some(packet.origlen),
        PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => Some(packet.origlen),
        PcapBlockOwned::NG(Block::SimplePacket(packet)) => Some(packet.origlen),
        _ => None,
    }
}
