//! The reader of `combcrypt sum --check`: whatever it finds on a line is really there, and
//! whatever `sum` writes is read back, however the list was saved.

#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use combcrypt::hash::Algorithm;
use combcrypt_cli::{ChecksumLine, ChecksumParser, ChecksumStyle, Lines};
use combcrypt_fuzz::saved;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Low, so that the fuzzer reaches it.
const LINE_LIMIT: usize = 300;

fn check_any(input: &[u8]) {
    // One hash in turn, since the parsers of the others differ only in their lengths and labels.
    let only = Algorithm::all().nth(input.len() % Algorithm::all().count());
    let mut parsers = [only, None].map(ChecksumParser::new);
    let (mut lines, mut number) = (Lines::new(input, LINE_LIMIT), 0);
    while let Some(line) = lines.next_line().expect("memory never fails to be read") {
        number += 1;
        assert_eq!(line.number, number);
        assert!(!line.text.contains(&b'\n') && (line.is_cut || line.text.len() <= LINE_LIMIT));
        for parsed in parsers.iter_mut().filter_map(|parser| parser.parse_listed(line.text)) {
            if let ChecksumLine::File { path: name, algorithm, digest } = parsed {
                let digits = hex::encode(&digest[..algorithm.digest_len()]).into_bytes();
                assert!(line.text.windows(digits.len()).any(|it| it.eq_ignore_ascii_case(&digits)));
                assert!(name.as_os_str().len() + digits.len() < line.text.len());
            }
        }
    }
}

fn check_written(input: &mut Unstructured<'_>) -> Result<()> {
    let hash = input.choose_iter(Vec::from_iter(Algorithm::all()))?;
    let label = input.arbitrary::<bool>()?.then(|| hash.name().to_ascii_uppercase());
    let only = (label.is_none() || input.arbitrary()?).then_some(hash);
    let style = ChecksumStyle { label, binary: input.arbitrary()?, zero: false };
    let (ways, digest) = (input.bytes(2)?, input.bytes(hash.digest_len())?);
    let name = input.bytes(input.len())?;
    // A name may hold a byte-order mark, but then its line can pass for two that ran together.
    if name.is_empty() || name.contains(&0) || name.windows(3).any(|it| it == b"\xef\xbb\xbf") {
        return Ok(());
    }
    let mut list = Vec::new();
    style.push(&mut list, digest, Path::new(OsStr::from_bytes(name)));
    if let Ok(text) = str::from_utf8(&list) {
        list = saved(&mut Unstructured::new(ways), text)?;
    }
    let mut lines = Lines::new(&list[..], 3 * list.len());
    let line = lines.next_line().expect("memory never fails to be read").expect("a line");
    match ChecksumParser::new(only).parse_listed(line.text) {
        Some(ChecksumLine::File { path, algorithm, digest: found }) => {
            assert_eq!((path.as_os_str().as_bytes(), algorithm), (name, hash));
            assert_eq!(&found[..digest.len()], digest);
        }
        _ => panic!("{} was not read back", list.escape_ascii()),
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        // An error means only that the bytes ran out.
        [b'W', rest @ ..] => _ = check_written(&mut Unstructured::new(rest)),
        _ => check_any(bytes),
    }
});
