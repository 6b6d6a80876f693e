//! `enc` and `dec`: their bytes, and the calls that they refuse.

use crate::sandbox::{Sandbox, hex, is_installed, random_bytes};

pub const CBC: &str = "aes-128-cbc --key-file KEY --iv-sequence 250";

/// A sandbox with the key 00..0f in `KEY`.
pub fn keyed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("KEY", Vec::from_iter(0..16));
    sandbox
}

#[test]
fn one_file_with_an_iv_gives_the_bytes_that_openssl_gave() {
    let sandbox = keyed();
    sandbox.write("hello", "hello");
    for (mode, iv, expected) in [
        ("cbc", "--iv a0a1a2a3a4a5a6a7a8a9aaabacadaeaf", "3eedc5fe1b36c71ef6b5a9a80707c4f2"),
        ("CTR", "--iv 0xA0A1A2A3A4A5A6A7A8A9AAABACADAEAF", "367dbd9299"),
        ("ecb", "", "5d8749e2af7531b2bf6661e9e5daf012"),
    ] {
        let call = format!("enc aes-128-{mode} --key-file KEY {iv} --out-dir {mode} hello");
        sandbox.combcrypt(&call).run().ok();
        assert_eq!(hex(&sandbox.read(format!("{mode}/hello"))), expected);
    }
}

#[test]
fn dec_opens_the_files_of_the_first_release_and_enc_writes_them_again() {
    // Each key is the bytes 0, 1, 2 and so on.
    let inputs =
        [("a", "The first file is two blocks and a bit."), ("b", "One whole block."), ("c", "")];
    let calls = Vec::from_iter(include_str!("released.txt").split("\n\n").skip(1));
    assert_eq!(calls.len(), 15, "five modes with three sizes of key");
    for lines in calls {
        let (sandbox, (call, outputs)) = (Sandbox::new(), lines.split_once('\n').unwrap());
        let bits: u16 = call["aes-".len()..][..3].parse().unwrap();
        sandbox.write("KEY", Vec::from_iter(0..(bits / 8) as u8));
        let files = Vec::from_iter(outputs.lines().zip(inputs).map(|(line, (name, plain))| {
            let digits = line.strip_prefix(&format!("{name}=")).unwrap();
            let mut room = [0; 48];
            let old = base16ct::lower::decode(digits, &mut room).unwrap();
            sandbox.write(format!("old/{name}"), old);
            sandbox.write(format!("plain/{name}"), plain);
            (name, plain, digits)
        }));
        for (verb, from, to) in [("dec", "old", "opened"), ("enc", "plain", "new")] {
            let command =
                sandbox.combcrypt(&format!("{verb} {call} --key-file KEY --out-dir {to}"));
            command.args(files.iter().map(|(name, ..)| format!("{from}/{name}"))).run().ok();
        }
        for (name, plain, digits) in files {
            assert_eq!(sandbox.read(format!("opened/{name}")), plain.as_bytes(), "{call}: {name}");
            assert_eq!(hex(&sandbox.read(format!("new/{name}"))), digits, "{call}: {name}");
        }
    }
}

#[test]
fn openssl_opens_our_files_and_we_open_its_files() {
    if !is_installed("openssl", "version", "SSL") {
        return;
    }
    // Around the blocks, and around the pieces in which a file is read in each direction.
    let lens = [0, 1, 16, 65519, 65520, 65536, 131039, 131040, 200_001];
    let names: Vec<_> = lens.iter().map(|len| format!("f{len}")).collect();
    for (mode, bits) in [("cbc", 128), ("ctr", 192), ("cfb", 256), ("ofb", 128), ("ecb", 256)] {
        let (sandbox, key) = (Sandbox::new(), random_bytes(bits, bits / 8));
        let algorithm = format!("aes-{bits}-{mode}");
        let sequence = if mode == "ecb" { "" } else { "--iv-sequence 250" };
        let combcrypt = |verb: &str, from: &str, to: &str| {
            let call = format!("{verb} {algorithm} --key-file KEY {sequence} --out-dir {to}");
            sandbox.combcrypt(&call).args(names.iter().map(|n| format!("{from}/{n}"))).run().ok();
        };
        let openssl = |flag: &str, index: usize, input: &[u8]| {
            let iv = match mode {
                "ecb" => String::new(),
                "cbc" => format!("-iv {:032x}", 250 + index),
                _ => format!("-iv {:016x}{:016x}", 250 + index, 0),
            };
            let call = format!("enc {flag} -{algorithm} -K {} {iv}", hex(&key));
            let ran = sandbox.program("openssl", &call).feed(input);
            assert_eq!(ran.status, Some(0), "{call}: {}", ran.stderr);
            ran.stdout
        };

        sandbox.write("KEY", &key);
        let messages = lens.map(|len| random_bytes(len, len));
        for (index, (name, message)) in names.iter().zip(&messages).enumerate() {
            sandbox.write(format!("plain/{name}"), message);
            sandbox.write(format!("theirs/{name}"), openssl("-e", index, message));
        }
        combcrypt("enc", "plain", "ours");
        combcrypt("dec", "theirs", "opened");
        for (index, (name, message)) in names.iter().zip(&messages).enumerate() {
            let ours = sandbox.read(format!("ours/{name}"));
            assert!(openssl("-d", index, &ours) == *message, "{algorithm} {name}");
            assert!(sandbox.read(format!("opened/{name}")) == *message, "{algorithm} {name}");
        }
    }
}

#[test]
fn more_files_than_lanes_come_back_through_another_back_end() {
    let sandbox = keyed();
    let message = |index| random_bytes(index, index * index * 17);
    let paths = |dir: &'static str| (0..100).map(move |index| format!("{dir}/{index}"));
    paths("in").enumerate().for_each(|(index, path)| sandbox.write(path, message(index)));
    sandbox.combcrypt(&format!("enc {CBC} --out-dir out")).args(paths("in")).run().ok();
    let decrypt = sandbox.combcrypt(&format!("dec {CBC} --out-dir back")).args(paths("out"));
    decrypt.disabling("all").run().ok();
    for (index, path) in paths("back").enumerate() {
        assert!(sandbox.read(&path) == message(index), "{path}");
    }
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_written() {
    let sandbox = keyed();
    ["a", "b", "sub/a"].iter().for_each(|name| sandbox.write(name, "text"));
    let iv = "00".repeat(16);
    for (call, message) in [
        ("aes-128-cbc --iv-sequence 1 a b sub/a".to_owned(), "the same name"),
        ("aes-128-cbc a".to_owned(), "needs --iv-sequence"),
        ("aes-128-ecb --iv-sequence 1 a".to_owned(), "takes no IV"),
        ("aes-128-ccm --iv-sequence 1 a".to_owned(), "invalid value 'aes-128-ccm'"),
        ("aes-256-cbc --iv-sequence 1 a".to_owned(), "32 bytes, but this one has 16"),
        ("aes-128-cbc --iv 01 a".to_owned(), "32 hex digits"),
        (format!("aes-128-cbc --iv {iv} a b"), "--iv serves one file"),
        (format!("aes-128-cbc --iv {iv} --iv-sequence 1 a"), "cannot be used with"),
        (format!("aes-128-ctr --iv-sequence {} a b", u64::MAX), "overflows"),
        (format!("aes-128-cbc --iv-sequence {} a b", u128::MAX), "overflows"),
    ] {
        let call = format!("enc --key-file KEY --out-dir out {call}");
        sandbox.combcrypt(&call).run().fails(2, message);
        assert!(!sandbox.path("out").exists(), "{call}");
    }
    let last = format!("enc aes-128-ctr --key-file KEY --out-dir out --iv-sequence {} a", u64::MAX);
    sandbox.combcrypt(&last).run().ok();
}

#[test]
fn a_key_file_that_is_not_raw_gets_advice_and_is_not_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "text");
    for (key, message) in [
        ("sixteen\0byte\0key\r\n", "line break"),
        ("\u{feff}sixteen byte key", "byte-order mark"),
        ("000102030405060708090a0b0c0d0e0f\n", "looks like hex"),
        ("AAECAwQFBgcICQoLDA0ODw==\n", "looks like base64"),
        (&"long".repeat(500), "over 1024"),
    ] {
        sandbox.write("KEY", key);
        let ran = sandbox.combcrypt(&format!("enc {CBC} --out-dir out a")).run();
        assert!(!ran.stderr.contains(key.trim()));
        assert!(ran.stderr.contains("never a password") && ran.stderr.contains("combcrypt keygen"));
        ran.fails(2, message);
    }
    sandbox.write("KEY", "000102030405060708090a0b0c0d0e0f");
    let call = "enc aes-256-ecb --key-file KEY --out-dir out a";
    sandbox.combcrypt(call).run().fails(0, "looks like hex");
}

#[test]
fn an_existing_file_is_replaced_only_with_force_and_one_that_is_read_never() {
    let sandbox = keyed();
    ["a", "b", "out/a", "sub/KEY"].iter().for_each(|name| sandbox.write(name, name));
    let enc = |rest: &str| sandbox.combcrypt(&format!("enc {CBC} {rest}")).run();

    enc("--out-dir out a b").fails(1, "--force replaces it");
    assert_eq!((sandbox.read("out/a"), sandbox.read("out/b").len()), (b"out/a".to_vec(), 16));
    enc("--out-dir out --force a").ok();
    assert_eq!(sandbox.read("out/a").len(), 16);
    assert_eq!(sandbox.list("out"), ["a", "b"]);

    enc("--out-dir sub/.. --force a sub/KEY").fails(1, "2 of 2 files failed");
    assert_eq!((sandbox.read("a"), sandbox.read("KEY")), (b"a".to_vec(), Vec::from_iter(0..16)));
}

#[test]
fn bad_files_leave_no_output_and_the_rest_keep_their_ivs() {
    let sandbox = keyed();
    let names = ["cut", "padding", "missing", "empty", "dir", "good"];
    names.iter().for_each(|name| sandbox.write(name, random_bytes(1, 150_000)));
    sandbox.combcrypt(&format!("enc {CBC} --out-dir out")).args(names).run().ok();
    sandbox.write("bad/cut", &sandbox.read("out/cut")[..140_001]);
    sandbox.write("bad/padding", &sandbox.read("out/padding")[..140_000]);
    sandbox.write("bad/empty", "");
    sandbox.write("bad/dir/file", "");
    sandbox.write("bad/good", sandbox.read("out/good"));

    let paths = names.map(|name| format!("bad/{name}"));
    let ran = sandbox.combcrypt(&format!("dec {CBC} --out-dir back")).args(paths).run();
    for message in ["cut: the file is cut short", "padding: the padding is wrong", "missing: "] {
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
    ran.fails(1, "5 of 6 files failed");
    assert_eq!(sandbox.list("back"), ["good"]);
    assert!(sandbox.read("back/good") == sandbox.read("good"));
}

#[test]
fn the_help_warns_of_tampering_and_of_reused_numbers() {
    for call in ["enc -h", "dec --help"] {
        let help = Sandbox::new().combcrypt(call).run().ok().to_lowercase();
        assert!(help.contains("do not detect tampering") && help.contains("never reuse"), "{help}");
        assert!(help.contains("xargs") && help.contains("combcrypt seal"), "{help}");
    }
}

#[test]
fn advice_never_leads_from_an_authenticated_algorithm_to_a_plain_one() {
    let sandbox = keyed();
    for name in ["aes-256-gcm", "AES-128-CCM", "aes-256-gmc", "aes-128-cbc-hmac-sha256"] {
        for verb in ["enc", "dec"] {
            let ran = sandbox.combcrypt(&format!("{verb} {name} --key-file KEY a")).run();
            let advice = ran.stderr.replace(name, "");
            assert!(!advice.contains("-ctr") && !advice.contains("-cbc"), "{advice}");
            ran.fails(2, "`combcrypt seal`");
        }
    }
    sandbox.combcrypt("sum -a hmac-sha256").run().fails(1, "`combcrypt batch` runs hmac-sha256");
}

#[test]
fn segments_that_share_one_iv_decrypt_in_one_call() {
    let sandbox = keyed();
    let cbc = format!("aes-128-cbc --key-file KEY --iv {}", "00".repeat(16));
    let segments = || (0..12).map(|index| (format!("seg{index}.ts"), random_bytes(index, 1880)));
    for (name, bytes) in segments() {
        sandbox.write(&name, bytes);
        sandbox.combcrypt(&format!("enc {cbc} --out-dir hls {name}")).run().ok();
    }
    let names = segments().map(|(name, _)| format!("hls/{name}"));
    sandbox.combcrypt(&format!("dec {cbc} --out-dir plain")).args(names).run().ok();
    segments().for_each(|(name, bytes)| assert!(sandbox.read(format!("plain/{name}")) == bytes));
}

#[test]
fn without_padding_files_are_the_whole_blocks_of_the_padded_ones() {
    let sandbox = keyed();
    for (mode, len) in [(CBC, 0), (CBC, 65536), (CBC, 140_000), ("aes-128-ecb --key-file KEY", 32)]
    {
        let run = |call: &str| sandbox.combcrypt(call).args(mode.split(' ')).args(["--force"]);
        sandbox.write("a", random_bytes(len, len));
        run("enc --out-dir padded").args(["a"]).run().ok();
        run("enc --no-padding --out-dir bare").args(["a"]).run().ok();
        run("dec --no-padding --out-dir back").args(["bare/a"]).run().ok();
        assert!(sandbox.read("bare/a") == sandbox.read("padded/a")[..len]);
        assert!(sandbox.read("back/a") == sandbox.read("a"));
    }
    sandbox.write("odd", [0; 17]);
    for verb in ["enc", "dec"] {
        let call = format!("{verb} {CBC} --no-padding --out-dir none odd");
        sandbox.combcrypt(&call).run().fails(1, "whole blocks");
        assert!(sandbox.list("none").is_empty());
    }
}

#[test]
fn a_password_as_a_key_gets_a_warning_and_no_advice_on_making_it_fit() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "text");
    for verb in ["seal", "enc aes-128-ecb"] {
        let run = |key: &str| {
            sandbox.write("KEY", key);
            sandbox.combcrypt(&format!("{verb} --key-file KEY --force --out-dir out a")).run()
        };
        for key in ["sixteen byte key", "fifteen letters\n", "contraseña 2024"] {
            run(key).fails(0, "KEY is all printable text");
        }
        for key in ["sixteen byte key\n", "twentyfourletterpassword", "short"] {
            let ran = run(key);
            assert!(!ran.stderr.contains("line break") && !ran.stderr.contains("base64"));
            ran.fails(2, "never a password");
        }
    }
}
