//! Looks at the stack and the registers the moment that a call returns.

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
mod cpu;

/// How much of the stack is looked at.
const DEPTH: usize = 128 << 10;

/// What a call left behind.
#[repr(C, align(64))]
struct Snapshot {
    registers: [u8; 4096],
    stack: [u8; DEPTH],
}

/// The address is kept here, out of the call's reach, as it differs between runs.
static mut SNAPSHOT: *mut Snapshot = std::ptr::null_mut();

/// What the registers that a call must preserve hold during it.
const KNOWN: [u64; 4] = [0x1212_1212, 0x1313_1313, 0x1414_1414, 0x1515_1515];

extern "C" fn enter(call: &mut &mut dyn FnMut()) {
    call();
}

/// The places at which two runs left different bytes, unless their XOR is `excused`.
///
/// A value that depends on a key but is public excuses the XOR of each of its bytes in the two
/// runs, wherever they lie. The list must be short, so that few bytes of a secret match it by chance.
pub fn differences(first: &[u8], second: &[u8], excused: &[u8]) -> Vec<usize> {
    assert!(first.len() == second.len() && excused.len() <= 48);
    if first == second {
        return Vec::new();
    }
    let differs = |xor| xor != 0 && !excused.contains(&xor);
    (0..first.len()).filter(|&at| differs(first[at] ^ second[at])).collect()
}

pub struct Remains(Box<Snapshot>);

impl Remains {
    pub fn new() -> Self {
        Self(Box::new(Snapshot { registers: [0; 4096], stack: [0; DEPTH] }))
    }

    /// Clears the stack and the vector registers, makes the call, and copies both.
    ///
    /// Panics if the call changes a register that it must preserve.
    #[inline(never)]
    pub fn record(&mut self, call: &mut dyn FnMut()) {
        cpu::prepare(&mut self.0.registers);
        // SAFETY: only the main thread gets here, and the snapshot outlives the call.
        let kept = unsafe {
            SNAPSHOT = &raw mut *self.0;
            cpu::record(call)
        };
        assert_eq!(kept, KNOWN, "a call changed a register that it must preserve");
    }

    /// Describes any [`differences`] from what the same call left under other keys.
    pub fn compare(&self, other: &Self, excused: &[u8]) -> Result<(), String> {
        let (this, other) = (&self.0, &other.0);
        let places = differences(&this.stack, &other.stack, excused);
        if let (count, Some(deepest), Some(highest)) = (places.len(), places.first(), places.last())
        {
            let depths = format!("{} to {}", DEPTH - highest, DEPTH - deepest);
            return Err(format!("{count} secret bytes on the stack, {depths} bytes down"));
        }
        let places = differences(&this.registers, &other.registers, excused);
        if places.iter().any(|at| cpu::VECTORS.iter().any(|range| range.contains(at))) {
            return Err("secrets in vector registers".into());
        }
        if this.registers[cpu::UPPER_HALVES].iter().any(|&byte| byte != 0) {
            return Err("the upper halves of vector registers dirty".into());
        }
        Ok(())
    }
}
