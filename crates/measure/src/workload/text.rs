//! Lengths from text: one to a line, or a named column of a table.

use std::io::{Read, Take};

use anyhow::{Context, bail, ensure};

/// A column with one of these words in its heading holds lengths.
const HEADINGS: [&str; 6] = ["len", "length", "lengths", "size", "sizes", "bytes"];
/// A row is held cell by cell, which can take 40 times its length.
const MOST_ROW: u64 = 1 << 20;

pub(super) fn lengths(bytes: &[u8]) -> anyhow::Result<Vec<usize>> {
    // This takes UTF-16 by its byte-order mark. Other encodings agree with UTF-8 on digits.
    let mut text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let text = text.trim_end_matches('\x1a');
    ensure!(!text.contains('\0'), "the file is binary, but neither a pcap nor a pcapng capture");
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(delimiter(text));
    let mut reader = reader.from_reader(text.as_bytes().take(0));
    let (mut lengths, mut heading) = (Vec::new(), Vec::new());
    let (mut column, mut record) = (None::<usize>, csv::StringRecord::new());
    // A row under a heading that is a spoilt length, unless another heading follows.
    let mut spoilt = None;
    while read_row(&mut reader, &mut record)? {
        let cells: Vec<&str> = record.iter().map(|cell| cell.trim_matches(is_blank)).collect();
        let filled: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
        if filled.first().is_none_or(|cell| is_aside(cell)) || filled == heading {
            continue;
        }
        let next = reader.position();
        let line = || next.line() - u64::from(text.as_bytes()[next.byte() as usize - 1] == b'\n');
        // Titles and headings come before the first length, and no cell of theirs is a number.
        if lengths.is_empty() && !filled.iter().any(|cell| looks_numeric(cell)) {
            let named = length_column(&cells).with_context(|| format!("line {}", line()))?;
            let cell = column.and_then(|column| cells.get(column).copied());
            if named.is_some() {
                spoilt = None;
            } else if let Some(cell) = cell.filter(|cell| stands_for_a_number(cell)) {
                spoilt.get_or_insert_with(|| not_a_length(line(), cell));
                continue;
            }
            // A row of units leaves the headings above it in force.
            if named.is_some() || heading.len() < 2 || column.is_none() {
                (column, heading) = (named, filled.into_iter().map(String::from).collect());
            }
            continue;
        }
        if let Some(error) = spoilt {
            bail!(error);
        }
        let cell = match (column, &filled[..]) {
            (Some(column), _) if heading.len() > 1 => cells.get(column).copied().unwrap_or(""),
            (_, [cell]) => cell,
            _ => bail!(
                "line {} has {} values; write one length to a line, with no thousands separator, \
                 or head one column \"length\"",
                line(),
                filled.len()
            ),
        };
        lengths.push(number(cell).with_context(|| not_a_length(line(), cell))?);
    }
    ensure!(!lengths.is_empty(), "the file is text, but no line of it is a length such as 1500");
    Ok(lengths)
}

/// Reads the next row, if there is one, and gives up early on one that is too long.
fn read_row(
    reader: &mut csv::Reader<Take<&[u8]>>,
    row: &mut csv::StringRecord,
) -> anyhow::Result<bool> {
    let start = reader.position().clone();
    reader.get_mut().set_limit(MOST_ROW + 1);
    let found = reader.read_record(row);
    let len = reader.position().byte() - start.byte();
    ensure!(len <= MOST_ROW, "line {}: a row may have at most 1 MiB", start.line());
    Ok(found?)
}

fn not_a_length(line: u64, cell: &str) -> String {
    format!("line {line}: {} is not a length; write whole bytes, such as 1500", quoted(cell))
}

/// The start of a cell, for a message.
fn quoted(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

/// The commonest separator outside quotes. A comma loses ties, since numbers hold them too.
fn delimiter(text: &str) -> u8 {
    let unquoted = || text.split('"').step_by(2).flat_map(str::bytes).take(1 << 16);
    let count = |&candidate: &u8| unquoted().filter(|&byte| byte == candidate).count();
    [b',', b'|', b'\t', b';'].into_iter().max_by_key(count).unwrap_or(b',')
}

/// Whether a row that starts with this cell is a comment, a Markdown fence or a sum.
fn is_aside(cell: &str) -> bool {
    let word = cell.trim_end_matches(':').to_ascii_lowercase();
    let is_comment = cell.starts_with(['#', '`']) && !is_missing_value(cell);
    is_comment || ["total", "totals", "grand total", "sum"].contains(&&*word)
}

/// What programs and spreadsheets write for a number that they lack.
fn is_missing_value(cell: &str) -> bool {
    let words = "na n/a nan inf infinity null none #n/a #div/0! #name? #null! #num! #ref! #value!";
    words.split(' ').any(|word| cell.eq_ignore_ascii_case(word))
}

fn stands_for_a_number(cell: &str) -> bool {
    is_missing_value(cell) || cell.contains(char::is_numeric)
}

fn looks_numeric(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
}

fn length_column(cells: &[&str]) -> anyhow::Result<Option<usize>> {
    let names_lengths = |cell: &str| {
        let cell = cell.to_ascii_lowercase();
        cell.split(|c: char| !c.is_alphanumeric()).any(|word| HEADINGS.contains(&word))
    };
    let mut columns = (0..cells.len()).filter(|&column| names_lengths(cells[column]));
    match (columns.next(), columns.next()) {
        (Some(a), Some(b)) => {
            bail!("{} and {} could both be lengths", quoted(cells[a]), quoted(cells[b]))
        }
        (column, _) => Ok(column),
    }
}

/// Digits, perhaps with a unit or with the zeros that a spreadsheet adds. `64.000` could be
/// 64 or 64000, and is refused.
fn number(cell: &str) -> Option<usize> {
    let cell = cell.to_ascii_lowercase();
    let cell = ["bytes", "b"].iter().find_map(|unit| cell.strip_suffix(unit)).unwrap_or(&cell);
    let (whole, fraction) = cell.trim().split_once(['.', ',']).unwrap_or((cell.trim(), ""));
    let is_whole = fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0');
    whole.parse().ok().filter(|_| is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_read_however_people_save_them() {
        for text in [
            "64\n1500",
            "\u{feff}length\r\n64\r\n\r\n1500\r\n",
            "Packets, May\r\rsize (bytes)\r 64 \r\"1500\"\r",
            "Packet sizes\nExported in May 2026\nlength\n64\n1500\n",
            "# from the gateway, 2 May\n64.0\n1500 bytes\n",
            "len;;\n64;;\n;;\nlen;;\n1500,00;;\n",
            "\"No.\",\"Length\",\"Info\"\n\"1\",\"64\",\"a, b\"\n\"2\",\"1500\",\"c;d\"\n",
            "```\nNo.,Length\n-,B\n1,64\n2,1500\nTotal,1564\n```\n",
            "time\tframe.len\n0,5\t64\n0,75\t1500\n",
        ] {
            assert_eq!(lengths(text.as_bytes()).unwrap(), [64, 1500], "{text:?}");
        }
        let utf16: Vec<u8> =
            "\u{feff}64\r\n1500".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(lengths(&utf16).unwrap(), [64, 1500]);
    }

    #[test]
    fn a_row_may_have_a_mebibyte_and_a_file_many_such_rows() {
        let row = |len: usize| format!("64,{}\n", "x".repeat(len - 4));
        let file = |len| lengths(format!("len,note\n{}", row(len).repeat(3)).as_bytes());
        assert_eq!(file(1 << 20).unwrap(), [64; 3]);
        assert!(file((1 << 20) + 1).unwrap_err().to_string().contains("line 2: a row may have"));
    }

    #[test]
    fn a_doubtful_line_is_refused_by_its_number() {
        for (text, expected) in [
            ("64\n\n\nabc\n", "line 4: \"abc\""),
            ("-5\n64\n", "line 1: \"-5\""),
            ("length\r\n64\r\n1,500", "line 3 has 2 values"),
            ("length\nn/a\n64\n", "line 2: \"n/a\""),
            ("length\nabout 40\n64\n", "line 2: \"about 40\""),
            ("length\n\u{ff14}\u{ff10}\n64\n", "line 2"),
            ("64\n#DIV/0!\n", "line 2"),
            ("64.000\n", "line 1"),
            ("1.5\n", "line 1"),
            ("12 1500\n", "line 1"),
            ("99999999999999999999999\n", "line 1"),
            ("ip.len,frame.len\n46,60\n", "could both be"),
            (&format!("len,size {}\n", "x".repeat(9000)), "xxx\" could both be"),
            ("hello\nworld\n", "no line"),
        ] {
            let error = format!("{:#}", lengths(text.as_bytes()).unwrap_err());
            assert!(error.contains(expected) && error.len() < 200, "{text:?} gave {error}");
        }
    }
}
