//! Standard input and output that fail when they cannot work.
//!
//! Rust's own handles treat a descriptor that is closed, or open the wrong way, as an empty
//! input or as an output that takes everything. A command would then succeed with its results
//! lost, so each use of a stream starts here.

use std::fs::File;
use std::io::{self, Stdin, Stdout};

pub fn stdin() -> io::Result<Stdin> {
    #[cfg(unix)]
    unix::check(io::stdin(), rustix::fs::OFlags::WRONLY, "standard input is not open for reading")?;
    Ok(io::stdin())
}

pub fn stdout() -> io::Result<Stdout> {
    #[cfg(unix)]
    unix::check(
        io::stdout(),
        rustix::fs::OFlags::RDONLY,
        "standard output is not open for writing",
    )?;
    Ok(io::stdout())
}

/// A stream as a file, which has metadata and no buffer.
#[cfg(unix)]
pub fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod unix {
    use std::io;
    use std::os::fd::{AsFd, AsRawFd};
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use rustix::fs::{OFlags, fcntl_getfl};

    /// Whether descriptors 0 and 1 were closed when the process began.
    static WAS_CLOSED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

    /// Rust opens `/dev/null` in place of a closed stream before `main`, so the loader has to
    /// look first.
    // SAFETY: the section holds pointers to C functions, and this one needs no part of Rust's
    // runtime.
    #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
    #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
    #[used]
    static BEFORE_MAIN: extern "C" fn() = note_closed_streams;

    extern "C" fn note_closed_streams() {
        for (descriptor, was_closed) in (0..).zip(&WAS_CLOSED) {
            // SAFETY: `F_GETFD` takes any number, and touches no memory.
            was_closed.store(unsafe { libc::fcntl(descriptor, libc::F_GETFD) } < 0, Relaxed);
        }
    }

    pub fn check(stream: impl AsFd, wrong_way: OFlags, complaint: &'static str) -> io::Result<()> {
        let was_closed = WAS_CLOSED[stream.as_fd().as_raw_fd() as usize].load(Relaxed);
        if was_closed || fcntl_getfl(stream)? & OFlags::RWMODE == wrong_way {
            return Err(io::Error::other(complaint));
        }
        Ok(())
    }
}
