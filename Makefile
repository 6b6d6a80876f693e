# `make test` tests Rust, C and Python. docs/testing.md lists the other targets.

.DEFAULT_GOAL := build
.PHONY: build test test-rust test-debug lint lint-rust check-layers check-inlining check-api api check-packages

build:
	cargo build --release

test: test-rust test-debug test-c test-python

test-rust:
	cargo test --release --locked --workspace

# The library's unit tests, unoptimised and with overflow checks, as its users' tests build it.
test-debug:
	cargo test --locked --package combcrypt --features research --lib

lint: lint-rust lint-c lint-python check-layers check-api

lint-rust:
	set -e; for workspace in . bench fuzz; do (cd $$workspace && cargo fmt --all --check); done
	set -e; for workspace in . bench fuzz; do \
	    (cd $$workspace && CARGO_TARGET_DIR=$(CURDIR)/target/lint \
	        cargo clippy --locked --workspace --all-targets -- -D warnings); done
	CARGO_TARGET_DIR=target/lint cargo clippy --locked -p combcrypt -- -D warnings

check-layers:
	tools/check_layers.py

# An intrinsic that was not inlined still gives right answers, tens of times slower.
check-inlining: build
	tools/check-inlining target/release/combcrypt

# The committed snapshot of the Rust API. After a change that is meant, run `make api` and commit the result.
check-api:
	tools/rust_api.py | diff -u crates/combcrypt/api.txt -

api:
	tools/rust_api.py > crates/combcrypt/api.txt

check-packages:
	tools/check-packages

include mk/*.mk
