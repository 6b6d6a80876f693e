//! Single-steps a call on a real x86-64 CPU.
//!
//! While the trap flag is set, the CPU raises SIGTRAP after every instruction. The handler decodes
//! the next one, and works out its addresses from the registers that the kernel saved.

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_void;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::{IN_A_VECTOR, Step};

/// Each step costs a signal.
pub const IS_FAST: bool = false;
pub const MOST_STEPS: usize = 6 << 20;

const TRAP_FLAG: u32 = 0x100;
/// The longest instruction, in bytes.
const LONGEST: usize = 15;

thread_local! {
    static RECORDING: Cell<*mut Vec<Step>> = const { Cell::new(std::ptr::null_mut()) };
}

pub fn prepare() {
    // The decoder builds its tables on first use, and a signal handler must not allocate.
    let _ = Decoder::new(64, &[0x90], DecoderOptions::NONE).decode();
    // SAFETY: zeros are a valid action, and the handler has the signature that its flag names.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_trap as *const () as usize, libc::SA_SIGINFO);
        assert_eq!(libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut()), 0);
    }
}

/// Appends the steps of `call`, as far as there is room.
#[inline(never)]
pub fn record(steps: &mut Vec<Step>, call: &mut dyn FnMut()) {
    RECORDING.set(steps);
    // SAFETY: only the trap flag changes, and `Trace::new` has had its handler installed.
    unsafe { asm!("pushfq", "or qword ptr [rsp], {}", "popfq", const TRAP_FLAG) };
    call();
    // SAFETY: likewise.
    unsafe { asm!("pushfq", "xor qword ptr [rsp], {}", "popfq", const TRAP_FLAG) };
    RECORDING.set(std::ptr::null_mut());
}

extern "C" fn on_trap(_: i32, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a context, and only `record` sets the flag, with its trace lent.
    let (registers, steps) = unsafe {
        (&(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs, &mut *RECORDING.get())
    };
    let at = registers[libc::REG_RIP as usize] as u64;
    // SAFETY: code is readable, and no function that runs here ends its mapping.
    let code = unsafe { std::slice::from_raw_parts(at as *const u8, LONGEST) };
    let instruction = Decoder::with_ip(64, code, at, DecoderOptions::NONE).decode();
    if steps.len() < steps.capacity() {
        let addresses = addresses(&instruction, registers).unwrap_or(IN_A_VECTOR);
        steps.push(Step { instruction: at, addresses });
    }
}

/// A checksum of the stack pointer and of each operand's address, unless a vector holds addresses.
fn addresses(instruction: &Instruction, registers: &[libc::greg_t]) -> Option<u64> {
    use libc::*;
    /// The kernel's places for the registers, in the order of their numbers.
    const PLACES: [i32; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    let value = |register: Register, _, _| match register.full_register() {
        full if full.is_gpr64() => Some(registers[PLACES[full.number()] as usize] as u64),
        // A segment's base is the same in both runs.
        full => full.is_segment_register().then_some(0),
    };
    assert!(!instruction.is_invalid());
    let mut sum = registers[REG_RSP as usize] as u64;
    // These two name an address without using it.
    if !matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) {
        for operand in 0..instruction.op_count() {
            if let OpKind::Memory
            | OpKind::MemorySegRSI
            | OpKind::MemorySegRDI
            | OpKind::MemoryESRDI = instruction.op_kind(operand)
            {
                sum = sum.rotate_left(21) ^ instruction.virtual_address(operand, 0, value)?;
            }
        }
    }
    Some(sum)
}
