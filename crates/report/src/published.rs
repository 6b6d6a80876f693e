//! Figures as their authors published them, in cycles per byte unless stated.

/// Stands for a figure that was not published.
const NONE: f64 = f64::NAN;

pub const SOURCES: [&str; 4] = [
    "Bogdanov, Lauridsen and Tischhauser, \u{201c}Comb to Pipeline\u{201d}, FSE 2015. Haswell, \
     AES-128, no associated data.",
    "Intel, on the cryptographic performance of Xeon Scalable processors. Multi-buffer SHA from \
     ISA-L crypto 2.19.",
    "Joseph, Rajan, Kuriakose and Satya Murty, on SIMD for stream ciphers, IJCNIS 5(6), 2013. \
     Core 2 Duo.",
    "Independent Security Evaluators, \u{201c}AES-NI in Action\u{201d}. OpenSSL 1.0.2f on a Core \
     i7-4870HQ.",
];

/// The packet mix on Haswell: one at a time, and combed.
pub fn mode_on_the_mix(name: &str) -> [f64; 2] {
    match name.trim_start_matches("aes-128-") {
        "ecb" => [0.65, NONE],
        "ctr" => [0.78, NONE],
        "cbc" => [4.47, 0.87],
        "ofb" => [4.48, 0.88],
        "cfb" => [4.45, 0.89],
        "cmac" => [4.29, 0.84],
        "ccm" => [NONE, 1.64],
        "gcm" => [1.63, NONE],
        "ocb" => [1.51, NONE],
        "poet" => [NONE, 2.14],
        "copa" => [2.68, NONE],
        _ => [NONE; 2],
    }
}

/// CBC on Haswell with 1 to 8 lanes, on 2048 bytes.
pub const CBC_BY_LANES_LONG: [f64; 8] = [4.38, 2.19, 1.47, 1.11, 0.91, 0.76, 0.66, 0.65];
/// The same on the packet mix.
pub const CBC_BY_LANES_MIX: [f64; 8] = [4.38, 2.42, 1.73, 1.37, 1.08, 0.98, 0.87, 0.85];

/// Multi-buffer SHA-1, SHA-256 and SHA-512.
pub const SHA: [(&str, [f64; 3]); 2] = [
    ("Published: Xeon v4, AVX2", [1.13, 2.60, 3.24]),
    ("Published: Xeon Gold 6152, AVX-512", [0.44, 0.87, 1.07]),
];

/// The long stream and the three packets of the stream cipher study.
pub const STREAM_LENGTHS: [usize; 4] = [4096, 40, 576, 1500];

/// Plain C and SSE on a Core 2 Duo, at each of [`STREAM_LENGTHS`].
pub fn stream(name: &str) -> [[f64; 4]; 2] {
    match name {
        "hc-128" => [[3.0, 591.3, 43.7, 18.6], [2.6, 500.4, 37.1, 16.0]],
        "rabbit" => [[8.4, 19.0, 8.6, 8.2], [5.2, 8.2, 5.2, 5.2]],
        "salsa20-12" => [[11.0, 15.5, 10.8, 11.0], [7.0, 11.3, 7.2, 7.1]],
        "sosemanuk" => [[5.3, 14.9, 6.0, 5.3], [NONE; 4]],
        _ => [[NONE; 4]; 2],
    }
}

/// Megabytes a second on 8192 bytes: AES-128-CBC with AES-NI, without it, and RC4.
pub const AES_BESIDE_RC4: [f64; 3] = [786.0, 369.0, 621.0];
