//! Makes the program find the peers that `bench/install-peers` has unpacked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let libraries = std::env::var("DEP_PEERS_LIBRARIES").expect("the peers' build script sets it");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
}
