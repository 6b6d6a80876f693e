//! The libraries that combcrypt is measured against, behind one interface.
//!
//! Peers encrypt, decrypt and open; they do not verify MACs or open CBC+HMAC. The caller
//! checks their output before it times them.

mod native;
mod ring_peer;
mod rustcrypto;

/// An algorithm, its keys, and the lengths that all messages share.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// combcrypt's name for the algorithm.
    pub algorithm: &'a str,
    /// One key, or one for each message. The MAC's key follows the cipher's in CBC+HMAC.
    pub keys: &'a [Vec<u8>],
    pub mac_key_len: usize,
    pub nonce_len: usize,
    pub aad_len: usize,
    pub tag_len: usize,
}

/// Messages to process in place.
pub struct Batch<'a> {
    pub arena: &'a mut [u8],
    /// The start and length of each message. Its associated data lies just before it.
    pub spans: &'a [[u32; 2]],
    pub nonces: &'a [[u8; 16]],
    pub tags: &'a mut [[u8; 64]],
}

/// One way to call a peer, with the keys set up.
pub trait Interface {
    /// Whether every message succeeded.
    ///
    /// # Safety
    ///
    /// Each span and the associated data before it must lie in the arena, each message needs
    /// a nonce and a tag, and the set-up must have had one key or one for each message. The
    /// set-up's lengths and the messages' must be ones that the algorithm takes.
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
    data: &'a mut [u8],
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
        let key_step = usize::from(self.keys.len() > 1);
        let mut messages = batch.spans.iter().zip(batch.nonces).zip(batch.tags).enumerate();
        messages.all(|(index, ((&[start, len], nonce), tag))| {
            let (start, len) = (start as usize, len as usize);
            let (aad, data) = batch.arena[start - aad_len..start + len].split_at_mut(aad_len);
            let (nonce, tag) = (&nonce[..nonce_len], &mut tag[..tag_len]);
            let message = Message { decrypt, nonce, aad, data, tag };
            (self.process)(&mut self.keys[index * key_step], message)
        })
    }
}

/// The version of a crate that this build uses.
fn locked_version(name: &str) -> &'static str {
    let entry = format!("name = \"{name}\"\nversion = \"");
    let rest = include_str!("../../Cargo.lock").split(&entry).nth(1);
    rest.and_then(|rest| rest.split('"').next()).unwrap_or("unknown")
}
