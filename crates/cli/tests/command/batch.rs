//! `batch`: the format, and that each line gets what the library gives that job alone.

use std::io::{BufRead, BufReader, Write};

use combcrypt_catalog::{Algorithm, Data, Direction, Key};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, hex, random_bytes};

const KEY: &str = "000102030405060708090a0b0c0d0e0f";
/// The first example of RFC 4493, and its result.
const CMAC: &str = r#"{"algorithm":"aes-128-cmac","key":"2b7e151628aed2a6abf7158809cf4f3c"}"#;
const CMAC_RESULT: &str = "{\"tag\":\"bb1d6929e95937287fa37d129b756746\"}\n";

/// Runs the jobs, and checks that the status tells whether any failed.
fn run(jobs: &[impl ToString]) -> Vec<Value> {
    let input: String = jobs.iter().map(|job| job.to_string() + "\n").collect();
    let ran = Sandbox::new().combcrypt("batch").feed(input);
    let lines = ran.stdout.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap());
    let results: Vec<Value> = lines.collect();
    assert_eq!(results.len(), jobs.len(), "{}", ran.stderr);
    assert_eq!(ran.status, Some(results.iter().any(|r| r["error"].is_string()).into()));
    results
}

/// A job with random arguments, and the result that the library gives it.
fn sample(algorithm: Algorithm, id: usize) -> (Value, Value) {
    let bytes = |salt: usize, len| random_bytes(8 * id + salt, len);
    let (key, mac_key) = (bytes(0, algorithm.key_len()), bytes(1, algorithm.mac_key_len()));
    let nonce = bytes(2, algorithm.nonce_len());
    let aad = bytes(3, if algorithm.takes_aad() { id % 23 } else { 0 });
    let msg = bytes(4, (16 + id % 101).next_multiple_of(algorithm.block_len()));

    let expanded = Key::new(algorithm, &key, &mac_key).unwrap();
    let (mut ct, mut tag) =
        (vec![0; algorithm.output_len(msg.len())], vec![0; algorithm.tag_len()]);
    let data = Data::Separate(&msg, &mut ct);
    combcrypt::run(&mut [expanded.job(Direction::Encrypt, &nonce, &aad, data, &mut tag)]).unwrap();
    tag.extend(ct.split_off(ct.len() - algorithm.trailing_tag_len()));

    let job = json!({
        "id": id, "algorithm": algorithm.name(), "key": hex(&key), "mac_key": hex(&mac_key),
        "nonce": hex(&nonce), "aad": hex(&aad), "msg": hex(&msg), "tag_len": tag.len(),
    });
    (job, json!({"id": id, "ct": hex(&ct), "tag": hex(&tag)}))
}

#[test]
fn the_standard_algorithms_mixed_encrypt_as_the_library_does_and_decrypt_again() {
    check_mixed(&Vec::from_iter(Algorithm::all().filter(|it| !it.is_research())), 2000);
}

#[test]
fn the_research_algorithms_mixed_encrypt_as_the_library_does_and_decrypt_again() {
    check_mixed(&Vec::from_iter(Algorithm::all().filter(|it| it.is_research())), 500);
}

fn check_mixed(all: &[Algorithm], count: usize) {
    let algorithms = || all.iter().copied().cycle().take(count);
    let (jobs, expected): (Vec<_>, Vec<_>) =
        algorithms().zip(0..).map(|(a, id)| sample(a, id)).unzip();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let fields = |result: &Value| (result["id"].clone(), text(&result["ct"]), text(&result["tag"]));
    for ((job, result), expected) in jobs.iter().zip(run(&jobs)).zip(&expected) {
        assert_eq!(fields(&result), fields(expected), "{job} gave {result}");
    }

    let (mut reversed, mut opened) = (Vec::new(), Vec::new());
    for ((algorithm, mut job), sealed) in algorithms().zip(jobs).zip(expected) {
        let mut result = json!({"id": job["id"]});
        if algorithm.encrypts() {
            result["msg"] = job["msg"].take();
        }
        (job["op"], job["ct"], job["tag"]) =
            (json!("decrypt"), sealed["ct"].clone(), sealed["tag"].clone());
        if algorithm.key_len() > 0 {
            reversed.push(job);
            opened.push(result);
        }
    }
    assert_eq!(run(&reversed), opened);
}

#[test]
fn ccm_with_a_short_tag_gives_the_first_example_of_sp_800_38c() {
    let shared = r#""algorithm":"AES-128-CCM","key":"404142434445464748494A4B4C4D4E4F",
        "nonce":"10111213141516","aad":"0001020304050607""#
        .replace('\n', "");
    let results = run(&[
        format!(r#"{{{shared},"msg":"20212223","tag_len":4.0}}"#),
        format!(r#"{{{shared},"op":"decrypt","ct":"7162015b","tag":"4dac255d","tag_len":4}}"#),
        format!(r#"{{{shared},"op":"decrypt","ct":"7162015b","tag":"4dac255e","tag_len":"4"}}"#),
        format!(r#"{{{shared},"op":"decrypt","ct":"7162015b","tag":"4dac255d"}}"#),
    ]);
    let expected = [
        json!({"ct": "7162015b", "tag": "4dac255d"}),
        json!({"msg": "20212223"}),
        json!({"error": "line 3: authentication failed"}),
        json!({"error": "line 4: `tag` has 4 bytes, but `tag_len` is 16"}),
    ];
    assert_eq!(results, expected);
}

/// The answers are pyca/cryptography's, and for XChaCha20 PyCryptodome's.
#[test]
fn the_newer_ciphers_give_the_answers_of_other_libraries_and_refuse_a_changed_byte() {
    let counting = |len: u8| hex(&Vec::from_iter(0..len));
    let with_hmac =
        |len: usize| json!({"mac_key": "0b0b", "aad": "aa", "suffix": "bb", "tag_len": len});
    #[rustfmt::skip]
    let cases = [
        ("chacha20-poly1305", 32, 12, json!({"aad": "aa"}), "f99a7120182795", "96e5c9c9912494ac6133a7f26a981fef"),
        ("aes-128-gcm-siv", 16, 12, json!({"aad": "aa"}), "424d7f9652efeb", "331d14f04daf94967e69720c2c01fe0d"),
        ("aes-256-gcm-siv", 32, 12, json!({"aad": "aa"}), "28ccdb62aea6ee", "0f468bd4d05cb19dc240489ab36c4325"),
        ("xchacha20-poly1305", 32, 24, json!({"aad": "aa"}), "eea3765fa1e2bd", "5b97f58ff945b9482e97c3fbbe1c50d0"),
        ("chacha20", 32, 16, json!({}), "c63a098727cab7", ""),
        ("aes-128-ctr-hmac-sha1", 16, 16, with_hmac(10), "7af57295705ec0", "2218c8938385d96e1af9"),
        ("aes-256-ctr-hmac-sha256", 32, 16, with_hmac(16), "2a0f7d7739cb41", "aaaa5e3c06056830d1d9fb5c384b456d"),
    ];
    for (name, key_len, nonce_len, mut job, ct, tag) in cases {
        (job["algorithm"], job["key"], job["nonce"]) =
            (json!(name), json!(counting(key_len)), json!(counting(nonce_len)));
        let (mut seal, mut open) = (job.clone(), job);
        seal["msg"] = json!(hex(b"pay 100"));
        (open["op"], open["ct"], open["tag"]) = (json!("decrypt"), json!(ct), json!(tag));
        let mut forged = open.clone();
        forged["ct"] = json!(format!("00{}", &ct[2..]));

        let results = run(&[&seal, &open, &forged]);
        assert_eq!(results[0]["ct"], ct, "{name}");
        assert_eq!(results[0]["tag"].as_str().unwrap_or_default(), tag, "{name}");
        assert_eq!(results[1], json!({"msg": seal["msg"]}), "{name}");
        let refused = results[2] == json!({"error": "line 3: authentication failed"});
        assert_eq!(refused, !tag.is_empty(), "{name}");
    }
}

#[test]
fn xcbc_and_hmac_md5_give_and_check_the_second_examples_of_rfc_3566_and_rfc_2202() {
    let (jefe, question) = (hex(b"Jefe"), hex(b"what do ya want for nothing?"));
    for (name, key, msg, tag) in [
        ("aes-128-xcbc", KEY, "000102", "5b376580ae2f19afe7219ceef172756f"),
        ("hmac-md5", &jefe, &question, "750c783e6ab0b503eaa86e310a5db738"),
    ] {
        let check = |msg: &str| {
            json!({
                "algorithm": name, "op": "decrypt", "key": key, "msg": msg, "tag": tag[..24],
                "tag_len": 12,
            })
        };
        let results =
            run(&[json!({"algorithm": name, "key": key, "msg": msg}), check(msg), check("")]);
        let forged = json!({"error": "line 3: authentication failed"});
        assert_eq!(results, [json!({"tag": tag}), json!({}), forged]);
    }
}

#[test]
fn a_forgotten_nonce_is_an_error_except_for_rabbit_and_siv() {
    let takes_nonce = |algorithm: &Algorithm| algorithm.nonce_len() > 0 && !algorithm.is_research();
    let mut jobs = Vec::from_iter(Algorithm::all().filter(takes_nonce).map(|it| sample(it, 0).0));
    jobs.iter_mut().for_each(|job| job["nonce"] = Value::Null);
    let passed = jobs.iter().zip(run(&jobs)).filter(|(_, result)| result["error"].is_null());
    let names = Vec::from_iter(passed.map(|(job, _)| job["algorithm"].clone()));
    assert_eq!(names, ["rabbit", "aes-128-siv", "aes-192-siv", "aes-256-siv"]);
}

#[test]
fn a_bad_line_fails_alone_names_its_cause_and_shows_no_secret() {
    let ecb = |rest: &str| format!(r#"{{"algorithm":"aes-128-ecb","key":"{KEY}",{rest}}}"#);
    check_refusals(&[
        (ecb(r#""add":"00""#), "unknown field `add`"),
        (ecb(r#""aad":"00""#), "`aad` does not apply"),
        (ecb(r#""ct":"00""#), "`ct` does not apply"),
        (ecb(r#""tag_len":8"#), "`tag_len` does not apply"),
        (ecb(r#""tag_len":-1"#), "whole number"),
        (ecb(r#""key":"00""#), "duplicate field `key`"),
        (ecb(r#""op":"seal""#), "`op` must be"),
        (ecb(r#""msg":"00""#), "16 bytes"),
        (ecb(r#""msg":"000""#), "two digits"),
        (ecb(r#""msg":"0é""#), "character 2"),
        (ecb(r#""msg":"0x00""#), "0x"),
        (ecb(r#""msg":1234"#), "`msg` must be a string"),
        (ecb(""), "one JSON object"),
        (format!("\"{KEY}\""), "one JSON object"),
        (r#"{"algorithm":"aes-128-cmac"}"#.to_owned(), "`key` is missing"),
        (r#"{"algorithm":"aes-128-cmac","key":"00"}"#.to_owned(), "16 bytes, but this one has 1"),
        (r#"{"algorithm":"des"}"#.to_owned(), "unknown algorithm `des`"),
    ]);
}

/// Runs each bad job before a good one, and looks for the cause in its error.
fn check_refusals(cases: &[(String, &str)]) {
    let jobs: Vec<_> = cases.iter().flat_map(|(job, _)| [job.as_str(), CMAC]).collect();
    for (index, ((_, cause), results)) in cases.iter().zip(run(&jobs).chunks(2)).enumerate() {
        let error = results[0]["error"].as_str().unwrap();
        assert!(error.starts_with(&format!("line {}: ", 2 * index + 1)), "{error}");
        assert!(
            error.contains(cause) && !error.contains(KEY) && !error.contains("1234"),
            "{error}"
        );
        assert_eq!(format!("{}\n", results[1]), CMAC_RESULT);
    }
}

#[test]
fn any_id_is_echoed_as_written_even_beside_an_error() {
    for id in ["null", "123456789012345678901234567890", r#"{"a":[1.50,"\u00e9"]}"#] {
        let input = format!("{{\"id\":{id},{}\n{{\"typo\":0,\"id\":{id}}}", &CMAC[1..]);
        let output = Sandbox::new().combcrypt("batch -").feed(input).fails(1, "");
        let start = format!("{{\"id\":{id},{}{{\"id\":{id},\"error\":", &CMAC_RESULT[1..]);
        assert!(output.starts_with(&start), "{output}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let (sandbox, text) = (Sandbox::new(), format!("\u{feff}{CMAC}\r\n\r\n \t\r\n{CMAC}"));
    sandbox.write("utf8", &text);
    sandbox.write("utf16", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    for name in ["utf8", "utf16"] {
        assert_eq!(sandbox.combcrypt("batch").args([name]).run().ok(), CMAC_RESULT.repeat(2));
    }
}

#[test]
fn a_result_arrives_while_the_input_is_still_open() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.combcrypt("batch").spawn();
    let mut input = child.stdin.take().unwrap();
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        write!(input, "{CMAC}\n\n").unwrap();
        assert_eq!(results.next().unwrap().unwrap(), CMAC_RESULT.trim_end());
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_line_at_the_limit_runs_and_a_longer_one_fails_alone() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.combcrypt("batch").spawn();
    let (mut input, blanks) = (child.stdin.take().unwrap(), " ".repeat(1 << 20));
    for excess in [0, 5] {
        input.write_all(&blanks.as_bytes()[CMAC.len() - excess..]).unwrap();
        (1..256).for_each(|_| input.write_all(blanks.as_bytes()).unwrap());
        write!(input, "{CMAC}\r\n").unwrap();
    }
    write!(input, "{CMAC}").unwrap();
    drop(input);
    let error = r#"{"error":"line 2: a line may have at most 256 MiB"}"#;
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(output, format!("{CMAC_RESULT}{error}\n{CMAC_RESULT}"));
}

#[cfg(target_os = "linux")]
#[test]
fn many_lines_need_little_memory() {
    let script =
        format!(r#"ulimit -d 15000; yes '{CMAC}' | head -n 300000 | "$0" batch | uniq -c"#);
    assert_eq!(
        Sandbox::new().shell(&script).run().ok().trim_start(),
        format!("300000 {CMAC_RESULT}")
    );
}

#[test]
fn rabbit_without_a_nonce_gives_the_designers_first_keystream() {
    let zeros = "00".repeat(16);
    let results = run(&[json!({"algorithm": "rabbit", "key": zeros, "msg": zeros})]);
    assert_eq!(results, [json!({"ct": "02f74a1c26456bf5ecd6a536f05457b1"})]);
}

#[test]
fn only_the_first_rabbit_without_a_nonce_gets_a_warning() {
    let job = |nonce: &str| json!({"algorithm": "rabbit", "key": KEY, "nonce": nonce, "msg": "00"});
    let (careful, forgetful) = (format!("{}\n", job(&KEY[..16])), format!("{}\n", job("")));
    assert_eq!(Sandbox::new().combcrypt("batch").feed(careful.clone()).stderr, "");
    let ran = Sandbox::new().combcrypt("batch").feed(careful + &forgetful.repeat(3000));
    assert_eq!((ran.status, ran.stdout.lines().count()), (Some(0), 3001));
    assert!(ran.stderr.starts_with("combcrypt: warning: line 2: rabbit has no `nonce`"));
    assert_eq!(ran.stderr.lines().count(), 1);
}

#[test]
fn derivations_among_other_jobs_give_the_first_examples_of_rfc_5869_and_rfc_6070() {
    let (secret, salt, info) = ("0b".repeat(22), &KEY[..26], "f0f1f2f3f4f5f6f7f8f9");
    let prk = "077709362c2e32df0ddc3f0dc47bba6390b6c73bb50f9c3122ec844ad7c2b3e5";
    let okm =
        "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865";
    let password = |iterations: Value| {
        json!({
            "algorithm": "PBKDF2-SHA1", "key": hex(b"password"), "salt": hex(b"salt"),
            "iterations": iterations, "len": 20, "info": null, "msg": "",
        })
    };
    let results = run(&[
        json!({"algorithm": "hkdf-sha256", "key": secret, "salt": salt, "info": info, "len": 42}),
        password(json!(1)),
        json!({"algorithm": "sha1", "msg": "616263", "len": ""}),
        json!({"algorithm": "hkdf-sha256", "op": "extract", "key": secret, "salt": salt, "id": 4}),
        json!({"algorithm": "hkdf-sha256", "op": "expand", "key": prk, "info": info, "len": "42"}),
        password(json!(4096.0)),
    ]);
    let expected = [
        json!({"key": okm}),
        json!({"key": "0c60c80f961f0e71f3a9b524af6012062fe037a6"}),
        json!({"tag": "a9993e364706816aba3e25717850c26c9cd0d89d"}),
        json!({"id": 4, "key": prk}),
        json!({"key": okm}),
        json!({"key": "4b007901b765489abead49d926f721d065a429c1"}),
    ];
    assert_eq!(results, expected);
}

#[test]
fn a_bad_derivation_fails_alone_before_any_work() {
    let line = |name: &str, rest: &str| format!(r#"{{"algorithm":"{name}","key":"{KEY}",{rest}}}"#);
    let hkdf = |rest: &str| line("hkdf-sha256", rest);
    let pbkdf2 = |rest: &str| line("pbkdf2-sha256", &format!(r#""salt":"00",{rest}"#));
    check_refusals(&[
        (hkdf(r#""len":8161"#), "at most 8160 bytes"),
        (hkdf(r#""len":99999999999999"#), "at most 8160 bytes"),
        (hkdf(r#""len":-1"#), "whole number"),
        (hkdf(r#""salt":"00""#), "`len` is missing"),
        (hkdf(r#""len":1,"iterations":1"#), "`iterations` does not apply"),
        (hkdf(r#""len":1,"msg":"00""#), "`msg` does not apply"),
        (hkdf(r#""len":1,"op":"decrypt""#), "`op` must be"),
        (hkdf(r#""len":1,"op":"extract""#), "`len` must be 32"),
        (hkdf(r#""op":"extract","info":"00""#), "`info` does not apply"),
        (hkdf(r#""len":1,"op":"expand","salt":"00""#), "`salt` does not apply"),
        (hkdf(r#""len":1,"info":"label""#), "`info`: "),
        (r#"{"algorithm":"hkdf-sha1","len":1}"#.to_owned(), "`key` is missing"),
        (pbkdf2(r#""len":1"#), "`iterations` is missing"),
        (pbkdf2(r#""len":1,"iterations":0"#), "from 1 to 4294967295"),
        (pbkdf2(r#""len":1,"iterations":4294967297"#), "from 1 to 4294967295"),
        (pbkdf2(r#""len":0,"iterations":4294967295"#), "at least 1 byte"),
        (pbkdf2(r#""len":1048577,"iterations":4294967295"#), "at most 1048576"),
        (pbkdf2(r#""len":1,"iterations":1,"info":"00""#), "`info` does not apply"),
        (line("pbkdf2-sha1", r#""len":1,"iterations":1"#), "`salt` is missing"),
        (line("hmac-sha1", r#""salt":"00""#), "`salt` does not apply"),
    ]);
}

#[cfg(target_os = "linux")]
#[test]
fn many_long_keys_need_little_memory() {
    let job = r#"{"algorithm":"pbkdf2-sha1","key":"","salt":"","iterations":1,"len":1000000}"#;
    let script = format!(r#"ulimit -d 40000; yes '{job}' | head -n 50 | "$0" batch | wc -c"#);
    assert_eq!(Sandbox::new().shell(&script).run().ok().trim(), "100000550");
}

#[test]
fn the_tag_of_cbc_with_hmac_covers_its_suffix() {
    let job = json!({
        "algorithm": "aes-128-cbc-hmac-sha256", "key": KEY, "mac_key": KEY, "nonce": KEY,
        "aad": "aa", "suffix": "bbcc",
    });
    let with = |fields: Value| {
        let mut job = job.clone();
        job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        job
    };
    let sealed = run(&[with(json!({"msg": KEY}))]).remove(0);
    let (ct, tag) = (sealed["ct"].as_str().unwrap(), &sealed["tag"]);
    let results = run(&[
        json!({"algorithm": "hmac-sha256", "key": KEY, "msg": format!("aa{KEY}{ct}bbcc")}),
        with(json!({"op": "decrypt", "ct": ct, "tag": tag})),
        with(json!({"op": "decrypt", "ct": ct, "tag": tag, "suffix": ""})),
        json!({"algorithm": "sha1", "suffix": "00"}),
    ]);
    assert_eq!((&results[0]["tag"], &results[1]["msg"]), (tag, &json!(KEY)));
    assert_eq!(results[2]["error"], "line 3: authentication failed");
    assert!(results[3]["error"].as_str().unwrap().contains("`suffix` does not apply"));
}

#[test]
fn quic_masks_among_other_jobs_are_those_of_rfc_9001() {
    let mask = |name: &str, key: &str, sample: &str| json!({"algorithm": name, "op": "quic-mask", "key": key, "sample": sample});
    let (key, sample) = ("9f50449e04a0e810283a1e9933adedd2", "d1b1c98dd7689fb8ec11d242b123dc9b");
    let long_key = "25a282b9e82f06f21f488917a4fc8f1b73573685608597d0efcb076b0ab7a7a4";
    let results = run(&[
        mask("aes-128-ecb", key, sample),
        json!({"algorithm": "aes-128-ecb", "key": key, "msg": sample}),
        mask("chacha20", long_key, "5e5cd55c41f69080575d7999c25a5bfb"),
    ]);
    assert_eq!(results[0], json!({"mask": "437b9aec36"}));
    assert!(results[1]["ct"].as_str().unwrap().starts_with("437b9aec36"));
    assert_eq!(results[2], json!({"mask": "aefefe7d03"}));
}

#[test]
fn a_short_tag_is_the_start_of_the_full_one_and_must_be_asked_for() {
    for name in ["hmac-sha1", "aes-128-ctr-hmac-sha1", "aes-128-cbc-hmac-sha256"] {
        let algorithm = Algorithm::by_name(name).unwrap();
        let (mut job, full) = sample(algorithm, 1);
        let tag = &full["tag"].as_str().unwrap()[..8];
        job["tag_len"] = json!(4);
        let unasked = job.clone();
        job["short_tag"] = json!(true);
        let mut check = job.clone();
        (check["op"], check["ct"], check["tag"]) =
            (json!("decrypt"), full["ct"].clone(), json!(tag));
        if algorithm.encrypts() {
            check["msg"].take();
        }
        let mut forged = check.clone();
        forged["tag"] = json!("00000000");

        let results = run(&[unasked, job, check, forged]);
        assert!(results[0]["error"].as_str().unwrap().contains("`tag_len`"), "{name}");
        assert_eq!((&results[1]["tag"], &results[2]["error"]), (&json!(tag), &Value::Null));
        assert_eq!(results[3]["error"], "line 4: authentication failed");
    }
}

#[test]
fn a_bad_mask_short_tag_or_mac_key_fails_alone() {
    let line = |name: &str, rest: &str| format!(r#"{{"algorithm":"{name}","key":"{KEY}",{rest}}}"#);
    check_refusals(&[
        (line("aes-128-ecb", r#""op":"quic-mask","sample":"00""#), "sample of 16 bytes"),
        (line("aes-128-ecb", r#""op":"quic-mask","msg":"00""#), "`msg` does not apply"),
        (line("chacha20", r#""op":"quic-mask","nonce":"00""#), "`nonce` does not apply"),
        (line("aes-128-ctr", r#""op":"quic-mask""#), "aes-N-ecb or chacha20"),
        (line("aes-128-ecb", r#""sample":"00""#), "`sample` does not apply"),
        (line("hkdf-sha256", r#""len":1,"sample":"00""#), "`sample` does not apply"),
        (line("hmac-sha1", r#""short_tag":true,"tag_len":3"#), "from 4 bytes"),
        (line("hmac-sha1", r#""short_tag":false,"tag_len":4"#), "`tag_len`"),
        (line("hmac-sha1", r#""short_tag":4"#), "true or false"),
        (line("aes-128-cmac", r#""short_tag":true"#), "`short_tag` does not apply"),
        (line("aes-128-ctr-hmac-sha1", r#""mac_key":"""#), "`mac_key` is empty"),
    ]);
    let stored = line("aes-128-cbc-hmac-sha1", &format!(r#""mac_key":"","nonce":"{KEY}""#));
    assert!(run(&[stored])[0]["tag"].is_string());
}
