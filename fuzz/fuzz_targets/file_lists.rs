//! The readers of `--files-from` and `--key-file`.

#![no_main]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Component, PathBuf};
use std::sync::LazyLock;

use combcrypt::cobblestone::Key;
use combcrypt_cli::{ListedNames, listed_root, read_key_file};
use combcrypt_fuzz::{Pipe, saved};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const NAME_LIMIT: usize = 12 << 10;
const MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

/// The names of a list up to its first error, and whether there was none.
fn read(list: &[u8], step: usize, null: bool) -> (Vec<Vec<u8>>, bool) {
    let items = Vec::from_iter(ListedNames::new(Pipe { bytes: list, step }, null));
    let names = Vec::from_iter(items.iter().map_while(|item| item.as_ref().ok()));
    assert!(items.len() <= names.len() + 1, "an error must be the last item");
    names.iter().for_each(|&name| check_place(name.clone()));
    let bytes = names.iter().map(|name| name.as_os_str().as_bytes().to_vec());
    (bytes.collect(), names.len() == items.len())
}

/// The output of a listed file lies inside the output directory.
fn check_place(name: PathBuf) {
    let root = listed_root(name);
    assert!(root.relative.components().all(|part| matches!(part, Component::Normal(_))));
    assert!(root.path.ends_with(&root.relative));
    assert_eq!(root.relative.file_name(), root.path.file_name());
}

/// What the documentation makes of a list without a byte-order mark.
fn model(list: &[u8], null: bool) -> (Vec<Vec<u8>>, bool) {
    let (mut names, mut gap) = (Vec::new(), 0);
    for whole in list.split_inclusive(|&byte| byte == if null { 0 } else { b'\n' }) {
        let (name, is_sound) = if null {
            let name = whole.strip_suffix(b"\0").unwrap_or(whole);
            let is_near = gap + name.len().max(1) <= NAME_LIMIT;
            gap = if name.is_empty() { gap + 1 } else { 0 };
            (name, is_near && !whole.ends_with(b"\n"))
        } else {
            let name = whole.strip_suffix(b"\n").unwrap_or(whole);
            let name = name.strip_suffix(b"\r").unwrap_or(name);
            let is_plain = !name.contains(&0) && !name.trim_ascii_end().contains(&b'\r');
            let is_sound = is_plain && name.len() <= NAME_LIMIT;
            (if name.trim_ascii().is_empty() { &[][..] } else { name }, is_sound)
        };
        match name {
            _ if !is_sound => return (names, false),
            b"" => {}
            b"-" => names.push(b"./-".to_vec()),
            _ => names.push(name.to_vec()),
        }
    }
    (names, true)
}

fn check_list(input: &mut Unstructured<'_>) -> Result<()> {
    let (null, step) = (input.arbitrary()?, *input.choose(&[usize::MAX, 1, 2, 3, 100])?);
    let (stretches, at) = (input.int_in_range(0..=31)? == 1, usize::from(input.arbitrary::<u8>()?));
    let mut list = input.peek_bytes(input.len()).unwrap_or_default().to_vec();
    if let Some(&byte) = list.get(at).filter(|_| stretches) {
        list.splice(at..at, [byte; NAME_LIMIT - 8]);
    }
    let found = read(&list, step, null);
    if null || !MARKS.iter().any(|mark| list.starts_with(mark)) {
        assert_eq!(found, model(&list, null));
        if let Some(text) = str::from_utf8(&list).ok().filter(|it| !null && !it.contains('\r')) {
            assert_eq!(read(&saved(input, text)?, step, false), found);
        }
    }
    Ok(())
}

/// The complaint about a key file, if there is one.
fn complaint(bytes: &[u8]) -> Option<String> {
    // It has no name, so that a fuzzer that is stopped leaves nothing behind.
    static FILE: LazyLock<File> = LazyLock::new(|| tempfile::tempfile().expect("a scratch file"));
    FILE.write_all_at(bytes, 0).and_then(|()| FILE.set_len(bytes.len() as u64)).expect("room");
    let path = PathBuf::from(format!("/proc/self/fd/{}", FILE.as_raw_fd()));
    let make = |given: &[u8]| {
        assert_eq!(given, bytes);
        Key::new(given)
    };
    read_key_file(&path, &[16, 32], make).err().map(|error| format!("{error:#}"))
}

/// Only the length decides, and a complaint tells no more than the kinds of the characters.
fn check_key_file(bytes: &[u8]) {
    let blur = |&byte: &u8| match byte {
        b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' => b'7',
        b'g'..=b'z' | b'G'..=b'Z' => b'x',
        0x80..0xb0 => 0x80,
        _ => byte,
    };
    let found = complaint(bytes);
    assert_eq!(found.is_none(), matches!(bytes.len(), 16 | 32));
    assert_eq!(found, complaint(&Vec::from_iter(bytes.iter().map(blur))));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match bytes {
        [b'K', key @ ..] => check_key_file(key),
        // An error means only that the bytes ran out.
        _ => _ = check_list(&mut Unstructured::new(bytes)),
    }
});
