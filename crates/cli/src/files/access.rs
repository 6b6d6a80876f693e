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
        pub const PRIVATE_DIR: Self = Self { mode: 0o700, group: 0 };

        /// What the file or directory at `path` allows, given its metadata.
        pub fn of(path: &Path, source: &Metadata) -> Self {
            let mode = if source.is_dir() { source.mode() | 0o700 } else { source.mode() & 0o666 };
            // With an ACL the group's bits are its mask, and its entries may shut anyone out.
            let is_private = mode & 0o077 == 0 || acl::is_at(path);
            Self { mode: mode & if is_private { 0o700 } else { 0o777 }, group: source.gid() }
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
        ///
        /// A file that has inherited an ACL stays as it is, since the group's bits would open it
        /// to everyone whom that names.
        pub fn complete(self, file: &File) {
            if self.mode != self.mode_in_any_group()
                && !acl::is_on(file)
                && fchown(file, None, Some(self.group)).is_ok()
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

    /// Whether a file has a POSIX access control list. If the system cannot tell, it may.
    #[cfg(target_os = "linux")]
    mod acl {
        use rustix::io::{Errno, Result};

        use super::{File, Path};

        const NAME: &str = "system.posix_acl_access";

        pub fn is_at(path: &Path) -> bool {
            may_exist(rustix::fs::getxattr(path, NAME, &mut [0_u8; 0]))
        }

        pub fn is_on(file: &File) -> bool {
            may_exist(rustix::fs::fgetxattr(file, NAME, &mut [0_u8; 0]))
        }

        fn may_exist(len: Result<usize>) -> bool {
            !matches!(len, Err(Errno::NODATA | Errno::NOTSUP))
        }
    }

    #[cfg(not(target_os = "linux"))]
    mod acl {
        use super::{File, Path};

        pub fn is_at(_: &Path) -> bool {
            false
        }

        pub fn is_on(_: &File) -> bool {
            false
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
        pub const PRIVATE_DIR: Self = Self;

        pub fn of(_: &Path, _: &Metadata) -> Self {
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
