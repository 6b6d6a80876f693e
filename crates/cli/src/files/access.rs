//! Who may read an output: nobody who could not read what it was made from.
//!
//! Only Unix has modes. Elsewhere a new file gets what its directory passes on.

pub use platform::{Access, Identity, identity};

#[cfg(unix)]
mod platform {
    use std::fs::{self, File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
    use std::path::Path;
    use std::sync::LazyLock;

    /// The same for all paths that lead to one file.
    pub type Identity = (u64, u64);

    pub fn identity(_: &Path, file: &Metadata) -> Option<Identity> {
        Some((file.dev(), file.ino()))
    }

    /// Reading the umask means setting it. A file that another thread creates in that instant
    /// is private, which errs on the safe side.
    static UMASK: LazyLock<u32> = LazyLock::new(|| {
        let umask = rustix::process::umask(rustix::fs::Mode::from(0o077));
        rustix::process::umask(umask);
        umask.bits() as _
    });

    /// The most that an output may allow. The umask narrows it further.
    #[derive(Clone, Copy)]
    pub struct Access {
        mode: u32,
        /// The group that the mode speaks of.
        group: u32,
    }

    impl Access {
        pub const PRIVATE: Self = Self { mode: 0o600, group: 0 };

        pub fn of(source: &Metadata) -> Self {
            let mode = if source.is_dir() { source.mode() | 0o700 } else { source.mode() & 0o666 };
            Self { mode: mode & 0o777, group: source.gid() }
        }

        /// What both allow.
        pub fn and(self, other: Self) -> Self {
            let mode = match self.group == other.group {
                true => self.mode & other.mode,
                false => self.mode_in_any_group() & other.mode_in_any_group(),
            };
            Self { mode, ..self }
        }

        /// The mode to create a file with, when its group is not known yet: the group and the
        /// others get only what both had.
        pub fn mode_in_any_group(self) -> u32 {
            let shared = self.mode & (self.mode >> 3) & 0o7;
            self.mode & 0o700 | shared << 3 | shared
        }

        /// Gives a new file the source's group and then the whole mode, if the system lets us.
        pub fn complete(self, file: &File) {
            if self.mode != self.mode_in_any_group() && fchown(file, None, Some(self.group)).is_ok()
            {
                _ = file.set_permissions(Permissions::from_mode(self.mode & !*UMASK));
            }
        }

        pub fn create_file(self, path: &Path) -> io::Result<File> {
            let mode = self.mode_in_any_group();
            let file = File::options().write(true).create_new(true).mode(mode).open(path)?;
            self.complete(&file);
            Ok(file)
        }

        pub fn create_dir(self, path: &Path) -> io::Result<()> {
            fs::DirBuilder::new().mode(self.mode_in_any_group()).create(path)?;
            if self.mode != self.mode_in_any_group() {
                self.complete(&File::open(path)?);
            }
            Ok(())
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::path::{Path, PathBuf};

    pub type Identity = PathBuf;

    pub fn identity(path: &Path, _: &Metadata) -> Option<Identity> {
        path.canonicalize().ok()
    }

    #[derive(Clone, Copy)]
    pub struct Access;

    impl Access {
        pub const PRIVATE: Self = Self;

        pub fn of(_: &Metadata) -> Self {
            Self
        }

        pub fn and(self, _: Self) -> Self {
            self
        }

        pub fn create_file(self, path: &Path) -> io::Result<File> {
            File::create_new(path)
        }

        pub fn create_dir(self, path: &Path) -> io::Result<()> {
            fs::create_dir(path)
        }
    }
}
