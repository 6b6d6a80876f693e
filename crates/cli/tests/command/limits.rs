//! Input that is endless, or far larger than it looks, is refused with its cause under a cap on
//! memory.

use crate::sandbox::Sandbox;

const SPEED: &str = r#""$0" speed sha256 --seconds 0 --workload"#;

/// Parts of captures, and files of gzip that unpack to 2 GiB of packets and 30 MiB of commas.
fn prepared() -> Sandbox {
    let sandbox = Sandbox::new();
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
    sandbox.write("header", words(&[0xa1b2_c3d4, 0x0004_0002, 0, 0, 65535, 1]));
    sandbox.write("stored-4-gib", words(&[0, 0, u32::MAX, 60]));
    sandbox.write("sent-4-gib", words(&[0, 0, 0, u32::MAX]));
    sandbox.write("packets", words(&[0, 0, 0, 60]).repeat(1 << 16));
    sandbox.write("commas", ",".repeat(1 << 20));
    sandbox.shell("gzip -k header && gzip packets commas").run().ok();
    // Members of gzip may be joined.
    sandbox.write("packets.gz", sandbox.read("packets.gz").repeat(2048));
    sandbox.write("commas.gz", sandbox.read("commas.gz").repeat(30));
    sandbox
}

#[track_caller]
fn refused(sandbox: &Sandbox, mib: usize, script: &str, status: i32, message: &str) {
    let ran = sandbox.shell(&format!("ulimit -v {}; {script}", mib << 10)).run();
    assert_eq!(ran.fails(status, message), "", "{script}");
}

#[test]
fn a_workload_past_its_limits_is_refused() {
    let sandbox = prepared();
    for (mib, files, message) in [
        (400, "/dev/zero", "text may have 256 MiB"),
        (100, "/dev/zero", "out of memory"),
        (200, "commas.gz", "line 1: a row may have at most 1 MiB"),
        (400, "header.gz packets.gz", "at most 250 times its size"),
        (100, "header.gz packets.gz", "the capture does not fit in memory"),
        (100, "header stored-4-gib /dev/zero", "damaged after 0 packets"),
        (100, "header sent-4-gib", "the limit of 1 GiB"),
    ] {
        refused(&sandbox, mib, &format!("cat {files} | {SPEED} -"), 2, message);
    }
}

#[test]
fn a_line_without_an_end_is_refused() {
    let sandbox = Sandbox::new();
    for (mib, call, status, message) in [
        (400, "batch", 2, "line 1 has no end within 512 MiB"),
        (100, "batch", 2, "line 1 does not fit in memory"),
        (100, "sum --threads 1 -c", 1, "line 1 has no end within 512 MiB"),
        (100, "sum --threads 1 --files-from", 1, "line 1 has no end within 512 MiB"),
        (100, "sum --threads 1 -0 --files-from", 1, "within 12 KiB"),
    ] {
        refused(&sandbox, mib, &format!(r#""$0" {call} /dev/zero"#), status, message);
    }
}

#[test]
fn a_list_without_an_end_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("KEY", [0x80; 16]);
    for (name, call, message) in [
        ("y", "seal", "a list may have 10000000 names"),
        ("y", "enc aes-128-ecb", "a list may have 10000000 names"),
        (&"y".repeat(4000), "enc aes-128-ecb", "the list does not fit in memory"),
    ] {
        let script =
            format!(r#"yes {name} | "$0" {call} --key-file KEY --out-dir o --files-from -"#);
        refused(&sandbox, 100, &script, 2, message);
        assert!(!sandbox.path("o").exists());
    }
}

#[test]
fn a_key_file_or_a_sealed_file_without_an_end_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("KEY", [0x80; 16]);
    let open = r#""$0" open --key-file"#;
    refused(&sandbox, 100, &format!("{open} /dev/zero KEY"), 2, "has over 1024 bytes");
    refused(&sandbox, 100, &format!("{open} KEY /dev/zero"), 1, "not sealed");
    let script = format!(r#""$0" seal --key-file KEY KEY | cat - /dev/zero | {open} KEY"#);
    refused(&sandbox, 100, &script, 1, "changed, cut or extended");
}

#[test]
fn a_job_that_is_nested_a_million_deep_gets_its_answer() {
    let nested = "[".repeat(1 << 20) + &"]".repeat(1 << 20);
    let job = format!(r#"{{"algorithm":"sha256","msg":{nested}}}"#);
    let ran = Sandbox::new().shell(r#"ulimit -v 102400; "$0" batch"#).feed(job);
    assert!(ran.fails(1, "").contains("`msg` must be a string"));
}
