use super::*;

#[path = "../../tests/outside/mod.rs"]
mod outside;

#[test]
fn tshark_opens_every_message_and_notices_a_flipped_bit() {
    const DAMAGED: usize = 5;
    let mut session = recorded_session().unwrap();
    let mut messages = session.seal(&traffic().unwrap()).unwrap();
    // The second burst carries the counter past 32 bits.
    session.counter = (1 << 32) - 9;
    messages.extend(session.seal(&traffic().unwrap()).unwrap());
    *messages[DAMAGED].last_mut().unwrap() ^= 1;

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("keys.log"), handshake::KEY_LOG).unwrap();
    write_capture(&messages, File::create(folder.path().join("wg.pcap")).unwrap()).unwrap();
    let mut tshark = std::process::Command::new("tshark");
    tshark.current_dir(&folder).env("WIRESHARK_CONFIG_DIR", folder.path());
    tshark.args(["-n", "-o", "wg.keylog_file:keys.log", "-r", "wg.pcap", "-Y", "wg.type == 4"]);
    tshark.args(["-T", "fields", "-E", "occurrence=l", "-e", "udp.dstport", "-e", "udp.payload"]);
    let Some(rows) = outside::rows(&mut tshark) else { return };

    // A row shows the innermost datagram, which is the tunnel's own if the message did not open.
    assert_eq!(rows.len(), messages.len());
    for (index, row) in rows.iter().enumerate() {
        let (port, bytes) = match index {
            DAMAGED => (PORT, messages[index].clone()),
            _ => (40000, payload(index % BURST)),
        };
        assert_eq!(row, &[port.to_string(), hex::encode(bytes)], "message {index}");
    }
}

#[test]
fn a_session_ends_before_its_counter_can_repeat() {
    let mut session = recorded_session().unwrap();
    session.counter = u64::MAX - (1 << 13) - 1;
    assert!(session.seal(&[vec![], vec![]]).is_err());
    assert_eq!(session.seal(&[vec![]]).unwrap()[0].len(), 32);
    assert!(session.seal(&[vec![]]).is_err());
}
