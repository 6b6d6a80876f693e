//! Compiles the shim of combcrypt's C library, and that of each C or C++ peer that is installed.
//! What `bench/install-peers` has unpacked comes before the system's versions.

use std::path::Path;
use std::{env, fs};

/// Each shim's file, a header that shows its library to be installed, and that library.
const SHIMS: [(&str, &str, &str); 5] = [
    ("ipsec_mb.c", "intel-ipsec-mb.h", "IPSec_MB"),
    ("openssl.c", "openssl/evp.h", "crypto"),
    ("gcrypt.c", "gcrypt.h", "gcrypt"),
    ("sodium.c", "sodium.h", "sodium"),
    ("cryptopp.cpp", "cryptopp/config_ver.h", "cryptopp"),
];

fn main() {
    println!("cargo::rerun-if-changed=shims");
    let header = "../../crates/capi/include";
    println!("cargo::rerun-if-changed={header}");
    cc::Build::new()
        .opt_level(3)
        .include(header)
        .file("shims/combcrypt.c")
        .compile("shim_combcrypt");

    let unpacked = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/peers");
    let libraries = unpacked.join("lib");
    println!("cargo::rustc-link-search=native={}", libraries.display());
    // For the build script of the program, which must find the same libraries when it runs.
    println!("cargo::metadata=libraries={}", libraries.display());
    for (file, header, library) in SHIMS {
        let (name, extension) = file.split_once('.').expect("a shim's file has an extension");
        println!("cargo::rustc-check-cfg=cfg({name})");
        let mut build = cc::Build::new();
        build.cpp(extension == "cpp").opt_level(3).include(unpacked.join("include"));

        let probe = Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join(file);
        fs::write(&probe, format!("#include <{header}>\n")).expect("OUT_DIR is writable");
        if build.clone().cargo_warnings(false).file(&probe).try_expand().is_ok() {
            build.file(Path::new("shims").join(file)).compile(&format!("shim_{name}"));
            println!("cargo::rustc-link-lib={library}");
            println!("cargo::rustc-cfg={name}");
        }
    }
}
