//! `sum`: known digests, order, `-r`, and limits.

use std::io::{BufRead, BufReader, Write};

use combcrypt::hash::{Algorithm, SHA256};

use crate::sandbox::{Sandbox, hex, is_installed, random_bytes};

/// SHA-256 of `abc`, from FIPS 180.
pub const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// The line for a file, from the library's one-message call.
fn line(bytes: &[u8], name: &str) -> String {
    let mut digest = [0; 32];
    SHA256.digest(bytes, &mut digest).unwrap();
    format!("{}  {name}\n", hex(&digest))
}

#[test]
fn standard_input_is_hashed_by_default() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.combcrypt("sum").feed("abc").ok(), format!("{ABC}  -\n"));
    let tagged = "SHA1 (-) = a9993e364706816aba3e25717850c26c9cd0d89d\n";
    assert_eq!(sandbox.combcrypt("sum -a SHA1 --tag").feed("abc").ok(), tagged);
}

#[test]
fn the_output_keeps_the_order_of_the_arguments_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    // One long file, which the others overtake, and lengths around the pieces of a file.
    let lens = [3 << 20, 0, 1, 32767, 32768, 32769, 65536, 100];
    let lines = lens.map(|len| {
        sandbox.write(len.to_string(), random_bytes(len, len));
        line(&random_bytes(len, len), &len.to_string())
    });
    let order: Vec<_> = [0].into_iter().chain((1..8).cycle().take(4500)).collect();
    let expected: String = order.iter().map(|&index| &*lines[index]).collect();
    for threads in ["1", "2", "7"] {
        let names = order.iter().map(|&index| lens[index].to_string());
        let output = sandbox.combcrypt("sum --threads").args([threads]).args(names).run().ok();
        assert!(output == expected, "{threads} threads");
    }
}

#[test]
fn a_tree_is_listed_by_name_and_checks_out_until_a_file_changes() {
    let sandbox = Sandbox::new();
    let names = ["tree/.hidden", "tree/B", "tree/a/deep/x", "tree/a/y", "tree/a.txt", "lone"];
    let names = names.map(|name| name.replace('/', std::path::MAIN_SEPARATOR_STR));
    names.iter().for_each(|name| sandbox.write(name, name));
    #[cfg(unix)]
    sandbox.shell("mkdir tree/empty; mkfifo tree/pipe; ln -s .. tree/loop").run().ok();

    let list = sandbox.combcrypt("sum -r -z tree lone").run().ok().replace('\0', "\n");
    assert_eq!(list, String::from_iter(names.iter().map(|name| line(name.as_bytes(), name))));
    assert_eq!(sandbox.combcrypt("sum -c --quiet").feed(&list).ok(), "");
    sandbox.write("lone", "changed");
    let verdict = sandbox.combcrypt("sum -c --quiet").feed(&list).fails(1, "1 computed checksum");
    assert_eq!(verdict, "lone: FAILED\n");
    sandbox.combcrypt("sum tree").run().fails(1, "-r hashes its files");
}

#[test]
fn one_list_may_mix_every_hash_and_a_wrong_line_of_any_fails_it() {
    let (sandbox, data) = (Sandbox::new(), random_bytes(0, 100_000));
    sandbox.write("long", &data);
    sandbox.write("a", "abc");
    let mut list = format!("{ABC}  a\n");
    for algorithm in Algorithm::all() {
        let (name, mut digest) = (algorithm.name(), vec![0; algorithm.digest_len()]);
        algorithm.digest(&data, &mut digest).unwrap();
        let plain = sandbox.combcrypt(&format!("sum -a {name} long")).run().ok();
        assert_eq!(plain, format!("{}  long\n", hex(&digest)));
        assert_eq!(sandbox.combcrypt(&format!("sum -c -a {name}")).feed(plain).ok(), "long: OK\n");

        let tagged = sandbox.combcrypt(&format!("sum -a {name} --tag long a")).run().ok();
        let wrong = format!("SHA256 (a) = {ABC}\n{}", tagged.replace("(long)", "(a)"));
        let verdicts = sandbox.combcrypt("sum -c").feed(wrong).fails(1, "1 computed checksum");
        assert_eq!(verdicts, "a: OK\na: FAILED\na: OK\n", "{name}");
        list += &tagged;
    }
    list += &format!(
        "SHA2-256(a)= {ABC}\nsha256 (a) = {ABC}\nSHA-256 (a) = {ABC}\nSHA256 (a) = {ABC} \n"
    );
    let verdicts = sandbox.combcrypt("sum -c --strict").feed(&list).ok();
    assert_eq!(verdicts.matches(": OK").count(), list.lines().count());
}

#[test]
fn the_lists_of_openssl_check_out_and_hold_our_digests() {
    if !is_installed("openssl", "version", "SSL") {
        return;
    }
    let sandbox = Sandbox::new();
    // Around the blocks of SHA-3, and the pieces in which a file is read.
    let names = [0, 71, 72, 104, 135, 136, 144, 32768, 100_000].map(|len| {
        sandbox.write(len.to_string(), random_bytes(len, len));
        len.to_string()
    });
    for hash in ["md5", "sha512-256", "sha3-224", "sha3-256", "sha3-384", "sha3-512"] {
        let openssl = |style| {
            sandbox.program("openssl", &format!("dgst -{hash} {style}")).args(&names).run().ok()
        };
        let ours = sandbox.combcrypt(&format!("sum -b -a {hash}")).args(&names).run().ok();
        assert_eq!(ours, openssl("-r"), "{hash}");
        let verdicts = sandbox.combcrypt("sum -c --strict").feed(openssl("")).ok();
        assert_eq!(verdicts.matches(": OK").count(), names.len(), "{hash}");
    }
}

#[test]
fn keccak_is_not_sha3_and_each_spelling_of_sha512_256_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    let keccak = "4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45";
    let line = sandbox.combcrypt("sum -a Keccak-256 --tag a").run().ok();
    assert_eq!(line, format!("KECCAK-256 (a) = {keccak}\n"));
    sandbox.combcrypt("sum -c").feed(line.replace("KECCAK", "SHA3")).fails(1, "did NOT match");

    let digest = "53048e2681941ef99b2e29b76b4c7dabe4c2d0c634fc6d46e0e2f13107e7af23";
    let labels = ["SHA512-256", "SHA512/256", "SHA512t256"];
    let list = labels.map(|label| format!("{label} (a) = {digest}\n")).concat();
    for call in ["sum -c --strict", "sum -c --strict -a sha512-256"] {
        assert_eq!(sandbox.combcrypt(call).feed(&list).ok(), "a: OK\n".repeat(3));
    }
}

#[test]
fn a_line_that_cannot_be_checked_fails_the_list() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    for (line, message) in [
        (format!("BLAKE2b (a) = {ABC}{ABC}"), "2: there is no hash called BLAKE2b"),
        (format!("SM3 (a) = {}=", "Zz".repeat(21)), "2: there is no hash called SM3"),
        (format!("{ABC}{ABC}  a"), "with --strict and -a sha512"),
        (format!("{}  a", &ABC[..32]), "with --strict and -a md5"),
        (format!("SHA512 (a) = {ABC}"), "2: a digest of SHA512 must be 128 hex digits"),
        ("SHA1 (a) = qZk+NkcGgWq6PiVxeFDCbJzQ2J0=".to_owned(), "SHA1 must be 40 hex digits"),
        ("SHA1 (a) =".to_owned(), "SHA1 must be 40 hex digits"),
        ("SHA256 (a) = abcd".to_owned(), "SHA256 must be 64 hex digits"),
        (format!("SHA256 (a) = {}=", "Z".repeat(43)), "SHA256 must be 64 hex digits"),
        (format!("TIGER   (a) = {}", &ABC[..48]), "no hash called TIGER"),
        ("SHA256 (cut sho".to_owned(), "2: this checksum line is damaged"),
        (format!("{}  a", &ABC[..48]), "2: this checksum line is damaged"),
        (format!("{}  a", &ABC[..8]), "2: this checksum line is damaged"),
        (format!("XXH3_{}  a", &ABC[..16]), "2: this checksum line is damaged"),
        (format!("{}=  a", "Z".repeat(43)), "2: this checksum line is damaged"),
        (format!("O{}  a", &ABC[1..]), "2: this checksum line is damaged"),
        (ABC.to_owned(), "2: this checksum line is damaged"),
        (format!("{ABC} a"), "2: this checksum line is damaged"),
        (format!("\\{ABC}  \\q"), "2: this checksum line is damaged"),
        (format!("{ABC}  -"), "2: standard input is the list"),
        (format!("{ABC}  a\u{feff}{ABC}  a"), "2: another list starts within this line"),
        (format!("# note\r{ABC}  a"), "2: a carriage return alone"),
    ] {
        let ran = sandbox.combcrypt("sum -c").feed(format!("{ABC}  a\n{line}\n"));
        assert_eq!(ran.fails(1, message), "a: OK\n");
    }
}

#[test]
fn a_list_may_start_with_a_byte_order_mark() {
    let (sandbox, list) = (Sandbox::new(), format!("\u{feff}{ABC}  é\r\n"));
    sandbox.write("é", "abc");
    for list in [list.encode_utf16().flat_map(u16::to_le_bytes).collect(), list.into_bytes()] {
        assert_eq!(sandbox.combcrypt("sum -c --strict").feed(list).ok(), "é: OK\n");
    }
}

#[test]
fn a_verdict_arrives_while_the_list_is_still_open() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    let mut child = sandbox.combcrypt("sum -c").spawn();
    writeln!(child.stdin.as_ref().unwrap(), "{ABC}  a").unwrap();
    let mut verdicts = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(verdicts.next().unwrap().unwrap(), "a: OK");
    assert!(child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn pipes_are_read_in_turn_and_a_file_that_shrinks_meanwhile_does_no_harm() {
    let (sandbox, data) = (Sandbox::new(), random_bytes(0, 300_000));
    sandbox.write("data", &data);
    let script = r#"mkfifo a b; (cat data >a; cat data >b) & "$0" sum a data b"#;
    let expected = ["a", "data", "b"].map(|name| line(&data, name)).concat();
    assert_eq!(sandbox.shell(script).run().ok(), expected);

    // The huge file is open once `data`, which shares its thread, has been reported.
    let huge = std::fs::File::create(sandbox.path("huge")).unwrap();
    huge.set_len(1 << 40).unwrap();
    let mut child = sandbox.combcrypt("sum --threads 1 data huge").spawn();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap() + "\n", line(&data, "data"));
    huge.set_len(0).unwrap();
    assert!(lines.next().unwrap().unwrap().ends_with("  huge"));
    assert!(child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn few_open_files_are_enough_for_many_threads() {
    let sandbox = Sandbox::new();
    (0..100).for_each(|index| sandbox.write(format!("tree/{index}"), vec![0; 100_000]));
    let output = sandbox.shell(r#"ulimit -n 12; "$0" sum -r --threads 16 tree"#).run().ok();
    assert_eq!(output.lines().count(), 100);
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_list_behind_a_large_file_needs_little_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    sandbox.write_sparse("large", 200 << 20);
    sandbox.write("list", format!("{ABC}  large\n") + &format!("{ABC}  a\n").repeat(200_000));
    let ran = sandbox.shell(r#"ulimit -d 20000; "$0" sum -c --quiet --threads 2 list"#).run();
    assert_eq!(ran.fails(1, "1 computed checksum did NOT match"), "large: FAILED\n");
}

#[test]
fn padded_labels_and_joined_lists_are_checked_and_a_signature_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    let check = |list: Vec<u8>| sandbox.combcrypt("sum -c").feed(list);
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let (good, zeros) = (format!("\u{feff}{ABC}  a\r\n"), "0".repeat(64));
    for wrong in [format!("MD5   (a) = {}\n", &zeros[..32]), format!("\u{feff}{zeros}  a\r\n")] {
        let joined = format!("{good}{wrong}");
        for list in [utf16(&joined), joined.into_bytes()] {
            assert_eq!(check(list).fails(1, "did NOT match"), "a: OK\na: FAILED\n");
        }
    }
    let (narrow, wide) = (good.clone().into_bytes(), utf16(&good));
    let big_endian = Vec::from_iter(good.encode_utf16().flat_map(u16::to_be_bytes));
    let tagged = format!("MD5 (a) = {}\n", &ABC[..32]).into_bytes();
    for parts in
        [[&narrow, &wide], [&wide, &narrow], [&narrow, &big_endian], [&big_endian, &tagged]]
    {
        check(parts.map(Vec::as_slice).concat()).fails(1, "2: this line is in another encoding");
    }
    let prose = format!("{good}このファイルについての説明はつぎのとおりです\r\n");
    for list in [utf16(&prose), prose.into_bytes()] {
        assert_eq!(check(list).fails(0, "improperly formatted"), "a: OK\n");
    }
    let signed = format!(
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n20240101 release (final)\n{ABC}  a\n\
         -----BEGIN PGP SIGNATURE-----\n\n{}\n=AbCd\n-----END PGP SIGNATURE-----\n",
        "iQIz".repeat(16)
    );
    assert_eq!(check(signed.into_bytes()).fails(0, "improperly formatted"), "a: OK\n");
}

#[test]
fn the_advice_for_an_untagged_line_does_not_hide_a_wrong_one() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    let right = sandbox.combcrypt("sum -a sha512 a").run().ok();
    let mixed = format!("{}  a\n{right}", "0".repeat(64));
    sandbox.combcrypt("sum -c").feed(&mixed).fails(1, "with --strict and -a sha512");
    sandbox.combcrypt("sum -c --strict -a sha512").feed(mixed).fails(1, "improperly formatted");
    sandbox.combcrypt("sum -c --strict -a sha512").feed(right).ok();
}

#[test]
fn a_list_with_carriage_returns_alone_is_told_so() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "abc");
    for line in [format!("SHA256 (a) = {ABC}\r"), format!("{ABC}  a\r")] {
        for (call, count) in [("sum -c", 2), ("sum -c", 500), ("sum -c -a sha256", 2)] {
            let ran = sandbox.combcrypt(call).feed(line.repeat(count));
            assert!(!ran.stderr.contains("properly formatted"), "{}", ran.stderr);
            assert_eq!(ran.fails(1, "1: a carriage return alone ends no line"), "");
        }
    }
}
