# The C library.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

CAPI := crates/capi
C_TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
C_BUILT := $(C_TARGET)/release/libcombcrypt_capi
C_STATIC := $(C_TARGET)/release/libcombcrypt.a
C_STAGE := $(C_TARGET)/c-stage
C_VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
C_SONAME := libcombcrypt.so.$(shell sed -n 's/^const ABI_VERSION.* = \(.*\);/\1/p' $(CAPI)/build.rs)
C_WARNINGS := -Wall -Wextra -Wpedantic -Werror
PRINT_HEADER := cargo run --quiet --locked --manifest-path $(CAPI)/header/Cargo.toml --target-dir "$(C_TARGET)"

.PHONY: c-library install test-c lint-c header bench-c bench-chained

# Built alone, so that no other package switches the library's `research` feature on.
c-library:
	cargo build --release --package combcrypt-capi
	$(CAPI)/hide-symbols "$(C_BUILT).a" "$(C_STATIC)"

# Under sudo, where cargo is often missing, this installs what `make c-library` has built.
install: $(if $(shell command -v cargo),c-library)
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 $(CAPI)/include/combcrypt.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 "$(C_STATIC)" "$(DESTDIR)$(LIBDIR)/libcombcrypt.a"
	install -m 755 "$(C_BUILT).so" "$(DESTDIR)$(LIBDIR)/libcombcrypt.so.$(C_VERSION)"
	ln -sf libcombcrypt.so.$(C_VERSION) "$(DESTDIR)$(LIBDIR)/$(C_SONAME)"
	ln -sf $(C_SONAME) "$(DESTDIR)$(LIBDIR)/libcombcrypt.so"
	sed -e "s|@PC_TO_PREFIX@|$$(realpath -ms --relative-to="$(LIBDIR)/pkgconfig" "$(PREFIX)")|" \
	    -e "s|@PREFIX_TO_LIBDIR@|$$(realpath -ms --relative-to="$(PREFIX)" "$(LIBDIR)")|" \
	    -e 's|@VERSION@|$(C_VERSION)|' -e '/^\(prefix\|libdir\)=/s| |\\ |g' \
	    $(CAPI)/combcrypt.pc.in > "$(DESTDIR)$(LIBDIR)/pkgconfig/combcrypt.pc"

# The prefix is moved after it is installed, which the pkg-config file must survive.
test-c:
	rm -rf "$(C_STAGE)" "$(C_STAGE).first"
	$(MAKE) install DESTDIR= PREFIX="$(C_STAGE).first" LIBDIR="$(C_STAGE).first/lib"
	mv "$(C_STAGE).first" "$(C_STAGE)"
	CC="$(CC)" CXX="$(CXX)" $(CAPI)/tests/installed.sh "$(C_STAGE)"

lint-c:
	$(CC) -fsyntax-only $(C_WARNINGS) -I$(CAPI)/include $(CAPI)/bench/*.c
	$(PRINT_HEADER) | diff -u $(CAPI)/include/combcrypt.h - || { echo "The C API changed; if that is meant, run 'make header'."; exit 1; }

header:
	$(PRINT_HEADER) > "$(C_TARGET)/combcrypt.h"
	mv "$(C_TARGET)/combcrypt.h" $(CAPI)/include/combcrypt.h

bench-c:
	cargo build --release --package combcrypt-capi --example burst
	$(CC) -O2 $(C_WARNINGS) -I$(CAPI)/include $(CAPI)/bench/burst.c "$(C_TARGET)/release/examples/libburst.a" -lpthread -lm -ldl -o "$(C_TARGET)/burst"
	"$(C_TARGET)/burst"

bench-chained: c-library
	$(CC) -O2 $(C_WARNINGS) -I$(CAPI)/include $(CAPI)/bench/chained.c "$(C_STATIC)" -lpthread -lm -ldl -o "$(C_TARGET)/chained"
	"$(C_TARGET)/chained"
