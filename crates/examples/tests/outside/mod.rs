//! Runs another project's implementation of a protocol.

use std::io::{ErrorKind, Write};
use std::process::Command;

/// The exit status by which a script says that its packages are missing.
const NOT_INSTALLED: i32 = 77;

/// The lines that the command prints, split at tabs.
///
/// If it is not installed, that is a loud skip, and a failure if `CI` is set.
pub fn rows(command: &mut Command) -> Option<Vec<Vec<String>>> {
    let missing = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            format!("{} is missing", command.get_program().display())
        }
        Err(error) => panic!("{command:?}: {error}"),
        Ok(output) => {
            let errors = String::from_utf8_lossy(&output.stderr);
            if output.status.code() != Some(NOT_INSTALLED) {
                assert!(output.status.success(), "{errors}");
                let split = |line: &str| line.split('\t').map(String::from).collect();
                return Some(
                    String::from_utf8(output.stdout).unwrap().lines().map(split).collect(),
                );
            }
            errors.trim().into()
        }
    };
    assert!(std::env::var_os("CI").is_none_or(|it| it.is_empty()), "{missing}, and CI needs it");
    // Unlike `eprintln!`, this gets past the test harness.
    std::io::stderr().write_all(format!("SKIPPED: {missing}\n").as_bytes()).unwrap();
    None
}
