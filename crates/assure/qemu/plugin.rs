//! A plugin for qemu-user that writes down the steps of the emulated program, for the `trace` check.
//!
//! The program lends a log through a system call that no kernel has, and takes it back through
//! the same call with a null pointer. In between, the log gains a step for the first and the last
//! instruction of each straight run of code that executes, and for each access to memory.
//! The program's side is `src/checks/tools/steps/arm.rs`, and it must have only one thread.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]

#[path = "../src/checks/tools/steps/log.rs"]
mod log;

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use log::{LEND, Log, Step};

/// qemu's records of a run of code and of an instruction, which last while the run is translated.
type Block = *mut c_void;
type Instruction = *mut c_void;

type OnSystemCall = extern "C" fn(u64, c_uint, i64, u64, u64, u64, u64, u64, u64, u64, u64);

const TOUCHES_NO_REGISTERS: c_int = 0;
const READS_AND_WRITES: c_int = 3;

// The last argument of the two calls on an instruction is handed to the callback unchanged.
unsafe extern "C" {
    fn qemu_plugin_register_vcpu_tb_trans_cb(plugin: u64, callback: extern "C" fn(u64, Block));
    fn qemu_plugin_register_vcpu_syscall_cb(plugin: u64, callback: OnSystemCall);
    fn qemu_plugin_register_vcpu_insn_exec_cb(
        instruction: Instruction,
        callback: extern "C" fn(c_uint, u64),
        flags: c_int,
        at: u64,
    );
    fn qemu_plugin_register_vcpu_mem_cb(
        instruction: Instruction,
        callback: extern "C" fn(c_uint, u32, u64, u64),
        flags: c_int,
        accesses: c_int,
        at: u64,
    );
    fn qemu_plugin_tb_n_insns(block: Block) -> usize;
    fn qemu_plugin_tb_get_insn(block: Block, index: usize) -> Instruction;
    fn qemu_plugin_insn_vaddr(instruction: Instruction) -> u64;
    fn qemu_plugin_insn_haddr(instruction: Instruction) -> u64;
}

/// The version of the interface above, which is qemu 7.2's.
// SAFETY: qemu looks for an `int` of this name, and nothing else defines one.
#[unsafe(export_name = "qemu_plugin_version")]
static VERSION: c_int = 1;

/// What turns an address of the program into one of this process, which holds all its memory.
static OFFSET: AtomicU64 = AtomicU64::new(0);
static LENT: AtomicPtr<Log> = AtomicPtr::new(std::ptr::null_mut());

// SAFETY: qemu looks for a function of this name and signature, and nothing else defines one.
#[unsafe(no_mangle)]
extern "C" fn qemu_plugin_install(
    plugin: u64,
    _: *const c_void,
    _: c_int,
    _: *const c_void,
) -> c_int {
    // SAFETY: qemu has just given this plugin its number, and the callbacks have the right types.
    unsafe {
        qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
        qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    }
    0
}

extern "C" fn on_translation(_: u64, block: Block) {
    // SAFETY: qemu is translating the block, and each index is below its count.
    unsafe {
        let count = qemu_plugin_tb_n_insns(block);
        for index in 0..count {
            let it = qemu_plugin_tb_get_insn(block, index);
            let (at, flags) = (qemu_plugin_insn_vaddr(it), TOUCHES_NO_REGISTERS);
            OFFSET.store(qemu_plugin_insn_haddr(it).wrapping_sub(at), Relaxed);
            if index == 0 || index == count - 1 {
                qemu_plugin_register_vcpu_insn_exec_cb(it, on_instruction, flags, at);
            }
            qemu_plugin_register_vcpu_mem_cb(it, on_access, flags, READS_AND_WRITES, at);
        }
    }
}

fn in_this_process<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address.wrapping_add(OFFSET.load(Relaxed)) as usize)
}

#[rustfmt::skip]
extern "C" fn on_system_call(
    _: u64, _: c_uint, number: i64, log: u64, _: u64, _: u64, _: u64, _: u64, _: u64, _: u64, _: u64,
) {
    if number == LEND {
        LENT.store(if log == 0 { std::ptr::null_mut() } else { in_this_process(log) }, Relaxed);
    }
}

extern "C" fn on_instruction(_: c_uint, instruction: u64) {
    note(Step { instruction, addresses: 0 });
}

extern "C" fn on_access(_: c_uint, _: u32, address: u64, instruction: u64) {
    note(Step { instruction, addresses: address });
}

fn note(step: Step) {
    // SAFETY: the program keeps a lent log alive and leaves it alone, and waits while this runs.
    if let Some(log) = unsafe { LENT.load(Relaxed).as_mut() }
        && log.len < log.capacity
    {
        // SAFETY: the log's steps have room for its capacity.
        unsafe { in_this_process::<Step>(log.steps).add(log.len).write(step) };
        log.len += 1;
    }
}
