# Executes the back ends that this CPU may lack. docs/backends.md says what each target needs.

.PHONY: test-avx512 test-arm

ARM := aarch64-unknown-linux-gnu
AVX512_RUNNER ?= $(abspath ../shared/tools/run-avx512)
SAMPLE := env -u CI COMBCRYPT_BEST_ONLY=1

# `--workspace` reuses the build of `make test`. The emulator's SHA-1 instructions are wrong.
test-avx512:
	if grep -qw avx512vl /proc/cpuinfo && grep -qw vaes /proc/cpuinfo; then \
	    COMBCRYPT_EXPECT=vaes512,avx512 cargo test --release --locked --workspace --test generic; \
	else \
	    $(SAMPLE) COMBCRYPT_EXPECT=vaes512,avx512 COMBCRYPT_DISABLE=sha \
	    COMBCRYPT_BROKEN_SHA1=1 GUEST_TIMEOUT=2400 \
	    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=$(AVX512_RUNNER) \
	    cargo test --release --locked --workspace --test generic; \
	fi

test-arm:
	$(SAMPLE) COMBCRYPT_EXPECT=armv8,neon CARGO_TARGET_DIR=target/arm \
	CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
	cargo test --release --locked --target $(ARM) -p combcrypt-conformance --test generic
	NM=aarch64-linux-gnu-nm tools/check-inlining \
	    $$(ls -t target/arm/$(ARM)/release/deps/generic-* | grep -v '\.d$$' | head -n 1)
