//! A file that gets its name only once it is whole.
//!
//! On Linux it has no name at all until then, so even a killed process leaves nothing
//! behind. Elsewhere, and on file systems that cannot do that, it has a hidden one.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::{NamedTempFile, TempPath};

use crate::screen::shown;

/// Dropping it discards what was written.
pub struct Output<'a> {
    file: File,
    hidden_name: Option<TempPath>,
    dir: &'a Path,
    target: PathBuf,
    replace: bool,
}

impl<'a> Output<'a> {
    /// `target` must be in `dir`. Without `replace`, finishing fails if it exists by then.
    pub fn create(dir: &'a Path, target: PathBuf, replace: bool) -> anyhow::Result<Self> {
        match unnamed::create(dir) {
            Ok(file) => Ok(Self { file, hidden_name: None, dir, target, replace }),
            Err(_) => Self::create_hidden(dir, target, replace),
        }
    }

    fn create_hidden(dir: &'a Path, target: PathBuf, replace: bool) -> anyhow::Result<Self> {
        let file = hidden(dir, |path| File::create_new(path)).with_context(|| failure(&target))?;
        let (file, name) = file.into_parts();
        Ok(Self { file, hidden_name: Some(name), dir, target, replace })
    }

    pub fn write(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        self.file.write_all(bytes).with_context(|| failure(&self.target))
    }

    pub fn finish(mut self) -> anyhow::Result<()> {
        self.take_name().with_context(|| failure(&self.target))
    }

    fn take_name(&mut self) -> io::Result<()> {
        let name = match self.hidden_name.take() {
            // A network file system may report a full disk no sooner than this.
            Some(name) => self.file.sync_data().map(|()| name)?,
            // A link cannot replace a file, but a rename can.
            None if self.replace => {
                hidden(self.dir, |path| unnamed::link(&self.file, path))?.into_temp_path()
            }
            None => return unnamed::link(&self.file, &self.target),
        };
        let target = &self.target;
        Ok(if self.replace { name.persist(target) } else { name.persist_noclobber(target) }?)
    }
}

fn failure(target: &Path) -> String {
    format!("cannot write {}", shown(target))
}

fn hidden<T>(dir: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".combcrypt-").suffix(".partial").make_in(dir, make)
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(dir: &Path) -> io::Result<File> {
        Path::new(OPEN_FILES).metadata()?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(dir, flags, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let file = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, file, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> io::Result<File> {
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
                let create = if hidden { Output::create_hidden } else { Output::create };
                let mut output = create(dir.path(), target.clone(), replace).unwrap();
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
        }
    }
}
