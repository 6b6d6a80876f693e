//! `keygen`, `seal` and `open`.

use std::io::{Read, Write};

use combcrypt::cobblestone::{CHUNK_LEN, HEADER_LEN, Key};

use crate::crypt::keyed;
use crate::sandbox::{Ran, Sandbox, is_installed, random_bytes};

const SEALED_CHUNK_LEN: usize = CHUNK_LEN + 16;
/// Around a chunk, and around the length from which a file is read in pieces.
const LENS: [usize; 10] = [0, 1, 16383, 16384, 16385, 130_880, 131_071, 131_072, 262_144, 700_001];

fn call(sandbox: &Sandbox, verb: &str, rest: &str) -> Ran {
    sandbox.combcrypt(&format!("{verb} --key-file KEY {rest}")).run()
}

fn key(sandbox: &Sandbox) -> Key {
    Key::new(&sandbox.read("KEY")).unwrap()
}

/// The paths of all files below a directory.
fn files(sandbox: &Sandbox, dir: &str) -> Vec<String> {
    let below = |name: String| match sandbox.path(dir).join(&name).is_dir() {
        true => {
            let inner = files(sandbox, &format!("{dir}/{name}"));
            inner.into_iter().map(|inner| format!("{name}/{inner}")).collect()
        }
        false => vec![name],
    };
    sandbox.list(dir).into_iter().flat_map(below).collect()
}

#[test]
fn keygen_writes_a_fresh_private_key_and_never_replaces_a_file() {
    let sandbox = Sandbox::new();
    for call in ["keygen a", "keygen b", "keygen --bits 256 c"] {
        assert_eq!(sandbox.combcrypt(call).run().ok(), "");
    }
    let [a, b, c] = ["a", "b", "c"].map(|name| sandbox.read(name));
    assert!(a != b && a.len() == 16 && c.len() == 32);
    sandbox.combcrypt("keygen a").run().fails(2, "never replaces");
    sandbox.combcrypt("keygen -").run().fails(2, "private file");
    assert_eq!((sandbox.read("a"), sandbox.list(".").len()), (a, 3));
    #[cfg(unix)]
    {
        sandbox.shell(r#"umask 0; "$0" keygen d"#).run().ok();
        assert_eq!(crate::outputs::mode(&sandbox, "d"), 0o600);
        sandbox.shell(r#"ln -s nowhere e; "$0" keygen e"#).run().fails(2, "never replaces");
    }
}

#[test]
fn a_tree_comes_back_in_its_shape_with_either_key_on_any_number_of_threads() {
    for (key_len, threads) in [(16, 1), (32, 5)] {
        let sandbox = Sandbox::new();
        sandbox.write("KEY", random_bytes(0, key_len));
        let lens = LENS.into_iter().chain((0..200).map(|index| index * 97));
        for (index, len) in lens.enumerate() {
            let name = format!("exports/{}/day/part-{}.csv", index % 7, index / 7);
            sandbox.write(name, random_bytes(index, len));
        }
        std::fs::create_dir(sandbox.path("exports/empty")).unwrap();
        let options = format!("--threads {threads} --context é -r --out-dir");
        call(&sandbox, "seal", &format!("{options} sealed exports")).ok();
        call(&sandbox, "open", &format!("{options} new/plain sealed/")).ok();

        let (names, mut salts) = (files(&sandbox, "exports"), std::collections::HashSet::new());
        assert_eq!((names.len(), &names), (210, &files(&sandbox, "new/plain")));
        assert!(sandbox.path("new/plain/empty").is_dir());
        for name in names {
            let [plain, sealed, back] =
                ["exports", "sealed", "new/plain"].map(|dir| sandbox.read(format!("{dir}/{name}")));
            assert!(back == plain, "{name}");
            assert!(key(&sandbox).open("é".as_bytes(), &sealed).unwrap() == plain, "{name}");
            assert!(salts.insert(sealed[..24].to_vec()));
        }
    }
}

#[test]
fn pyca_cryptography_opens_our_files_and_we_open_its_files() {
    /// `make test` installs the library there.
    const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.venv/bin/python");
    const SCRIPT: &str = r#"
import sys
from pathlib import Path
from cryptography import cobblestone

key = Path("KEY").read_bytes()
for kind, source, target in [("Encryptor", "plain", "theirs"), ("Decryptor", "ours", "read")]:
    Path(target).mkdir()
    for path in Path(source).iterdir():
        cipher = getattr(cobblestone, f"Cobblestone{8 * len(key)}{kind}")(key, sys.argv[1].encode())
        Path(target, path.name).write_bytes(cipher.update(path.read_bytes()) + cipher.finalize())
"#;
    let probe = "-cfrom cryptography import cobblestone; print(cobblestone.__name__)";
    if !is_installed(PYTHON, probe, "cryptography.cobblestone") {
        return;
    }
    for (bits, context) in [(128, ""), (256, "shop/2025")] {
        let sandbox = Sandbox::new();
        sandbox.combcrypt(&format!("keygen --bits {bits} KEY")).run().ok();
        LENS.iter().for_each(|&len| sandbox.write(format!("plain/{len}"), random_bytes(len, len)));
        call(&sandbox, "seal", &format!("--context={context} --out-dir ours -r plain")).ok();
        sandbox.program(PYTHON, "-c").args([SCRIPT, context]).run().ok();
        call(&sandbox, "open", &format!("--context={context} --out-dir opened -r theirs")).ok();
        for (len, dir) in LENS.into_iter().flat_map(|len| [(len, "read"), (len, "opened")]) {
            let name = format!("{dir}/{len}");
            assert!(sandbox.read(&name) == random_bytes(len, len), "{bits} bits, {name}");
        }
    }
}

#[test]
fn outputs_have_their_paths_from_the_directory_that_holds_all_arguments_or_as_listed() {
    let sandbox = keyed();
    ["data/jan/part", "data/feb/part"].iter().for_each(|name| sandbox.write(name, name));
    sandbox.write("list", "\u{feff}./data/jan/part\r\n\r\ndata/jan/../feb/part\r\n");
    sandbox.write("trees", "data/jan\n");
    for (index, (arguments, expected)) in [
        ("data/jan/part", &["part"][..]),
        ("data/jan/part data/jan/../feb/part", &["feb/part", "jan/part"]),
        ("-r data/jan data/feb", &["feb/part", "jan/part"]),
        ("-r data/jan list", &["data/jan/part", "list"]),
        ("--files-from list", &["data/jan/part", "feb/part"]),
        ("-r --files-from trees", &["data/jan/part"]),
    ]
    .into_iter()
    .enumerate()
    {
        call(&sandbox, "seal", &format!("--out-dir {index} {arguments}")).ok();
        assert_eq!(files(&sandbox, &index.to_string()), expected, "{arguments}");
    }
    call(&sandbox, "seal", "--out-dir out no/such").fails(1, "no/such: ");
}

#[test]
fn a_damaged_file_gives_no_output_and_the_others_go_on() {
    let sandbox = keyed();
    let mut count = 0;
    for len in [100, 2 * CHUNK_LEN, 20 * CHUNK_LEN + 5] {
        let message = random_bytes(len, len);
        let good = key(&sandbox).seal(&[1; 24], b"", &message).unwrap();
        sandbox.write(format!("sealed/good{len}"), &good);
        let flipped = [0, 30, HEADER_LEN, good.len() / 2, good.len() - 1].map(|at| {
            let mut bytes = good.clone();
            bytes[at] ^= 1;
            bytes
        });
        let last_chunk = HEADER_LEN + len / CHUNK_LEN * SEALED_CHUNK_LEN;
        let cut = [0, 55, HEADER_LEN, last_chunk, good.len() - 1].map(|len| good[..len].to_vec());
        let extended = [&[0][..], &good].map(|tail| [&good, tail].concat());
        let foreign = [
            key(&sandbox).seal(&[1; 24], b"other", &message).unwrap(),
            Key::new(&[9; 16]).unwrap().seal(&[1; 24], b"", &message).unwrap(),
        ];
        for bad in flipped.into_iter().chain(cut).chain(extended).chain(foreign) {
            count += 1;
            sandbox.write(format!("sealed/bad{count}"), &bad);
            let ran = sandbox.combcrypt("open --key-file KEY").feed(bad);
            assert_eq!(ran.status, Some(1), "bad{count}");
            assert!(message.starts_with(&ran.stdout) && ran.stdout.len().is_multiple_of(CHUNK_LEN));
        }
    }
    sandbox.write("plain/bad1", "old");
    let ran = call(&sandbox, "open", "--force --out-dir plain -r sealed");
    for message in ["the key or the context is wrong", "cut short", "authentication failed"] {
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
    ran.fails(1, &format!("{count} of {} files failed", count + 3));
    assert_eq!(sandbox.list("plain"), ["bad1", "good100", "good32768", "good327685"]);
    assert_eq!(sandbox.read("plain/bad1"), b"old");
}

#[test]
fn standard_input_and_output_carry_any_length() {
    let sandbox = keyed();
    for len in LENS {
        let message = random_bytes(len, len);
        let sealed = sandbox.combcrypt("seal --key-file KEY").feed(&message);
        assert!(key(&sandbox).open(b"", &sealed.stdout).unwrap() == message, "{len}");
        sandbox.write("sealed", &sealed.stdout);
        let opened = call(&sandbox, "open", "sealed");
        assert!(opened.stdout == message && [sealed.status, opened.status] == [Some(0); 2]);
    }
}

#[test]
fn an_authentic_chunk_arrives_while_the_input_is_still_open() {
    let (sandbox, message) = (keyed(), random_bytes(0, 2 * CHUNK_LEN));
    let sealed = key(&sandbox).seal(&[1; 24], b"", &message).unwrap();
    let mut child = sandbox.combcrypt("open --key-file KEY").spawn();
    child.stdin.as_ref().unwrap().write_all(&sealed[..HEADER_LEN + SEALED_CHUNK_LEN]).unwrap();
    let mut chunk = vec![0; CHUNK_LEN];
    child.stdout.as_mut().unwrap().read_exact(&mut chunk).unwrap();
    assert!(chunk == message[..CHUNK_LEN]);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_written() {
    let sandbox = keyed();
    sandbox.write("tree/a", "text");
    sandbox.write("mixed", "tree/a\ntree/../tree/a\n");
    for (arguments, message) in [
        ("tree/a tree/a", "--out-dir"),
        ("-r tree", "--out-dir"),
        ("--out-dir out", "standard input has no name"),
        ("--out-dir out -r .", "among the inputs"),
        ("--out-dir out/../tree/new -r tree", "among the inputs"),
        ("--out-dir out --force --files-from mixed", "different directories"),
    ] {
        call(&sandbox, "seal", arguments).fails(2, message);
        assert_eq!(sandbox.list("."), ["KEY", "mixed", "tree"]);
        assert_eq!(sandbox.list("tree"), ["a"]);
    }
    sandbox.write("KEY", [0; 24]);
    call(&sandbox, "seal", "tree/a").fails(2, "16 or 32 bytes, but this one has 24");
}

#[test]
fn no_output_replaces_an_input_or_the_key_file() {
    let sandbox = keyed();
    let inputs = ["a", "out/a", "tree/KEY", "tree/tree/x", "tree/x"];
    inputs.iter().for_each(|name| sandbox.write(name, name));
    sandbox.write("list", "a\nout/a\n");
    for arguments in [
        "--out-dir . a",
        "--out-dir . --force a",
        "--out-dir out --force a out/a",
        "--out-dir out --force --files-from list",
        "--out-dir . --force -r tree",
    ] {
        call(&sandbox, "seal", arguments).fails(1, "which this call reads");
        inputs.iter().for_each(|name| assert_eq!(sandbox.read(name), name.as_bytes()));
        assert_eq!(sandbox.read("KEY"), Vec::from_iter(0..16));
    }
    call(&sandbox, "seal", "--out-dir out a").fails(1, "--force replaces it");
    #[cfg(unix)]
    {
        sandbox.shell(r#""$0" seal --key-file KEY a >>a"#).run().fails(2, "this call reads");
        let script = r#"mkdir new; ln -s ../tree new/tree; "$0" seal --key-file KEY --force \
            --out-dir new -r tree"#;
        sandbox.shell(script).run().fails(1, "a link has this name");
        inputs.iter().for_each(|name| assert_eq!(sandbox.read(name), name.as_bytes()));
    }
}

#[cfg(unix)]
#[test]
fn private_directories_stay_private_and_links_in_a_tree_are_named() {
    use crate::outputs::{chmod, mode};

    let sandbox = keyed();
    sandbox.write("tree/inner/a", "text");
    chmod(&sandbox, "tree", 0o750);
    chmod(&sandbox, "tree/inner", 0o700);
    let script = r#"ln -s .. tree/loop; umask 022; "$0" seal --key-file KEY --out-dir out -r tree"#;
    sandbox.shell(script).run().fails(0, "skipping tree/loop");
    assert_eq!([mode(&sandbox, "out"), mode(&sandbox, "out/inner")], [0o750, 0o700]);
    assert_eq!(files(&sandbox, "out"), ["inner/a"]);
}

#[cfg(unix)]
#[test]
fn pipes_that_one_writer_feeds_in_turn_are_sealed() {
    let (sandbox, data) = (keyed(), random_bytes(0, 300_000));
    sandbox.write("data", &data);
    let script = r#"mkfifo a b c; (for p in a b c; do cat data >$p; done) &
        "$0" seal --key-file KEY --threads 2 --out-dir out a data b c"#;
    sandbox.shell(script).run().ok();
    for name in ["out/a", "out/b", "out/c"] {
        assert!(key(&sandbox).open(b"", &sandbox.read(name)).unwrap() == data);
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_keeps_the_old_file_and_spares_the_rest() {
    let sandbox = keyed();
    for (name, len) in [("long", 1 << 20), ("short", 120_000), ("tiny", 4)] {
        sandbox.write(format!("in/{name}"), vec![0; len]);
    }
    sandbox.write("out/long", "old");
    // A limit on file size fails writes as a full disk does, and needs no privilege.
    let script =
        r#"trap '' XFSZ; ulimit -f 100; "$0" seal --key-file KEY --force --out-dir out in/*"#;
    sandbox.shell(script).run().fails(1, "2 of 3 files failed");
    assert_eq!(sandbox.list("out"), ["long", "tiny"]);
    assert_eq!(sandbox.read("out/long"), b"old");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_progress_and_never_sealed_bytes() {
    if !is_installed("script", "--version", "util-linux") {
        return;
    }
    let sandbox = keyed();
    sandbox.write("a", vec![0; 1 << 20]);
    let on_terminal = |rest: &str| {
        let script =
            format!(r#"C="$0" TERM=xterm script -qec '"$C" seal --key-file KEY {rest}' log"#);
        sandbox.shell(&script).run()
    };
    let screen = on_terminal("--out-dir out a").ok();
    assert!(screen.contains("/1.00 MiB"), "{screen:?}");
    assert!(on_terminal("a").fails(2, "").contains("sealed data is binary"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_or_a_list_far_larger_than_the_allowed_memory_goes_through() {
    let sandbox = keyed();
    sandbox.write_sparse("large", 100 << 20);
    sandbox.write("list", format!("{}missing\n", "./".repeat(1000)).repeat(15_000));
    let script = r#"ulimit -d 20000
        "$0" seal --key-file KEY large | "$0" open --key-file KEY | cmp - large &&
        "$0" seal --key-file KEY --threads 2 --out-dir out --files-from list 2>&1 | tail -n 1"#;
    assert_eq!(sandbox.shell(script).run().ok(), "combcrypt: 15000 of 15000 files failed\n");
}

#[test]
fn inputs_that_share_an_output_are_told_so_and_not_to_use_force() {
    // Long files are written side by side, so they meet only when they take their names.
    for len in [4, 300_000] {
        let sandbox = keyed();
        ["a", "sub/a", "sub/in/b"].iter().for_each(|name| sandbox.write(name, vec![0; len]));
        sandbox.write("list", "a\nsub/in/../a\n");
        for (index, inputs) in ["--files-from list", "a ./a", "-r sub sub/in"].iter().enumerate() {
            let ran = call(&sandbox, "seal", &format!("--threads 2 --out-dir {index} {inputs}"));
            assert!(!ran.stderr.contains("--force"), "{}", ran.stderr);
            ran.fails(1, "more than one input of this call leads to it");
        }
        call(&sandbox, "seal", "--out-dir 1 a sub/a").fails(1, "--force replaces it");
    }
}

#[cfg(unix)]
#[test]
fn the_key_may_come_from_a_pipe_but_not_from_that_of_an_input() {
    let sandbox = keyed();
    sandbox.write("a", "text");
    sandbox.write("list", "/dev/stdin\n");
    let piped =
        |call: &str| sandbox.shell(&format!(r#"cat KEY | "$0" {call} --key-file /dev/stdin"#));
    for call in [
        "seal",
        "open",
        "seal /dev/stdin",
        "seal --out-dir out --files-from -",
        "seal --out-dir out --files-from list",
        "enc aes-128-ecb --out-dir out /dev/stdin",
        "enc aes-128-ecb --out-dir out --files-from -",
    ] {
        assert_eq!(piped(call).run().fails(2, "the same stream"), "", "{call}");
        assert!(!sandbox.path("out").exists(), "{call}");
    }
    sandbox.shell(r#""$0" seal --key-file /dev/stdin <KEY"#).run().fails(2, "the same stream");
    assert_eq!(key(&sandbox).open(b"", &piped("seal a").run().stdout).unwrap(), b"text");
}
