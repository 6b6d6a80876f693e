//! Looks at the stack and the registers the moment that a call returns.

use std::arch::asm;
use std::ops::Range;

/// How much of the stack is looked at.
const DEPTH: usize = 128 << 10;

/// The state that `xsave` and `xrstor` move: SSE, AVX and AVX-512.
const COMPONENTS: u32 = 0b1110_0110;
/// Where `xsave` puts the low halves of the first 16 vector registers.
const LOW_HALVES: Range<usize> = 160..416;
/// Where it puts their upper halves, which all AVX-512 state follows.
const UPPER_HALVES: Range<usize> = 576..832;

/// What a call left behind.
#[repr(C, align(64))]
pub struct Snapshot {
    registers: [u8; 4096],
    stack: [u8; DEPTH],
}

pub struct Remains(Box<Snapshot>);

impl Remains {
    pub fn new() -> Self {
        assert!(is_x86_feature_detected!("xsave"), "this check needs xsave");
        Self(Box::new(Snapshot { registers: [0; 4096], stack: [0; DEPTH] }))
    }

    /// Clears the stack and the vector registers, makes the call, and copies both.
    ///
    /// Panics if the call changes a register that it must preserve.
    #[inline(never)]
    pub fn record(&mut self, mut call: &mut dyn FnMut()) {
        extern "C" fn enter(call: &mut &mut dyn FnMut()) {
            call();
        }
        /// The address is kept here, out of the call's reach, as it differs between runs.
        static mut SNAPSHOT: *mut Snapshot = std::ptr::null_mut();
        const KNOWN: [u64; 4] = [0x1212_1212, 0x1313_1313, 0x1414_1414, 0x1515_1515];
        let mut kept = KNOWN;
        // All zeros ask `xrstor` for the initial state, but for the SSE control word.
        self.0.registers.fill(0);
        self.0.registers[24..26].copy_from_slice(&0x1f80_u16.to_le_bytes());
        // SAFETY: only the main thread gets here, and its stack has room below the pointer,
        // which an `asm!` block without `nostack` owns. The snapshot is aligned and large
        // enough for these components, rbx and rbp are restored, and the rest is declared.
        unsafe {
            SNAPSHOT = &raw mut *self.0;
            asm!(
                "push rbx; push rbp; mov rbx, rdi",
                "mov rsi, [rip + {snapshot}]; mov eax, {components}; xor edx, edx; xrstor [rsi]",
                "lea rdi, [rsp - {depth}]; mov ecx, {depth}; xor eax, eax; rep stosb",
                "mov rdi, rbx; xor esi, esi; xor ebx, ebx; xor ebp, ebp",
                "xor r8d, r8d; xor r9d, r9d; xor r10d, r10d; xor r11d, r11d",
                "call {enter}",
                "mov rdi, [rip + {snapshot}]; mov eax, {components}; xor edx, edx; xsave [rdi]",
                "add rdi, 4096; lea rsi, [rsp - {depth}]; mov ecx, {depth}; rep movsb",
                "or rbx, rbp; xor r12, rbx; pop rbp; pop rbx",
                snapshot = sym SNAPSHOT,
                enter = sym enter,
                components = const COMPONENTS,
                depth = const DEPTH,
                in("rdi") &mut call,
                inout("r12") kept[0],
                inout("r13") kept[1],
                inout("r14") kept[2],
                inout("r15") kept[3],
                clobber_abi("C"),
            );
        }
        assert_eq!(kept, KNOWN, "a call changed a register that it must preserve");
    }

    /// Describes any difference from what the same call left under other keys.
    pub fn compare(&self, other: &Self) -> Result<(), String> {
        let (this, other) = (&self.0, &other.0);
        if this.stack != other.stack {
            let places = Vec::from_iter((0..DEPTH).filter(|&at| this.stack[at] != other.stack[at]));
            let (count, deepest, highest) = (places.len(), places[0], places[places.len() - 1]);
            let depths = format!("{} to {}", DEPTH - highest, DEPTH - deepest);
            return Err(format!("{count} secret bytes on the stack, {depths} bytes down"));
        }
        let differ = |part: Range<usize>| this.registers[part.clone()] != other.registers[part];
        if differ(LOW_HALVES) || differ(UPPER_HALVES.start..4096) {
            return Err("secrets in vector registers".into());
        }
        if this.registers[UPPER_HALVES].iter().any(|&byte| byte != 0) {
            return Err("the upper halves of vector registers dirty".into());
        }
        Ok(())
    }
}
