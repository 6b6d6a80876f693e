# Executes the back ends that this CPU may lack. docs/backends.md says what each target needs.

.PHONY: test-avx512 trace-avx512 test-arm trace-arm

ARM := aarch64-unknown-linux-gnu
ARM_BUILT := target/arm/$(ARM)/release
QEMU_ARM := qemu-aarch64 -L /usr/aarch64-linux-gnu
ARM_CARGO := CARGO_TARGET_DIR=target/arm CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='$(QEMU_ARM)' cargo
AVX512_RUNNER ?= $(abspath tools/run-avx512)
SAMPLE := env -u CI COMBCRYPT_BEST_ONLY=1
ON_ARM := $(SAMPLE) COMBCRYPT_EXPECT=armv8,neon
# The emulator's SHA-1 instructions are wrong.
ON_AVX512 := $(SAMPLE) COMBCRYPT_EXPECT=vaes512,avx512,avx512-ifma COMBCRYPT_DISABLE=sha \
    COMBCRYPT_BROKEN_SHA1=1 GUEST_TIMEOUT=2400
MACHINE_CHECKS := bounds,wiping,footprint
# Bochs is slow, so one user of each driver stands in for the rest. Leave this empty for all.
AVX512_CHECKED ?= aes-128-cbc aes-192-ctr aes-256-gcm aes-128-ccm hmac-sha512 rabbit chacha20-poly1305

# `--workspace` reuses the build of `make test`. On real hardware, `make assure` does the checks.
test-avx512:
	set -e; if grep -qw avx512vl /proc/cpuinfo && grep -qw vaes /proc/cpuinfo; then \
	    COMBCRYPT_EXPECT=vaes512,avx512 cargo test --release --locked --workspace --test generic; \
	else \
	    $(ON_AVX512) CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$(AVX512_RUNNER) \
	        cargo test --release --locked --workspace --test generic; \
	    cargo build --release --locked --package combcrypt-assure; \
	    $(ON_AVX512) $(AVX512_RUNNER) target/release/combcrypt-assure $(MACHINE_CHECKS) $(AVX512_CHECKED); \
	fi

# Bochs takes a minute to step through one algorithm, so CI leaves this out.
trace-avx512:
	cargo build --release --locked --package combcrypt-assure
	$(ON_AVX512) $(AVX512_RUNNER) target/release/combcrypt-assure trace $(AVX512_CHECKED)

test-arm:
	mkdir -p target/arm
	rustc --edition 2024 --test --target $(ARM) -Clinker=aarch64-linux-gnu-gcc crates/combcrypt/src/arch/dit.rs -o target/arm/dit
	$(QEMU_ARM) target/arm/dit --nocapture 2>&1 | grep -Fx 'test the_mode_is_on_within_a_call_and_as_the_caller_had_it_afterwards ... ok'
	$(ON_ARM) $(ARM_CARGO) test --release --locked --target $(ARM) -p combcrypt-conformance --test generic
	$(ARM_CARGO) build --release --locked --target $(ARM) -p combcrypt-assure
	NM=aarch64-linux-gnu-nm tools/check-inlining $(ARM_BUILT)/combcrypt-assure
	$(ON_ARM) $(QEMU_ARM) $(ARM_BUILT)/combcrypt-assure $(MACHINE_CHECKS)
	$(QEMU_ARM) $(ARM_BUILT)/combcrypt-assure wiping --plant key-on-stack aes-128-ccm 2>&1 | grep -m1 'on the stack'
	$(QEMU_ARM) $(ARM_BUILT)/combcrypt-assure wiping --plant key-in-register aes-128-ccm 2>&1 | grep -m1 'in vector registers'
	$(ON_ARM) $(MAKE) trace-arm

# qemu hides the accesses of SVE from a plugin, and the C library would copy with it.
trace-arm:
	$(ARM_CARGO) build --release --locked --target $(ARM) -p combcrypt-assure
	rustc --edition 2024 -O --crate-type cdylib -Clinker=cc crates/assure/qemu/plugin.rs -o target/arm/plugin.so
	ARM_CHECKER='$(QEMU_ARM) -cpu max,sve=off,sme=off -plugin target/arm/plugin.so $(ARM_BUILT)/combcrypt-assure' \
	    crates/assure/run trace-arm
