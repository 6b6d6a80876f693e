//! Gives the shared library its soname. `mk/c.mk` reads it back to name the installed files.

/// Goes up only when a program linked against an older library would break.
const ABI_VERSION: u32 = 0;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcombcrypt.so.{ABI_VERSION}");
    }
}
