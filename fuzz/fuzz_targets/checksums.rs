//! The reader of `combcrypt sum --check`: whatever it finds on a line is really there.

#![no_main]

use combcrypt::hash;
use combcrypt_cli::{ChecksumLine, ChecksumParser, Lines};

/// Low, so that the fuzzer reaches it.
const LINE_LIMIT: usize = 300;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parsers =
        Vec::from_iter(hash::Algorithm::all().map(Some).chain([None]).map(ChecksumParser::new));
    let (mut lines, mut number) = (Lines::new(input, LINE_LIMIT), 0);
    while let Some(line) = lines.next_line().expect("memory never fails to be read") {
        number += 1;
        assert_eq!(line.number, number);
        assert!(!line.text.contains(&b'\n') && (line.is_cut || line.text.len() <= LINE_LIMIT));
        for parser in &mut parsers {
            if let ChecksumLine::File { path: name, algorithm, digest } = parser.parse(line.text) {
                let digits = hex::encode(&digest[..algorithm.digest_len()]).into_bytes();
                assert!(line.text.windows(digits.len()).any(|it| it.eq_ignore_ascii_case(&digits)));
                assert!(name.as_os_str().len() + digits.len() < line.text.len());
            }
        }
    }
});
