//! Marks memory as secret or public, for valgrind or, in its own build, MemorySanitizer.

pub use tool::*;

#[cfg(not(memory_sanitizer))]
mod tool {
    const RUNNING_ON_VALGRIND: usize = 0x1001;
    const COUNT_ERRORS: usize = 0x1201;
    const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
    const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
    const GET_VBITS: usize = 0x4d43_0008;

    /// A client request. Without valgrind it does nothing and gives 0.
    fn request(code: usize, [a, b, c]: [usize; 3]) -> usize {
        let mut answer = 0;
        // SAFETY: a real CPU changes only its flags. Valgrind writes to no memory but what
        // `is_hidden` sets aside.
        unsafe {
            std::arch::asm!(
                "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
                in("rax") &[code, a, b, c, 0, 0],
                inout("rdx") answer,
            );
        }
        answer
    }

    pub fn hide(bytes: &[u8]) {
        request(MAKE_MEM_UNDEFINED, [bytes.as_ptr().expose_provenance(), bytes.len(), 0]);
    }

    pub fn reveal(bytes: &[u8]) {
        request(MAKE_MEM_DEFINED, [bytes.as_ptr().expose_provenance(), bytes.len(), 0]);
    }

    /// Whether any of the bytes is secret.
    pub fn is_hidden(bytes: &[u8]) -> bool {
        let mut marks = vec![0_u8; bytes.len()];
        let [from, to] =
            [bytes.as_ptr().expose_provenance(), marks.as_mut_ptr().expose_provenance()];
        request(GET_VBITS, [from, to, bytes.len()]);
        marks.iter().any(|&mark| mark != 0)
    }

    /// How often the tool has objected so far.
    pub fn objections() -> Result<usize, String> {
        match request(RUNNING_ON_VALGRIND, [0; 3]) {
            0 => Err("this check needs valgrind, or the MemorySanitizer build".into()),
            _ => Ok(request(COUNT_ERRORS, [0; 3])),
        }
    }

    // Valgrind sees every write, so no old mark outlives the bytes that it was on.
    pub fn reveal_reused(_: *const u8, _: usize) {}
    pub fn reveal_dead_stack() {}
}

#[cfg(memory_sanitizer)]
mod tool {
    use std::ffi::c_char;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    // SAFETY: these touch only the sanitizer's own record of the memory, whatever the address.
    unsafe extern "C" {
        safe fn __msan_poison(start: *const u8, len: usize);
        safe fn __msan_unpoison(start: *const u8, len: usize);
        safe fn __msan_test_shadow(start: *const u8, len: usize) -> isize;
    }

    static OBJECTIONS: AtomicUsize = AtomicUsize::new(0);

    /// The sanitizer calls this at the end of each report.
    // SAFETY: it is the runtime's weak hook, with the runtime's signature.
    #[unsafe(no_mangle)]
    extern "C" fn __sanitizer_report_error_summary(_: *const c_char) {
        OBJECTIONS.fetch_add(1, Relaxed);
    }

    pub fn hide(bytes: &[u8]) {
        __msan_poison(bytes.as_ptr(), bytes.len());
    }

    pub fn reveal(bytes: &[u8]) {
        __msan_unpoison(bytes.as_ptr(), bytes.len());
    }

    /// Whether any of the bytes is secret.
    pub fn is_hidden(bytes: &[u8]) -> bool {
        __msan_test_shadow(bytes.as_ptr(), bytes.len()) >= 0
    }

    /// How often the tool has objected so far.
    pub fn objections() -> Result<usize, String> {
        Ok(OBJECTIONS.load(Relaxed))
    }

    /// The standard library is not instrumented, so its writes would leave old marks standing.
    pub fn reveal_reused(start: *const u8, len: usize) {
        __msan_unpoison(start, len);
    }

    /// The same for the stack below the caller.
    #[inline(never)]
    pub fn reveal_dead_stack() {
        const DEPTH: usize = 1 << 20;
        let here = 0_u8;
        reveal_reused((&raw const here).wrapping_sub(DEPTH), DEPTH);
    }
}
