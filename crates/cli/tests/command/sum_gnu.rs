//! `sum` beside GNU coreutils: the same standard output and exit status.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::sandbox::{Sandbox, is_installed, random_bytes};
use crate::sum::ABC;

const ODD_NAMES: [&[u8]; 10] = [
    b"a",
    b" a",
    b"*a",
    b"two words",
    b"back\\slash",
    b"line\nbreak",
    b"return\r",
    b"all\\\r\nthree",
    b"x) = y",
    b"caf\xe9",
];

/// A sandbox in which each odd name holds `abc`, if there is something to compare with.
fn with_odd_names() -> Option<Sandbox> {
    is_installed("sha256sum", "--version", "GNU").then(|| {
        let sandbox = Sandbox::new();
        ODD_NAMES.iter().for_each(|name| sandbox.write(OsStr::from_bytes(name), "abc"));
        sandbox.write("dir/other", "other");
        sandbox
    })
}

/// Returns the standard output that both have.
#[track_caller]
fn compare(sandbox: &Sandbox, hash: &str, call: &str, names: &[&[u8]], input: &[u8]) -> Vec<u8> {
    let names = || names.iter().map(|name| OsStr::from_bytes(name));
    let gnu = sandbox.program(&format!("{hash}sum"), call).args(names()).feed(input);
    let ours = sandbox.combcrypt(&format!("sum -a {hash} {call}")).args(names()).feed(input);
    assert_eq!(
        (ours.status, ours.stdout.escape_ascii().to_string()),
        (gnu.status, gnu.stdout.escape_ascii().to_string()),
        "{hash} {call} with {}",
        input[..input.len().min(999)].escape_ascii(),
    );
    gnu.stdout
}

#[test]
fn each_hash_and_style_writes_and_reads_the_same_lists() {
    let Some(sandbox) = with_odd_names() else { return };
    sandbox.write("long", random_bytes(0, 100_000));
    let names = [&ODD_NAMES[..], &[b"long"]].concat();
    for hash in ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"] {
        for style in ["", "-b", "--tag", "-z", "--tag -zb", "-b -t", "-t -b -b"] {
            let list = compare(&sandbox, hash, style, &names, b"");
            if !style.contains('z') {
                compare(&sandbox, hash, "-c --strict", &[], &list);
            }
        }
    }
}

#[test]
fn md5sum_s_tagged_list_is_checked_without_naming_the_hash() {
    let Some(sandbox) = with_odd_names() else { return };
    let list = compare(&sandbox, "md5", "--tag", &ODD_NAMES, b"");
    let verdicts = compare(&sandbox, "md5", "-c", &[], &list);
    let ran = sandbox.combcrypt("sum -c --strict").feed(list);
    assert_eq!((ran.status, ran.stdout), (Some(0), verdicts));
}

#[test]
fn unreadable_arguments_and_wrong_calls_end_the_same() {
    let Some(sandbox) = with_odd_names() else { return };
    sandbox.write("list", format!("{ABC}  a\n"));
    compare(&sandbox, "sha256", "a missing dir - - a", &[b""], &random_bytes(0, 70_000));
    for call in ["-c missing list", "-c dir list", "-c list - list", "--nonsense", "-- -c"] {
        compare(&sandbox, "sha256", call, &[], b"");
    }
    for option in ["-z", "--tag", "-b", "-t"] {
        compare(&sandbox, "sha256", &format!("-c {option} list"), &[], b"");
    }
    for options in ["--quiet", "--status", "--strict", "-w", "--ignore-missing"] {
        compare(&sandbox, "sha256", options, &[b"a"], b"");
    }
    for options in ["--tag -t", "--tag -t -b"] {
        compare(&sandbox, "sha256", options, &[b"a"], b"");
    }
}

#[test]
fn lists_of_good_odd_and_broken_lines_get_the_same_verdicts() {
    let Some(sandbox) = with_odd_names() else { return };
    let (upper, wrong) = (ABC.to_uppercase(), "0".repeat(64));
    let digests = [ABC, ABC, ABC, ABC, &upper, &wrong, &ABC[1..], &format!("{ABC}0")];
    let names = [
        "a",
        "a",
        "a",
        "a",
        "a ",
        "",
        " ",
        "-",
        "missing",
        "missing",
        "dir",
        "a/b",
        "x) = y",
        r"back\slash",
        r"back\\slash",
        r"line\nbreak",
        r"return\r",
        r"a\",
        r"\q",
    ];
    let forms = [
        "D  N",
        "D  N",
        "D  N",
        "D *N",
        "D N",
        "D\tN",
        "D\t*N",
        r"\D  N",
        " \tD  N",
        "DN",
        "#D  N",
        "",
        "SHA256 (N) = D",
        r"\SHA256 (N) = D",
        "SHA256(N)= D",
        "SHA256 (N)\t=D",
        "SHA256  (N) = D",
        "SHA2-256(N)= D",
        "SHA1 (N) = D",
        "SHA256 (N) = D ",
        " #",
        "text",
    ];
    let options = ["", "", "--quiet", "--status", "--strict", "-w", "--ignore-missing"];

    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..400 {
        let mut list = String::new();
        for _ in 0..random.usize(1..5) {
            let line = random.choice(forms).unwrap().replace('D', random.choice(digests).unwrap());
            list += &line.replace('N', random.choice(names).unwrap());
            list += random.choice(["\n", "\n", "\n", "\n", "\r\n", "\r\n", "\r\r\n", ""]).unwrap();
        }
        sandbox.write("list", &list);
        let [first, second] = [(); 2].map(|()| random.choice(options).unwrap());
        let source = random.choice(["", "list", "list list"]).unwrap();
        compare(&sandbox, "sha256", &format!("-c {first} {second} {source}"), &[], list.as_bytes());
    }
}
