//! Finds the vector files that lie outside the repository.

use std::path::{Path, PathBuf};

use crate::{announce, is_set};

/// The path that `variable` names, or else `default`, relative to the repository's root.
///
/// A missing one is a loud skip, and a failure if `CI` is set.
fn find(variable: &str, default: &str, inside: &str) -> Option<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let path = root.join(std::env::var_os(variable).unwrap_or(default.into())).join(inside);
    if !path.exists() {
        let missing = format!("{default}/{inside} is missing ({variable} can name its place)");
        assert!(!is_set("CI"), "{missing}, and CI needs it");
        announce(&format!("SKIPPED: {missing}"));
    }
    path.exists().then_some(path)
}

/// A file or folder of the full vector sets, such as `stream/rabbit.json`.
pub fn shared_vectors(name: &str) -> Option<PathBuf> {
    find("COMBCRYPT_VECTORS", "../shared/vectors", name)
}

/// A parsed file of [`shared_vectors`].
pub fn shared_json(name: &str) -> Option<serde_json::Value> {
    let text = std::fs::read(shared_vectors(name)?).expect("a readable vector file");
    Some(serde_json::from_slice(&text).expect("a vector file in JSON"))
}

/// A folder of the Python packages that `make vectors` installs, such as
/// `cryptography_vectors/ciphers/AES/GCM`.
pub fn cavp_dir(name: &str) -> Option<PathBuf> {
    find("COMBCRYPT_CAVP", "target/cavp", name)
}
