//! The result line of a job.

use combcrypt_catalog::{Direction, Kind};

use super::request::Request;
use super::{Entry, Work};
use crate::text::push_hex;

/// Appends the line for an entry that has run.
pub fn push(out: &mut Vec<u8>, entry: &Entry) {
    out.push(b'{');
    if let Some(id) = &entry.id {
        push_name(out, "id");
        out.extend(id.as_bytes());
    }
    match &entry.state {
        Ok(Work::Message(Request { mask: Some(mask), .. })) => push_bytes(out, "mask", mask),
        Ok(Work::Message(request)) => push_results(out, request),
        Ok(Work::Derivation(derivation)) => push_bytes(out, "key", &derivation.key),
        Err(error) => {
            push_name(out, "error");
            let text = serde_json::Value::from(format!("line {}: {error}", entry.line));
            out.extend(text.to_string().as_bytes());
        }
    }
    out.extend(b"}\n");
}

fn push_results(out: &mut Vec<u8>, request: &Request) {
    let Request { algorithm, direction, data, tag, .. } = request;
    let mut field = |name, bytes| push_bytes(out, name, bytes);
    match (direction, algorithm.kind()) {
        (Direction::Encrypt, Kind::Cipher) => field("ct", data),
        (Direction::Encrypt, Kind::Mac | Kind::Hash) => field("tag", tag),
        (Direction::Encrypt, Kind::Aead | Kind::CbcHmac | Kind::CtrHmac) => {
            field("ct", data);
            field("tag", tag);
        }
        (Direction::Encrypt, Kind::Expanding) => {
            let (ct, tag) = data.split_at(data.len() - algorithm.trailing_tag_len());
            field("ct", ct);
            field("tag", tag);
        }
        (Direction::Decrypt, Kind::Mac) => {}
        (Direction::Decrypt, _) => field("msg", data),
    }
}

fn push_bytes(out: &mut Vec<u8>, name: &str, bytes: &[u8]) {
    push_name(out, name);
    out.push(b'"');
    push_hex(out, bytes);
    out.push(b'"');
}

fn push_name(out: &mut Vec<u8>, name: &str) {
    if !out.ends_with(b"{") {
        out.push(b',');
    }
    out.push(b'"');
    out.extend(name.as_bytes());
    out.extend(b"\":");
}
