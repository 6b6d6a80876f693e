//! Packet lengths from pcap and pcapng files.

use std::io::{self, BufRead, BufReader, Read, Write};

use anyhow::{Context, bail, ensure};
use pcap_parser::{Block, PcapBlockOwned, PcapError};

/// Holds the largest block that capture tools write.
const BUFFER: usize = 16 << 20;
const MOST_PACKETS: usize = 100_000_000;
/// The pcap of some Linux tools, whose records have eight more bytes of header.
const MODIFIED: u32 = 0xa1b2_cd34;
const BAD_HEADER: &str = "the capture's header is damaged or cut short";

/// Whether these four bytes begin a capture, in either byte order.
pub(super) fn begins_with(head: &[u8]) -> bool {
    const MAGICS: [u32; 4] = [0xa1b2_c3d4, 0xa1b2_3c4d, MODIFIED, 0x0a0d_0d0a];
    // The pcapng magic is also a run of line ends, but one that no editor writes.
    MAGICS.iter().any(|magic| head == magic.to_le_bytes() || head == magic.to_be_bytes())
}

/// Each packet's length on the wire, however little of it was captured.
pub(super) fn lengths(file: impl Read + Send) -> anyhow::Result<Vec<usize>> {
    let (mut input, mut packets) = (UntilError { file, error: None }, Packets::default());
    // The parser wants the whole header from its first read, which a pipe need not give.
    let mut start = Vec::new();
    input.by_ref().take(1 << 16).read_to_end(&mut start)?;
    let whole = start.chain(&mut input);
    let end = match start.starts_with(&MODIFIED.to_be_bytes()) {
        true => read_modified_big_endian(BufReader::new(whole), &mut packets),
        false => read_blocks(whole, &mut packets),
    };
    let end = match input.error {
        Some(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error.into()),
        Some(_) => end.map(|_| End::CutShort)?,
        None => end?,
    };
    let count = packets.count;
    if matches!(end, End::CutShort) {
        _ = writeln!(io::stderr(), "warning: the capture is cut short after {count} whole packets");
    }
    ensure!(count > 0, "the capture has no packets");
    Ok(packets.lengths)
}

enum End {
    Whole,
    CutShort,
}

#[derive(Default)]
struct Packets {
    count: usize,
    /// Those above 0.
    lengths: Vec<usize>,
}

impl Packets {
    fn push(&mut self, len: u32) -> anyhow::Result<()> {
        self.count += 1;
        ensure!(self.count <= MOST_PACKETS, "a capture may have {MOST_PACKETS} packets");
        let room = self.lengths.try_reserve(1).ok();
        room.with_context(|| {
            format!("the capture does not fit in memory at packet {}", self.count)
        })?;
        self.lengths.extend((len > 0).then_some(len as usize));
        Ok(())
    }

    fn damage(&self) -> String {
        format!("the capture is damaged after {} packets", self.count)
    }
}

/// Ends at the first error and keeps it, since the parser would drop its cause.
struct UntilError<R> {
    file: R,
    error: Option<io::Error>,
}

impl<R: Read> Read for UntilError<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.error.is_none() {
            match self.file.read(buffer) {
                Ok(len) => return Ok(len),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.error = Some(error),
            }
        }
        Ok(0)
    }
}

fn read_blocks(file: impl Read + Send, packets: &mut Packets) -> anyhow::Result<End> {
    let mut reader = pcap_parser::create_reader(BUFFER, file).ok().context(BAD_HEADER)?;
    let mut is_big_endian = false;
    loop {
        match reader.next() {
            Ok((size, block)) => {
                match block {
                    PcapBlockOwned::Legacy(packet) => packets.push(packet.origlen)?,
                    PcapBlockOwned::NG(Block::EnhancedPacket(it)) => packets.push(it.origlen)?,
                    PcapBlockOwned::NG(Block::SimplePacket(it)) => packets.push(it.origlen)?,
                    PcapBlockOwned::NG(Block::SectionHeader(it)) => is_big_endian = it.big_endian(),
                    // The parser does not know the Packet Block of older pcapng files.
                    PcapBlockOwned::NG(Block::Unknown(_)) => {
                        let word = |index| word(&reader.data()[..size - 4], index, is_big_endian);
                        if word(0) == Some(2) {
                            packets.push(word(6).with_context(|| packets.damage())?)?;
                        }
                    }
                    _ => {}
                }
                reader.consume(size);
            }
            Err(PcapError::Incomplete(_)) => ensure!(reader.refill().is_ok(), packets.damage()),
            Err(PcapError::Eof) => return Ok(End::Whole),
            Err(PcapError::UnexpectedEof) => return Ok(End::CutShort),
            Err(_) => bail!(packets.damage()),
        }
    }
}

/// The one kind of pcap that the parser lacks.
fn read_modified_big_endian(mut file: impl BufRead, packets: &mut Packets) -> anyhow::Result<End> {
    // The file's header and each record's have the same length.
    let mut header = [0; 24];
    file.read_exact(&mut header).ok().context(BAD_HEADER)?;
    while !file.fill_buf()?.is_empty() {
        if file.read_exact(&mut header).is_err() {
            return Ok(End::CutShort);
        }
        let [captured, on_wire] = [2, 3].map(|index| word(&header, index, true).unwrap_or(0));
        ensure!((captured as usize) < BUFFER, packets.damage());
        if io::copy(&mut file.by_ref().take(captured.into()), &mut io::sink())? < captured.into() {
            return Ok(End::CutShort);
        }
        packets.push(on_wire)?;
    }
    Ok(End::Whole)
}

fn word(bytes: &[u8], index: usize, is_big_endian: bool) -> Option<u32> {
    let word = *bytes.as_chunks().0.get(index)?;
    Some(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
}
