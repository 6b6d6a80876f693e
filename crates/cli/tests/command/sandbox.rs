//! A scratch directory, and processes that run in it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, io, thread};

pub const COMBCRYPT: &str = env!("CARGO_BIN_EXE_combcrypt");

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The sorted names in a directory, hidden ones included.
    pub fn list(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap().map(Result::unwrap);
        let mut names: Vec<_> = entries.map(|e| e.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `program` with the words of `args`, and pipes for all three streams.
    pub fn program(&self, program: &str, args: &str) -> Process {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Process(command)
    }

    pub fn combcrypt(&self, args: &str) -> Process {
        self.program(COMBCRYPT, args)
    }

    /// A shell script in which `"$0"` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Process {
        self.program("sh", "-c").args([script, COMBCRYPT])
    }

    /// A file of zeros that takes no room on disk.
    #[cfg(target_os = "linux")]
    pub fn write_sparse(&self, name: &str, len: u64) {
        fs::File::create(self.path(name)).unwrap().set_len(len).unwrap();
    }
}

pub struct Process(Command);

impl Process {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(args);
        self
    }

    pub fn disabling(mut self, features: &str) -> Self {
        self.0.env("COMBCRYPT_DISABLE", features);
        self
    }

    pub fn stdout(mut self, stdout: impl Into<Stdio>) -> Self {
        self.0.stdout(stdout);
        self
    }

    pub fn spawn(mut self) -> Child {
        self.0.spawn().unwrap()
    }

    pub fn run(self) -> Ran {
        self.feed("")
    }

    pub fn feed(self, input: impl AsRef<[u8]>) -> Ran {
        let (mut child, input) = (self.spawn(), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        let output = thread::scope(|scope| {
            // The process may end without reading it all.
            scope.spawn(move || _ = stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Ran { status: output.status.code(), stdout: output.stdout, stderr }
    }
}

#[must_use]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    /// Requires success and silence on standard error, and returns standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        String::from_utf8(self.stdout).unwrap()
    }

    /// Requires a status and a message, and returns standard output.
    #[track_caller]
    pub fn fails(self, status: i32, message: &str) -> String {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        assert!(self.stderr.contains(message), "no {message:?} in {:?}", self.stderr);
        String::from_utf8(self.stdout).unwrap()
    }
}

/// Whether a program to compare with is there, by a word in its version. CI must have it.
pub fn is_installed(program: &str, version_argument: &str, word: &str) -> bool {
    let output = Command::new(program).arg(version_argument).output();
    let found = output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(word));
    if !found {
        assert!(env::var_os("CI").is_none_or(|ci| ci.is_empty()), "CI needs {word} {program}");
        // Unlike `eprintln!`, this is not captured by the test harness.
        _ = writeln!(io::stderr(), "SKIPPED a comparison: {word} {program} is missing");
    }
    found
}

/// The same bytes for the same seed.
pub fn random_bytes(seed: usize, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed as u64).fill(&mut bytes);
    bytes
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
