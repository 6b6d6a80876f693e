//! Buffers that lie against an unmapped page.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Mutex;

const PAGE: usize = 4096;

/// The end of a buffer that touches the unmapped page.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    Start,
    End,
}

type Page = &'static mut [u8; PAGE];

thread_local! {
    static FREE: RefCell<Vec<Page>> = const { RefCell::new(Vec::new()) };
}

/// A page between two that cannot be read or written.
fn fenced_page() -> Page {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
    // SAFETY: the mapping is new and never unmapped, and only its usable part is borrowed.
    unsafe {
        let flags = MAP_PRIVATE | MAP_ANONYMOUS;
        let mapping = libc::mmap(std::ptr::null_mut(), 3 * PAGE, PROT_NONE, flags, -1, 0);
        assert_ne!(mapping, MAP_FAILED);
        assert_eq!(libc::mprotect(mapping.add(PAGE), PAGE, PROT_READ | PROT_WRITE), 0);
        &mut *mapping.add(PAGE).cast()
    }
}

/// Bytes at one edge of a fenced page.
pub struct Fenced {
    page: Option<Page>,
    part: Range<usize>,
}

/// Copies at most a page of bytes to an edge. No bytes at all point into the fence.
pub fn place(bytes: &[u8], edge: Edge) -> Fenced {
    let page = FREE.with_borrow_mut(Vec::pop).unwrap_or_else(fenced_page);
    let part = match edge {
        Edge::Start => 0..bytes.len(),
        Edge::End => PAGE - bytes.len()..PAGE,
    };
    page[part.clone()].copy_from_slice(bytes);
    Fenced { page: Some(page), part }
}

impl Deref for Fenced {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.page.as_ref().expect("not dropped")[self.part.clone()]
    }
}

impl DerefMut for Fenced {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.page.as_mut().expect("not dropped")[self.part.clone()]
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        FREE.with_borrow_mut(|free| free.extend(self.page.take()));
    }
}

/// Sets the finding with which the process ends if it touches a fence.
pub fn blame(finding: String) {
    static FINDING: Mutex<String> = Mutex::new(String::new());
    extern "C" fn report(_: libc::c_int) {
        if let Ok(finding) = FINDING.try_lock() {
            // SAFETY: the pointer and length are a string's.
            unsafe { libc::write(2, finding.as_ptr().cast(), finding.len()) };
        }
        // SAFETY: a signal handler may call this.
        unsafe { libc::_exit(1) }
    }
    *FINDING.lock().expect("no panic") = format!("FINDING: {finding}\n");
    // SAFETY: the handler never blocks, allocates or returns.
    unsafe { libc::signal(libc::SIGSEGV, report as *const () as libc::sighandler_t) };
}
