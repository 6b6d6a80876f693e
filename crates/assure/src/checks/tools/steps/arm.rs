//! Has qemu note the steps on AArch64, through the plugin in `qemu/plugin.rs`.

use super::log::{LEND, Log, Step};

/// The emulator notes millions of steps in a second.
pub const IS_FAST: bool = true;
pub const MOST_STEPS: usize = 64 << 20;

pub fn prepare() {
    // The C library would copy with those instructions, and qemu hides their accesses from plugins.
    assert!(!std::arch::is_aarch64_feature_detected!("sve"), "this check needs a CPU without SVE");
    let mut steps = Vec::with_capacity(1);
    record(&mut steps, &mut || ());
    assert!(!steps.is_empty(), "this check needs qemu and its plugin: run `make trace-arm`");
}

/// Appends the steps of `call`, as far as there is room.
#[inline(never)]
pub fn record(steps: &mut Vec<Step>, call: &mut dyn FnMut()) {
    let start = steps.as_mut_ptr().expose_provenance() as u64;
    let mut log = Log { steps: start, len: steps.len(), capacity: steps.capacity() };
    let lent = Lent::new(&mut log);
    call();
    drop(lent);
    // SAFETY: the plugin has written each step that it counted, and none beyond the capacity.
    unsafe { steps.set_len(log.len) };
}

/// The time for which the plugin has a log. A panic ends it too.
struct Lent<'l>(std::marker::PhantomData<&'l mut Log>);

impl<'l> Lent<'l> {
    fn new(log: &'l mut Log) -> Self {
        // SAFETY: a kernel refuses the call. The plugin writes to the log and its spare capacity,
        // which stay borrowed until the drop.
        unsafe { libc::syscall(LEND, std::ptr::from_mut(log)) };
        Self(std::marker::PhantomData)
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        // SAFETY: a kernel refuses the call, and the plugin only forgets the log.
        unsafe { libc::syscall(LEND, std::ptr::null_mut::<Log>()) };
    }
}
