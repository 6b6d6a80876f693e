//! `cpu`, `completions`, and what all commands share.

use crate::sandbox::Sandbox;

#[test]
fn cpu_names_each_family_and_follows_the_disable_list() {
    let report = Sandbox::new().combcrypt("cpu").disabling(" ALL, ").run().ok();
    assert!(report.contains("disabled      all\n"), "{report}");
    for family in ["aes", "sha1", "sha256", "sha512", "stream", "sha3", "md5"] {
        let row = report.lines().find(|row| row.split(' ').next() == Some(family)).unwrap();
        let cells: Vec<_> = row.split_whitespace().collect();
        assert_eq!(cells[1], "portable");
        assert!(cells[2].parse::<usize>().unwrap() >= 1);
    }
}

#[test]
fn an_unknown_feature_name_gets_a_warning_and_the_known_ones_still_count() {
    let ran = Sandbox::new().combcrypt("cpu").disabling("aesni,sha,ifma").run();
    assert!(ran.fails(0, "ignoring \"aesni\"").contains("disabled      ifma sha\n"));
}

#[test]
fn completions_know_options_and_algorithms() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sandbox::new().combcrypt("completions").args([shell]).run().ok();
        assert!(script.contains("iv-sequence"), "{shell}");
        assert!(script.contains("aes-256-ctr") || !matches!(shell, "bash" | "zsh"), "{shell}");
    }
}

#[test]
fn a_wrong_call_has_status_2() {
    let sandbox = Sandbox::new();
    sandbox.combcrypt("").run().fails(2, "Usage");
    sandbox.combcrypt("encrypt").run().fails(2, "'seal'");
    sandbox.combcrypt("batch missing.jsonl").run().fails(2, "missing.jsonl");
}

const PRINTING_CALLS: [&str; 5] =
    ["cpu", "completions bash", "batch", "sum", "speed aes-128-ctr --seconds 0"];

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    for call in PRINTING_CALLS {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = Sandbox::new().combcrypt(call).stdout(closed).feed("{}\n");
        assert_eq!((ran.status, &*ran.stderr), (Some(141), ""), "{call}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_standard_output_is_reported() {
    for call in PRINTING_CALLS {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let ran = Sandbox::new().combcrypt(call).stdout(full).feed("{}\n");
        let status = if call.starts_with("sum") { 1 } else { 2 };
        ran.fails(status, "No space left");
    }
}

#[cfg(unix)]
#[test]
fn a_stream_that_is_closed_or_open_the_wrong_way_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("file", [0; 16]);
    let (seal, open) = ("seal --key-file file", "open --key-file file");
    for call in PRINTING_CALLS.into_iter().chain(["--help", "sum --help", seal, open]) {
        for redirection in ["1<file", ">&-"] {
            let ran = sandbox.shell(&format!(r#""$0" {call} {redirection}"#)).feed("{}\n");
            ran.fails(if call.starts_with("sum") { 1 } else { 2 }, "not open for writing");
        }
    }
    let failing_inputs = ["sum", "sum -c", "sum --files-from -", seal, open].map(|call| (call, 1));
    for (call, status) in failing_inputs.into_iter().chain([("batch", 2)]) {
        for redirection in ["0>other", "<&-"] {
            let ran = sandbox.shell(&format!(r#""$0" {call} {redirection}"#)).run();
            assert_eq!(ran.fails(status, "not open for reading"), "");
        }
    }
}
