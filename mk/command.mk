# The command. Its files are compared with pyca/cryptography's, from Python's test environment.

.PHONY: bench-seal

test-rust: .venv/test.installed

# Needs `age`.
bench-seal: build .venv/test.installed
	.venv/bin/python crates/cli/bench-seal
