//! `enc` when the system refuses, limits or kills it.

use std::fs::File;
use std::io::Write;

use crate::crypt::{CBC, keyed};
use crate::sandbox::random_bytes;

#[test]
fn a_write_that_fails_halfway_keeps_the_old_file_and_spares_the_rest() {
    let sandbox = keyed();
    sandbox.write("large", random_bytes(0, 1 << 20));
    sandbox.write("small", "text");
    sandbox.write("out/large", "old");
    // A limit on file size fails writes as a full disk does, and needs no privilege.
    let limit = "trap '' XFSZ; ulimit -f 200";
    let script = format!(r#"{limit}; "$0" enc {CBC} --force --out-dir out large small"#);
    sandbox.shell(&script).run().fails(1, "cannot write out/large");
    assert_eq!(sandbox.list("out"), ["large", "small"]);
    assert_eq!(sandbox.read("out/large"), b"old");
}

#[test]
fn a_kill_in_the_middle_of_a_file_leaves_no_output() {
    let sandbox = keyed();
    sandbox.program("mkfifo", "endless").run().ok();
    sandbox.write("small", "text");
    let mut child = sandbox.combcrypt(&format!("enc {CBC} --out-dir out small endless")).spawn();
    // More than a pipe holds, so that most of it has been encrypted when this returns.
    let mut pipe = File::options().write(true).open(sandbox.path("endless")).unwrap();
    pipe.write_all(&vec![0; 4 << 20]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    let mut names = sandbox.list("out");
    names.retain(|name| !name.ends_with(".partial"));
    assert_eq!(names, ["small"]);
}

#[test]
fn pipes_that_one_writer_feeds_in_turn_do_not_block_each_other() {
    let sandbox = keyed();
    sandbox.write("data", random_bytes(0, 300_000));
    let script = format!(
        r#"mkfifo a b; (cat data >a; cat data >b) &
        "$0" enc {CBC} --out-dir out a b && "$0" dec {CBC} --out-dir back out/a out/b"#
    );
    sandbox.shell(&script).run().ok();
    assert!(["back/a", "back/b"].iter().all(|name| sandbox.read(name) == sandbox.read("data")));
}

#[test]
fn few_open_files_are_enough_for_many_inputs() {
    let sandbox = keyed();
    (0..80).for_each(|index| sandbox.write(format!("in/{index}"), vec![0; 70_000]));
    sandbox.shell(&format!(r#"ulimit -n 20; "$0" enc {CBC} --out-dir out in/*"#)).run().ok();
    assert_eq!(sandbox.list("out").len(), 80);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_far_larger_than_the_allowed_memory_goes_through() {
    let sandbox = keyed();
    sandbox.write_sparse("large", 120 << 20);
    sandbox.shell(&format!(r#"ulimit -d 20000; "$0" enc {CBC} --out-dir out large"#)).run().ok();
    assert_eq!(sandbox.path("out/large").metadata().unwrap().len(), (120 << 20) + 16);
}
