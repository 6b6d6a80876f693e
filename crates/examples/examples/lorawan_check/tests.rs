use super::*;

const SESSIONS: &str = "26011234 000102030405060708090a0b0c0d0e0f 0
                        26015678 ffffffffffffffffffffffffffffffff 65530";

/// A frame that tshark accepts.
const FIRST: &str = "403412012600010001e58224f152d5bfd62b";
/// The other device's frame 65538, with a MIC by OpenSSL.
const WRAPPED: &str = "40785601260002000168656c6c6f88cc5a08";

fn verdicts(sessions: &str, frames: &[&str]) -> Vec<String> {
    let (mut sessions, mut output) = (read_sessions(sessions).unwrap(), Vec::new());
    check_all(&mut sessions, frames.join("\n").as_bytes(), &mut output).unwrap();
    output.lines().map(Result::unwrap).collect()
}

#[test]
fn each_frame_gets_its_own_verdict() {
    let (forged, stranger) = (FIRST.replace("e582", "e583"), FIRST.replace("3412", "3413"));
    let (frames, expected): (Vec<_>, Vec<_>) = [
        (&forged[..], "refused: wrong MIC"),
        ("hello", "refused: not hex"),
        (FIRST, "ok 26011234 1"),
        (&stranger, "refused: unknown device"),
        (&FIRST[..22], "refused: not a data uplink"),
        (WRAPPED, "ok 26015678 65538"),
        (FIRST, "refused: replay"),
    ]
    .into_iter()
    .unzip();
    assert_eq!(verdicts(SESSIONS, &frames), expected);
}

#[test]
fn a_frame_is_accepted_once_however_many_bursts_repeat_it() {
    let verdicts = verdicts(SESSIONS, &[WRAPPED; 2 * BURST + 1]);
    assert_eq!(verdicts[0], "ok 26015678 65538");
    assert_eq!(verdicts[1..], ["refused: replay"; 2 * BURST]);
}

#[test]
fn a_short_session_key_is_refused_with_its_line() {
    let error = read_sessions("\n26011234 0001 0").err().unwrap();
    assert_eq!(format!("{error:#}"), "line 2: AES-128 takes a key of 16 bytes, but this one has 2");
}
