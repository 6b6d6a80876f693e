//! The `combcrypt` command.

fn main() -> std::process::ExitCode {
    combcrypt_cli::main()
}
