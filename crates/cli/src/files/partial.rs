//! Hidden names of unfinished outputs, which a signal must not leave behind.
//!
//! Each name is made, and later renamed or removed, under one lock. On Unix a thread waits for
//! the signals that end a process. It takes that lock for good, removes the names that exist,
//! and lets the signal do what it would have done.

use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

struct Names {
    /// Dropping a path removes its file.
    slots: Vec<Option<TempPath>>,
    is_watched: bool,
}

static NAMES: Mutex<Names> = Mutex::new(Names { slots: Vec::new(), is_watched: false });

fn names() -> MutexGuard<'static, Names> {
    NAMES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden name, which is removed on drop.
pub struct Partial {
    slot: Option<usize>,
}

impl Partial {
    /// Picks a name in `dir`, and has `make` create a file there.
    pub fn new<T>(dir: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        let mut names = names();
        if !names.is_watched {
            watch_signals()?;
            names.is_watched = true;
        }
        let made =
            tempfile::Builder::new().prefix(".combcrypt-").suffix(".partial").make_in(dir, make);
        let (made, name) = made?.into_parts();
        let slot = names.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            names.slots.push(None);
            names.slots.len() - 1
        });
        names.slots[slot] = Some(name);
        Ok((made, Self { slot: Some(slot) }))
    }

    /// Without `replace`, this fails if `target` exists.
    pub fn rename(mut self, target: &Path, replace: bool) -> io::Result<()> {
        let mut names = names();
        let name = self.slot.take().and_then(|slot| names.slots[slot].take());
        let name = name.expect("only its owner empties a slot");
        if replace { name.persist(target) } else { name.persist_noclobber(target) }?;
        Ok(())
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if let Some(slot) = self.slot {
            names().slots[slot] = None;
        }
    }
}

#[cfg(unix)]
fn watch_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    // What `nohup` or a shell has told us to ignore stays ignored.
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&it| !is_ignored(it));
    let mut signals = signal_hook::iterator::Signals::new::<_, libc::c_int>([])?;
    let handle = signals.handle();
    std::thread::Builder::new().stack_size(128 << 10).spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let mut names = names();
            names.slots.clear();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    // Only now that the thread exists, or a signal would be caught and then go unanswered.
    fatal.into_iter().try_for_each(|signal| handle.add_signal(signal))
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only writes the
    // current one there.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn watch_signals() -> io::Result<()> {
    Ok(())
}
