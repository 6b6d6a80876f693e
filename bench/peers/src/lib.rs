//! combcrypt's C library and the libraries that it is measured against, behind one interface.
//!
//! Each can encrypt, decrypt and open, but none verifies a plain MAC. The caller checks their
//! output before it times them.

mod native;
mod ring_peer;
mod rustcrypto;

use aes::cipher::inout::InOutBuf;
pub use native::combcrypt;

/// The families of algorithms, each of which has its own calls in combcrypt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Kind {
    Cipher,
    Aead,
    Mac,
    Hash,
    CbcHmac,
    CtrHmac,
}

/// An algorithm, its keys, and the lengths that all messages share.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// combcrypt's name for the algorithm.
    pub algorithm: &'a str,
    pub kind: Kind,
    /// The MAC's key follows the cipher's in encrypt-then-MAC.
    pub keys: &'a [Vec<u8>],
    pub mac_key_len: usize,
    pub nonce_len: usize,
    pub aad_len: usize,
    pub tag_len: usize,
    /// The most messages in a batch.
    pub batch: usize,
}

/// Where a message lies, and which key it takes. Narrow, to spare the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    /// Its offset in both arenas. Associated data lies just before it in the input.
    pub start: u32,
    pub len: u32,
    pub key: u32,
}

/// The messages of one call.
pub struct Batch<'a> {
    pub input: &'a mut [u8],
    /// `None` to work in place.
    pub output: Option<&'a mut [u8]>,
    pub spans: &'a [Span],
    pub nonces: &'a [[u8; 32]],
    pub tags: &'a mut [[u8; 64]],
}

/// One way to call a peer, with the keys set up.
pub trait Interface {
    /// Whether every message succeeded.
    ///
    /// # Safety
    ///
    /// Each span and the associated data before it must lie in both arenas, apart from every other
    /// span. Each needs a nonce, a tag and a key of the set-up, whose `batch` they must not exceed.
    /// The set-up's lengths and the messages' must be ones that the algorithm takes, and only
    /// ciphers and AEADs may have a separate output.
    unsafe fn run(&mut self, decrypt: bool, batch: Batch<'_>) -> bool;
}

/// Named ways to run one algorithm.
pub type Interfaces = Vec<(String, Box<dyn Interface>)>;

/// An installed library.
pub struct Peer {
    /// Its name and version.
    pub label: String,
    open: Box<dyn Fn(Setup<'_>) -> Interfaces>,
}

impl Peer {
    /// Every way in which the library runs an algorithm, if any.
    pub fn interfaces(&self, setup: Setup<'_>) -> Interfaces {
        (self.open)(setup)
    }
}

/// Every peer, or the name of one that was not installed when this crate was built.
pub fn all() -> Vec<Result<Peer, &'static str>> {
    let mut peers = native::all();
    peers.extend([Ok(ring_peer::peer()), Ok(rustcrypto::peer())]);
    peers
}

/// One message of a batch, for the peers that are written in Rust.
struct Message<'a> {
    decrypt: bool,
    nonce: &'a [u8],
    aad: &'a [u8],
    data: InOutBuf<'a, 'a, u8>,
    tag: &'a mut [u8],
}

/// A Rust peer that takes one message at a time.
struct OneByOne<K, F> {
    keys: Vec<K>,
    process: F,
    /// Of nonces, associated data and tags.
    lens: [usize; 3],
}

fn one_by_one<K: 'static>(
    setup: Setup<'_>,
    expand: impl Fn(&[u8]) -> K,
    process: impl Fn(&mut K, Message<'_>) -> bool + 'static,
) -> Interfaces {
    let keys = setup.keys.iter().map(|bytes| expand(bytes)).collect();
    let lens = [setup.nonce_len, setup.aad_len, setup.tag_len];
    vec![("expanded keys".into(), Box::new(OneByOne { keys, process, lens }))]
}

impl<K, F: Fn(&mut K, Message<'_>) -> bool> Interface for OneByOne<K, F> {
    unsafe fn run(&mut self, decrypt: bool, batch: Batch<'_>) -> bool {
        let [nonce_len, aad_len, tag_len] = self.lens;
        let Batch { input, mut output, spans, nonces, tags } = batch;
        spans.iter().zip(nonces).zip(tags).all(|((span, nonce), tag)| {
            let (start, end) = (span.start as usize, (span.start + span.len) as usize);
            let (aad, data) = input[start - aad_len..end].split_at_mut(aad_len);
            let data = match &mut output {
                Some(output) => InOutBuf::new(data, &mut output[start..end]).unwrap(),
                None => data.into(),
            };
            let (nonce, tag) = (&nonce[..nonce_len], &mut tag[..tag_len]);
            let message = Message { decrypt, nonce, aad, data, tag };
            (self.process)(&mut self.keys[span.key as usize], message)
        })
    }
}

/// The version of a crate that this build uses.
fn locked_version(name: &str) -> &'static str {
    let entry = format!("name = \"{name}\"\nversion = \"");
    let rest = include_str!("../../Cargo.lock").split(&entry).nth(1);
    rest.and_then(|rest| rest.split('"').next()).unwrap_or("unknown")
}
