//! What every command that writes files promises about them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::crypt::keyed;
use crate::sandbox::Sandbox;

/// Each command that encrypts, and the one that undoes it.
const PAIRS: [[&str; 2]; 2] = [["seal", "open"], ["enc aes-128-ecb", "dec aes-128-ecb"]];

pub fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.path(name).metadata().unwrap().mode() & 0o7777
}

pub fn chmod(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn an_output_is_no_more_open_than_its_input_the_file_replaced_or_the_umask() {
    for [encrypt, decrypt] in PAIRS {
        for (input, replaced, umask, expected) in [
            (0o600, None, "022", 0o600),
            (0o640, None, "022", 0o640),
            (0o4777, None, "022", 0o644),
            (0o664, None, "077", 0o600),
            (0o644, Some(0o600), "022", 0o600),
            (0o600, Some(0o666), "0", 0o600),
        ] {
            let sandbox = keyed();
            sandbox.write("0/a", "text");
            for (step, verb) in [encrypt, decrypt].into_iter().enumerate() {
                let (from, to) = (format!("{step}/a"), format!("{}/a", step + 1));
                chmod(&sandbox, &from, input);
                if let Some(mode) = replaced {
                    sandbox.write(&to, "old");
                    chmod(&sandbox, &to, mode);
                }
                let call = format!("{verb} --key-file KEY --force --out-dir {} {from}", step + 1);
                sandbox.shell(&format!(r#"umask {umask}; "$0" {call}"#)).run().ok();
                assert_eq!(mode(&sandbox, &to), expected, "{verb}, {input:o}, {replaced:?}");
            }
        }
    }
}

#[test]
fn force_replaces_only_regular_files() {
    for [encrypt, _] in PAIRS {
        let sandbox = keyed();
        ["link", "pipe", "out/elsewhere"].iter().for_each(|name| sandbox.write(name, "text"));
        symlink("elsewhere", sandbox.path("out/link")).unwrap();
        sandbox.program("mkfifo", "out/pipe").run().ok();
        let call = format!("{encrypt} --key-file KEY --force --out-dir out link pipe");
        let ran = sandbox.combcrypt(&call).run();
        assert_eq!(ran.stderr.matches("only regular files are replaced").count(), 2);
        ran.fails(1, "2 of 2 files failed");
        assert!(sandbox.path("out/link").is_symlink() && !sandbox.path("out/pipe").is_file());
        assert_eq!(sandbox.read("out/elsewhere"), b"text");
    }
}

#[test]
fn a_signal_while_files_are_replaced_leaves_no_hidden_file() {
    for [encrypt, decrypt] in PAIRS {
        let sandbox = keyed();
        let names = |dir: &'static str| (0..400).map(move |index| format!("{dir}/{index:03}"));
        names("in").chain(names("back")).for_each(|name| sandbox.write(name, "text"));
        let call = |verb: &str, to: &str| format!("{verb} --key-file KEY --force --out-dir {to}");
        sandbox.combcrypt(&call(encrypt, "out")).args(names("in")).run().ok();
        for signal in [Signal::INT, Signal::TERM, Signal::HUP].repeat(8) {
            let inode = || sandbox.path("back/020").metadata().unwrap().ino();
            let (old, start) = (inode(), Instant::now());
            let mut child = sandbox.combcrypt(&call(decrypt, "back")).args(names("out")).spawn();
            while inode() == old {
                assert!(start.elapsed().as_secs() < 60, "nothing was replaced");
                std::thread::sleep(Duration::from_micros(200));
            }
            kill_process(Pid::from_child(&child), signal).unwrap();
            child.wait().unwrap();
            assert_eq!(sandbox.list("back").len(), 400, "{decrypt}, {signal:?}");
        }
    }
}

#[test]
fn inherited_descriptors_leave_room_for_every_file() {
    let sandbox = keyed();
    (0..100).for_each(|index| sandbox.write(format!("in/{index}"), vec![0; 200_000]));
    let crowded = |call: &str| {
        let inherit = r#"ulimit -n 64; for i in {10..59}; do eval "exec $i<KEY"; done"#;
        let script = format!(r#"{inherit}; "$0" {call}"#);
        sandbox.program("bash", "-c").args([&*script, crate::sandbox::COMBCRYPT]).run().ok()
    };
    assert_eq!(crowded("sum -r in").lines().count(), 100);
    sandbox.write(format!("tree/{}file", "deep/".repeat(100)), "text");
    crowded("seal --key-file KEY --threads 16 --out-dir trees -r in tree");
    for [encrypt, decrypt] in PAIRS {
        crowded(&format!("{encrypt} --key-file KEY --force --out-dir out in/*"));
        crowded(&format!("{decrypt} --key-file KEY --force --out-dir in out/*"));
        assert_eq!(sandbox.list("out").len(), 100);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_control_list_never_widens_an_output() {
    /// Lets user 12345 in and keeps the group out, although the mode then shows group bits.
    fn set_acl(sandbox: &Sandbox, name: &str, kind: &str) {
        let mut acl = 2_u32.to_le_bytes().to_vec();
        // The owner, one user, the group, the mask and the others.
        for (tag, rights) in [(1_u16, 7_u16), (2, 5), (4, 0), (16, 5), (32, 0)] {
            let id = if tag == 2 { 12345 } else { u32::MAX };
            acl.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
        }
        let (attribute, flags) =
            (format!("system.posix_acl_{kind}"), rustix::fs::XattrFlags::empty());
        rustix::fs::setxattr(sandbox.path(name), attribute, &acl, flags)
            .expect("the temporary directory must be on a file system with ACLs");
    }

    for [encrypt, _] in PAIRS {
        for (name, kind) in [("in/a", "access"), ("out/a", "access"), ("out", "default")] {
            let sandbox = keyed();
            for file in ["in/a", "out/a"] {
                sandbox.write(file, "text");
                chmod(&sandbox, file, 0o640);
            }
            set_acl(&sandbox, name, kind);
            let call = format!("{encrypt} --key-file KEY --force --out-dir out in/a");
            sandbox.shell(&format!(r#"umask 022; "$0" {call}"#)).run().ok();
            assert_eq!(mode(&sandbox, "out/a"), 0o600, "{encrypt}, {name}");
        }
    }
    let sandbox = keyed();
    sandbox.write("in/a", "text");
    set_acl(&sandbox, "in", "access");
    sandbox.shell(r#"umask 022; "$0" seal --key-file KEY --out-dir out -r in"#).run().ok();
    assert_eq!(mode(&sandbox, "out"), 0o700);
}

#[test]
fn a_new_directory_is_no_more_open_than_those_of_the_inputs() {
    let [seal, enc] = PAIRS.map(|[encrypt, _]| encrypt);
    for (verb, dir, inputs, expected) in [
        (seal, "new/out", "private/a", 0o700),
        (enc, "new/out", "private/a", 0o700),
        (enc, "out/.", "public/b private/a", 0o700),
        (enc, "out/", "public/b", 0o755),
        (enc, "public", "private/a", 0o755),
    ] {
        let sandbox = keyed();
        ["private/a", "public/b"].iter().for_each(|name| sandbox.write(name, "text"));
        chmod(&sandbox, "private", 0o700);
        chmod(&sandbox, "public", 0o755);
        let call = format!("{verb} --key-file KEY --out-dir {dir} {inputs}");
        sandbox.shell(&format!(r#"umask 022; "$0" {call}"#)).run().ok();
        assert_eq!(mode(&sandbox, dir) & 0o777, expected, "{call}");
    }
}
