//! A file that gets its name only once it is whole.
//!
//! On Linux it has no name at all until then, so even a killed process leaves nothing
//! behind. Elsewhere, and on file systems that cannot do that, it has a hidden one.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::access::{Access, Identity, identity};
use super::partial::Partial;
use crate::screen::shown;

/// Another file has an output's name, which this holds as it is shown.
#[derive(Debug)]
pub enum Taken {
    Before(String),
    Meanwhile(String),
}

impl fmt::Display for Taken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Before(name) => write!(f, "{name} exists; --force replaces it"),
            Self::Meanwhile(name) => {
                write!(f, "{name} appeared while this output was being written, and was kept")
            }
        }
    }
}

impl std::error::Error for Taken {}

/// Dropping it discards what was written.
pub struct Output {
    file: File,
    hidden_name: Option<Partial>,
    target: PathBuf,
    replace: bool,
}

impl Output {
    /// Starts an output that allows no more than `access`, nor than a file that it replaces.
    ///
    /// It replaces only a regular file, only with `force`, and none for which `is_read` holds.
    pub fn create(
        target: PathBuf,
        access: Access,
        force: bool,
        is_read: impl FnOnce(&Identity) -> bool,
    ) -> anyhow::Result<Self> {
        let Ok(old) = target.symlink_metadata() else { return Self::create_new(target, access) };
        let name = shown(&target);
        ensure!(!identity(&target, &old).is_some_and(|old| is_read(&old)), would_harm(&target));
        ensure!(!old.is_dir(), "{name} is a directory");
        ensure!(old.is_file(), "{name} is a link, pipe or device; only regular files are replaced");
        ensure!(force, Taken::Before(name));
        let access = access.and(Access::of(&target, &old));
        Self::start(target, access, true)
    }

    /// Starts an output that fails to finish if `target` exists by then.
    pub fn create_new(target: PathBuf, access: Access) -> anyhow::Result<Self> {
        Self::start(target, access, false)
    }

    fn start(target: PathBuf, access: Access, replace: bool) -> anyhow::Result<Self> {
        match unnamed::create(dir_of(&target), access) {
            Ok(file) => Ok(Self { file, hidden_name: None, target, replace }),
            Err(_) => Self::start_hidden(target, access, replace),
        }
    }

    fn start_hidden(target: PathBuf, access: Access, replace: bool) -> anyhow::Result<Self> {
        let made = Partial::new(dir_of(&target), |path| access.create_file(path));
        let (file, name) = made.with_context(|| failure(&target))?;
        Ok(Self { file, hidden_name: Some(name), target, replace })
    }

    pub fn write(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        self.file.write_all(bytes).with_context(|| failure(&self.target))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        match self.take_name() {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !self.replace => {
                Err(Taken::Meanwhile(shown(&self.target)).into())
            }
            named => named.with_context(|| failure(&self.target)),
        }
    }

    /// Finishes, and waits until the file is safe from a power cut.
    pub fn finish_durably(mut self) -> anyhow::Result<()> {
        let named = self.file.sync_all().and_then(|()| self.take_name());
        named.with_context(|| failure(&self.target))?;
        // Not every system can open or sync a directory.
        _ = File::open(dir_of(&self.target)).and_then(|dir| dir.sync_all());
        Ok(())
    }

    fn take_name(&mut self) -> io::Result<()> {
        let name = match self.hidden_name.take() {
            Some(name) => report_late_errors(&self.file).map(|()| name)?,
            // A link cannot replace a file, but a rename can.
            None if self.replace => {
                Partial::new(dir_of(&self.target), |path| unnamed::link(&self.file, path))?.1
            }
            None => return unnamed::link(&self.file, &self.target),
        };
        name.rename(&self.target, self.replace)
    }
}

/// A network file system may report a full disk no sooner than this.
fn report_late_errors(file: &File) -> io::Result<()> {
    // On macOS the standard library would also flush the drive, for each small file.
    #[cfg(unix)]
    return Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    file.sync_data()
}

/// Creates the directory for all outputs, unless it exists. Missing ones above it are ordinary.
pub fn create_out_dir(dir: &Path, access: Access) -> anyhow::Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    // This drops a final `.`, under which no directory can be made.
    let plain = PathBuf::from_iter(dir.components());
    let parents = plain.parent().map_or(Ok(()), fs::create_dir_all);
    let created = match parents.and_then(|()| access.create_dir(&plain)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ if dir.is_dir() => Ok(()),
        _ => Err(io::Error::other("a file or a link has this name")),
    };
    created.with_context(|| format!("cannot create {}", shown(dir)))
}

pub fn would_harm(target: &Path) -> String {
    let name = shown(target);
    format!("the output would replace {name}, which this call reads; choose another --out-dir")
}

fn failure(target: &Path) -> String {
    format!("cannot write {}", shown(target))
}

/// The directory that holds a file.
pub fn dir_of(file: &Path) -> &Path {
    file.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
    use rustix::io::Errno;

    use super::{Access, File, Path, io};

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(dir: &Path, access: Access) -> io::Result<File> {
        static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new(OPEN_FILES).exists());
        if !*CAN_LINK {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(dir, flags, Mode::from(access.mode_in_any_group()))?.into();
        access.complete(&file);
        Ok(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        // Linking the descriptor itself is faster, but older kernels keep that for root.
        static NEEDS_PATH: AtomicBool = AtomicBool::new(false);
        if !NEEDS_PATH.load(Relaxed) {
            match linkat(file, "", CWD, name, AtFlags::EMPTY_PATH) {
                Err(Errno::NOENT | Errno::PERM | Errno::INVAL) => NEEDS_PATH.store(true, Relaxed),
                linked => return Ok(linked?),
            }
        }
        let file = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(linkat(CWD, file, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{Access, File, Path, io};

    pub fn create(_: &Path, _: Access) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn both_kinds_of_output_appear_only_when_finished_and_replace_only_when_asked() {
        for hidden in [false, true] {
            let dir = tempfile::tempdir().unwrap();
            let target = dir.path().join("file");
            let start = |text: &str, replace| {
                let start = if hidden { Output::start_hidden } else { Output::start };
                let mut output = start(target.clone(), Access::PRIVATE, replace).unwrap();
                output.write(text.as_bytes()).unwrap();
                output
            };
            let (first, late) = (start("first", false), start("late", false));
            drop(start("dropped", true));
            assert!(!target.exists());

            first.finish().unwrap();
            assert!(late.finish().is_err());
            assert_eq!(fs::read(&target).unwrap(), b"first");
            start("second", true).finish().unwrap();
            assert_eq!(fs::read(&target).unwrap(), b"second");
            assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
            #[cfg(unix)]
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&target.metadata().unwrap()) & 0o77, 0);
        }
    }
}
