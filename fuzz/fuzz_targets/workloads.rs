//! The reader of `--workload`: captures and tables of lengths, plain or in gzip.
//!
//! A file that the target writes must give back its lengths. Any other bytes must give the same
//! lengths or the same complaint whether they come whole, through a pipe or through gzip.

#![no_main]

use std::io::Read;

use combcrypt_fuzz::{Pipe, damage, saved, some_bytes};
use combcrypt_measure::Workload;
use flate2::Compression;
use flate2::read::GzEncoder;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

fn read(file: impl Read + Send) -> std::result::Result<Vec<usize>, String> {
    let workload = Workload::read("file", file).map_err(|error| format!("{error:#}"));
    let workload = workload.inspect_err(|error| {
        assert!(error.len() < 1000 && !error.contains(char::is_control), "{error:?}");
    })?;
    assert!((1..=256).contains(&workload.usual_batch()));
    let Workload::Recorded { lengths, .. } = workload else { panic!("{workload} is no recording") };
    assert!(!lengths.is_empty() && !lengths.contains(&0));
    Ok(lengths.to_vec())
}

fn check_any(input: &mut Unstructured<'_>, file: &[u8]) -> Result<()> {
    let whole = read(file);
    if file.starts_with(b"\x1f\x8b") {
        return Ok(());
    }
    if input.ratio(7, 8)? {
        assert_eq!(read(Pipe { bytes: file, step: input.int_in_range(1..=40)? }), whole);
        return Ok(());
    }
    let (first, second) = file.split_at(input.int_in_range(0..=file.len())?);
    let [first, second] = [first, second].map(|it| GzEncoder::new(it, Compression::fast()));
    let mut packed = Vec::new();
    first.chain(second).read_to_end(&mut packed).expect("memory never fails to be read");
    assert_eq!(read(&packed[..]), whole);
    damage(input, &mut packed)?;
    _ = read(&packed[..]);
    Ok(())
}

/// A capture in one of the formats and byte orders, and where each of its packets ends.
fn capture(input: &mut Unstructured<'_>, lengths: &[u32]) -> Result<(Vec<u8>, Vec<usize>)> {
    const PCAPNG: u32 = 0x0a0d_0d0a;
    const MODIFIED: u32 = 0xa1b2_cd34;
    let order = *input.choose(&[u32::to_le_bytes, u32::to_be_bytes])?;
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|&word| order(word)));
    let block = |kind: u32, fields: &[u32], data: &[u8]| {
        let padding = &[0; 3][..data.len().wrapping_neg() % 4];
        let len = (12 + 4 * fields.len() + data.len() + padding.len()) as u32;
        [&words(&[kind, len])[..], &words(fields), data, padding, &order(len)].concat()
    };
    let version = |major: u32, minor: u32| {
        if order(1)[0] == 1 { minor << 16 | major } else { major << 16 | minor }
    };
    let section = block(PCAPNG, &[0x1a2b_3c4d, version(1, 0), !0, !0], &[]);
    let section = [section, block(1, &[version(1, 0), 0], &[])].concat();

    let magic = *input.choose(&[PCAPNG, 0xa1b2_c3d4, 0xa1b2_3c4d, MODIFIED])?;
    let mut file = match magic {
        PCAPNG => section.clone(),
        _ => words(&[magic, version(2, 4), 0, 0, 65535, 1]),
    };
    let mut ends = Vec::new();
    for &len in lengths {
        let data = some_bytes(input, len.min(20) as usize)?;
        let sizes = [0, 0, 0, data.len() as u32, len];
        file.extend(match (magic, input.int_in_range(0..=4)?) {
            (PCAPNG, 0) => block(6, &sizes, data),
            (PCAPNG, 1) => block(3, &[len], data),
            (PCAPNG, 2) => block(2, &sizes, data),
            (PCAPNG, 3) => [section.clone(), block(6, &sizes, data)].concat(),
            (PCAPNG, _) => [block(0x777, &[], data), block(6, &sizes, data)].concat(),
            (MODIFIED, _) => [&words(&sizes[1..])[..], &[0; 8], data].concat(),
            _ => [&words(&sizes[1..]), data].concat(),
        });
        ends.push(file.len());
    }
    Ok((file, ends))
}

/// One length to a line, or a table with a column of them.
fn text(input: &mut Unstructured<'_>, lengths: &[u32]) -> Result<Vec<u8>> {
    let separator = *input.choose(&["", ",", ";", "\t", "|"])?;
    let row = |first: &str, cell: &str, last: &str| match separator {
        "" => format!("{cell}\n"),
        _ => [first, cell, last].join(separator) + "\n",
    };
    let mut text = input.choose(&["", "Packets of May\n", "# note\n\n"])?.to_string();
    text += &row("No.", input.choose(&["Length", "frame.len", "\"size (bytes)\""])?, "Info");
    for len in lengths {
        let cell = input.choose(&["N", " N ", "\"N\"", "N.0", "N bytes"])?;
        let info = String::from_utf8_lossy(some_bytes(input, 8)?).replace(['\0', '"'], "\"\"");
        text += &row("7", &cell.replace('N', &len.to_string()), &format!("\"{info}\""));
        text += input.choose(&["", "", "\n", "# aside\n"])?;
    }
    saved(input, &text)
}

fn check_written(input: &mut Unstructured<'_>) -> Result<()> {
    let mut lengths = Vec::new();
    for _ in 0..input.int_in_range(1..=8)? {
        lengths.push(input.arbitrary::<u32>()? >> input.int_in_range(0..=31)?);
    }
    let expected = |count: usize| {
        let kept = lengths[..count].iter().filter(|&&len| len > 0).map(|&len| len as usize);
        Some(Vec::from_iter(kept)).filter(|kept| !kept.is_empty())
    };
    let mut file = if input.arbitrary()? {
        let (file, ends) = capture(input, &lengths)?;
        // Less than the magic number is text, and one of those begins with a digit.
        let cut = input.int_in_range(4..=file.len())?;
        let whole_packets = ends.partition_point(|&end| end <= cut);
        assert_eq!(read(&file[..cut]).ok(), expected(whole_packets), "{file:02x?} cut at {cut}");
        file
    } else {
        text(input, &lengths)?
    };
    assert_eq!(read(&file[..]).ok(), expected(lengths.len()), "{}", file.escape_ascii());
    damage(input, &mut file)?;
    check_any(input, &file)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes ran out.
    let _ = match bytes {
        [b'W', rest @ ..] => check_written(&mut Unstructured::new(rest)),
        _ => check_any(&mut Unstructured::new(&bytes[bytes.len().saturating_sub(12)..]), bytes),
    };
});
