//! Planted faults, which prove that each check can fail.
//!
//! A fault strikes right after a call of the library, on the same buffers, so that to a
//! check it is part of that call. None of them is in the library.

use std::arch::asm;
use std::hint::black_box;
use std::ops::DerefMut;
use std::sync::OnceLock;

use combcrypt_conformance::Staged;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    EarlyExit,
    SecretBranch,
    TableLookup,
    ReadPastEnd,
    ReadBeforeStart,
    WritePastEnd,
    WrongAnswer,
    UncheckedInstruction,
    KeyOnStack,
    KeyInRegister,
    KeyInFreedMemory,
    DirtyUpperHalves,
    Allocation,
    DeepStack,
}

static PLANTED: OnceLock<Fault> = OnceLock::new();

pub fn plant(name: &str) -> Result<(), String> {
    let fault = match name {
        "early-exit" => Fault::EarlyExit,
        "secret-branch" => Fault::SecretBranch,
        "table-lookup" => Fault::TableLookup,
        "read-past-end" => Fault::ReadPastEnd,
        "read-before-start" => Fault::ReadBeforeStart,
        "write-past-end" => Fault::WritePastEnd,
        "wrong-answer" => Fault::WrongAnswer,
        "unchecked-instruction" => Fault::UncheckedInstruction,
        "key-on-stack" => Fault::KeyOnStack,
        "key-in-register" => Fault::KeyInRegister,
        "key-in-freed-memory" => Fault::KeyInFreedMemory,
        "dirty-upper-halves" => Fault::DirtyUpperHalves,
        "allocation" => Fault::Allocation,
        "deep-stack" => Fault::DeepStack,
        _ => return Err(format!("no fault {name}")),
    };
    PLANTED.get_or_init(|| fault);
    Ok(())
}

/// The faults that concern a batch's buffers. They need an algorithm with a nonce and a tag.
pub fn strike_after<B: DerefMut<Target = [u8]>>(batch: &mut [Staged<'_, B>]) {
    let (Some(fault), Some(last)) = (PLANTED.get(), batch.last_mut()) else { return };
    match fault {
        Fault::EarlyExit => {
            let pairs = last.tag.iter().zip(&last.trial.case.tag);
            black_box(pairs.take_while(|(a, b)| black_box(a) == b).count());
        }
        Fault::SecretBranch | Fault::TableLookup => strike_on(&last.tag),
        // SAFETY: none, on purpose. The process runs only to be stopped here.
        Fault::ReadPastEnd => _ = unsafe { last.nonce.as_ptr_range().end.read_volatile() },
        Fault::ReadBeforeStart => {
            let before = last.nonce.as_ptr().wrapping_sub(1);
            // SAFETY: none, as above.
            unsafe { before.read_volatile() };
        }
        // SAFETY: none, as above.
        Fault::WritePastEnd => unsafe { last.tag.as_mut_ptr_range().end.write_volatile(0) },
        Fault::WrongAnswer => last.tag[0] ^= 1,
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the register is declared. That the CPU may lack the instruction is the fault.
        Fault::UncheckedInstruction => unsafe { asm!("aesenc xmm0, xmm0", out("xmm0") _) },
        _ => {}
    }
}

/// The faults that let the first byte of a secret decide a branch or an address.
pub fn strike_on(secret: &[u8]) {
    match (PLANTED.get(), secret.first()) {
        (Some(Fault::SecretBranch), Some(&byte)) => (0..byte).for_each(|step| _ = black_box(step)),
        (Some(Fault::TableLookup), Some(&byte)) => {
            black_box(black_box(&[0_u8; 256])[usize::from(byte)]);
        }
        _ => {}
    }
}

/// The faults that concern what a call uses and leaves behind.
#[inline(never)]
pub fn strike_within(key: &[u8]) {
    let (Some(fault), Some(key)) = (PLANTED.get(), key.first_chunk::<4>()) else { return };
    // Not the key itself, since a check must also find what was derived from it.
    let derived = u32::from_le_bytes(*key).wrapping_mul(0x9e37_79b9);
    match fault {
        Fault::KeyOnStack => _ = black_box(&[derived]),
        #[cfg(target_arch = "aarch64")]
        // SAFETY: the register is declared.
        Fault::KeyInRegister => unsafe { asm!("fmov s20, {:w}", in(reg) derived, out("v20") _) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the register is declared.
        Fault::KeyInRegister => unsafe { asm!("movd xmm9, {:e}", in(reg) derived, out("xmm9") _) },
        Fault::KeyInFreedMemory => {
            let mut block = Box::new(0);
            // SAFETY: the pointer comes from a reference.
            unsafe { std::ptr::write_volatile(&mut *block, derived) }
        }
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the register is declared, and the script plants this only where AVX exists.
        Fault::DirtyUpperHalves => unsafe { asm!("vcmptrueps ymm9, ymm9, ymm9", out("xmm9") _) },
        Fault::Allocation => drop(black_box(Box::new(0_u8))),
        Fault::DeepStack => use_deep_stack(),
        _ => {}
    }
}

#[inline(never)]
fn use_deep_stack() {
    black_box(&mut [0_u8; 70 << 10]);
}
