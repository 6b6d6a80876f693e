//! Compiles the shim of each C or C++ peer that is installed.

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
    for (file, header, library) in SHIMS {
        let (name, extension) = file.split_once('.').expect("a shim's file has an extension");
        println!("cargo::rustc-check-cfg=cfg({name})");
        let mut build = cc::Build::new();
        build.cpp(extension == "cpp").opt_level(3);

        let probe = Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join(file);
        fs::write(&probe, format!("#include <{header}>\n")).expect("OUT_DIR is writable");
        if build.clone().cargo_warnings(false).file(&probe).try_expand().is_ok() {
            build.file(Path::new("shims").join(file)).compile(&format!("shim_{name}"));
            println!("cargo::rustc-link-lib={library}");
            println!("cargo::rustc-cfg={name}");
        }
    }
}
