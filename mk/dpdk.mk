# The DPDK driver. docs/dpdk.md says what each target needs; `make test` needs none of them.

DPDK_BUILD := $(C_TARGET)/dpdk
DPDK_DRIVER := $(DPDK_BUILD)/librte_crypto_combcrypt.so
# The static C library that goes into the driver, if not this tree's.
DPDK_LIBRARY ?= $(C_BUILT).a
# DPDK's source tree. On Debian it is fetched when it is needed.
DPDK_SOURCE ?= $(DPDK_BUILD)/source-$(shell pkg-config --modversion libdpdk 2>/dev/null)

DPDK_CC = $(CC) -std=gnu11 -O3 -g -Wall -Wextra -Wshadow -fPIC -D_GNU_SOURCE -DALLOW_EXPERIMENTAL_API \
    -I$(CAPI)/include @$(DPDK_BUILD)/cflags $(CFLAGS)
DPDK_PLUGIN_CC = $(DPDK_CC) -DALLOW_INTERNAL_API -fvisibility=hidden
DPDK_LIBS = $(LDFLAGS) $$(pkg-config --libs libdpdk) -lrte_bus_vdev -lpthread -ldl -lm
# The library's symbols stay inside, so that an application can link another version of it.
DPDK_PLUGIN_LIBS = -shared -Wl,--no-undefined,--gc-sections,--exclude-libs,ALL $(DPDK_LIBS)
DPDK_HEADERS := $(wildcard dpdk/*/*.h) $(CAPI)/include/combcrypt.h $(DPDK_BUILD)/cflags
DPDK_OBJECTS := $(patsubst dpdk/driver/%.c,$(DPDK_BUILD)/%.o,$(filter-out %/vdev.c,$(wildcard dpdk/driver/*.c)))

.PHONY: dpdk dpdk-gateway test-dpdk bench-dpdk dpdk-always

dpdk: $(DPDK_DRIVER)
	@echo "The driver is $(DPDK_DRIVER)"

# It changes only when DPDK does, and then everything is rebuilt.
$(DPDK_BUILD)/cflags: dpdk-always
	@mkdir -p $(@D)
	@CC="$(CC)" dpdk/find-dpdk cflags "$(DPDK_SOURCE)" > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(C_BUILT).a: c-library ;

$(DPDK_BUILD)/%.o: dpdk/driver/%.c $(DPDK_HEADERS)
	$(DPDK_PLUGIN_CC) -c $< -o $@

# The file's name gives the driver's.
$(DPDK_BUILD)/librte_crypto_%.so: dpdk/driver/vdev.c $(DPDK_HEADERS) $(DPDK_OBJECTS) $(DPDK_LIBRARY)
	$(DPDK_PLUGIN_CC) -DDRIVER_NAME=crypto_$* $< $(DPDK_OBJECTS) $(DPDK_LIBRARY) $(DPDK_PLUGIN_LIBS) -o $@

.SECONDARY: $(DPDK_OBJECTS)

$(DPDK_BUILD)/test-driver: $(filter-out %/pcap_offloads.c,$(wildcard dpdk/tests/*.c)) $(DPDK_HEADERS)
	$(DPDK_CC) -O1 $(filter %.c,$^) $(DPDK_LIBS) -lcrypto -o $@

$(DPDK_BUILD)/pcap_offloads.so: dpdk/tests/pcap_offloads.c $(DPDK_BUILD)/cflags
	$(DPDK_PLUGIN_CC) $< $(DPDK_PLUGIN_LIBS) -o $@

# DPDK's own example, with its own Makefile.
$(DPDK_BUILD)/ipsec-secgw: $(DPDK_BUILD)/cflags
	dpdk/find-dpdk source "$(DPDK_SOURCE)"
	rm -rf $@.build
	mkdir $@.build
	cp -r "$(DPDK_SOURCE)"/examples/ipsec-secgw "$(DPDK_SOURCE)"/examples/common $@.build
	$(MAKE) --silent -C $@.build/ipsec-secgw shared
	cp $@.build/ipsec-secgw/build/ipsec-secgw-shared $@

dpdk-gateway: $(DPDK_BUILD)/ipsec-secgw
	@echo "The gateway is $<"

# Debian 12's scapy leaves extended sequence numbers out of ESP's HMAC.
$(DPDK_BUILD)/python: dpdk/tests/requirements.txt
	rm -rf $@
	$(PYTHON) -m pip install --quiet --no-compile --target $@ --requirement $<

test-dpdk: $(DPDK_DRIVER) \
    $(addprefix $(DPDK_BUILD)/,test-driver librte_crypto_uadk.so pcap_offloads.so ipsec-secgw python)
	dpdk/tests/run "$(DPDK_BUILD)" "$(PYTHON)"

# It holds a second copy of the driver, in which it times the calls to the library.
$(DPDK_BUILD)/bench-esp: $(wildcard dpdk/bench/*.c) dpdk/driver/vdev.c $(DPDK_HEADERS) $(DPDK_OBJECTS) $(DPDK_LIBRARY)
	$(DPDK_PLUGIN_CC) -DDRIVER_NAME=crypto_timed $(filter %.c %.o %.a,$^) -Wl,--wrap=combcrypt_run $(DPDK_LIBS) -o $@

# DPDK's driver for intel-ipsec-mb, over the version that bench/install-peers has unpacked.
DPDK_PEERS := $(abspath target/peers)
$(DPDK_BUILD)/newer_ipsec_mb.so: $(DPDK_BUILD)/cflags $(DPDK_PEERS)/include/intel-ipsec-mb.h
	dpdk/find-dpdk source "$(DPDK_SOURCE)"
	$(DPDK_PLUGIN_CC) -w -march=native -DRTE_LOG_DEFAULT_LOGTYPE=pmd.crypto.ipsec_mb -I$(DPDK_PEERS)/include \
	    -idirafter "$(DPDK_SOURCE)"/lib/security "$(DPDK_SOURCE)"/drivers/crypto/ipsec_mb/*.c \
	    -L$(DPDK_PEERS)/lib -Wl,-rpath,$(DPDK_PEERS)/lib -lIPSec_MB $(DPDK_PLUGIN_LIBS) -o $@

bench-dpdk: $(DPDK_DRIVER) $(DPDK_BUILD)/bench-esp $(if $(wildcard $(DPDK_PEERS)),$(DPDK_BUILD)/newer_ipsec_mb.so)
	dpdk/bench/run "$(DPDK_BUILD)"
