//! Cobblestone against Wycheproof, and the promises of its streams.

use combcrypt::ErrorKind;
use combcrypt::cobblestone::{self, CHUNK_LEN, HEADER_LEN, Key, Start, Stream, sealed_len};
use sha2::{Digest, Sha512};
use wycheproof::TestResult;
use wycheproof::chunked_encryption::{TestFlag, TestName, TestSet};

/// Feeds `input` in pieces of `chunks` chunks, and returns the output and whether it is whole.
fn in_pieces(mut stream: Stream, input: &[u8], chunks: usize) -> (Vec<u8>, bool) {
    let piece_len = chunks * stream.chunk_len();
    let (mut all, mut output) = (Vec::new(), vec![0; stream.output_len(piece_len)]);
    for start in (0..=input.len()).step_by(piece_len) {
        let piece = match input.get(start..start + piece_len) {
            Some(whole) => stream.piece(whole, &mut output),
            None => stream.last_piece(&input[start..], &mut output),
        };
        match piece.run() {
            Ok(len) => all.extend_from_slice(&output[..len]),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Authentication);
                assert_eq!(stream.piece(&[], &mut output).run(), Err(error));
                return (all, false);
            }
        }
    }
    (all, true)
}

#[test]
fn every_wycheproof_case_gets_its_verdict_whole_and_in_pieces() {
    let (mut valid, mut invalid) = (0, 0);
    for name in TestName::all() {
        for test in TestSet::load(name).unwrap().test_groups.iter().flat_map(|group| &group.tests) {
            let (id, context) = (format!("{name:?} {}", test.tc_id), &test.ctx[..]);
            let is_valid = test.result == TestResult::Valid;
            *if is_valid { &mut valid } else { &mut invalid } += 1;
            let key = Key::new(&test.key);
            assert_eq!(key.is_err(), test.flags.contains(&TestFlag::InvalidKeySize), "{id}");
            let Ok(key) = key else { continue };
            let sealed = miniz_oxide::inflate::decompress_to_vec_zlib(&test.ct).unwrap();

            let stream = key.stream(Start::Open { header: &sealed, context });
            assert_eq!(stream.is_err(), test.flags.contains(&TestFlag::HeaderFailure), "{id}");
            let (message, is_whole) =
                stream.map_or((Vec::new(), false), |it| in_pieces(it, &sealed[HEADER_LEN..], 1));
            assert_eq!((is_whole, message.len()), (is_valid, test.msg_length.unwrap_or(0)), "{id}");
            if let Some(digest) = &test.msg_sha512 {
                assert_eq!(Sha512::digest(&message)[..], digest[..], "{id}");
            }
            assert!(
                key.open(context, &sealed).ok().as_ref() == is_valid.then_some(&message),
                "{id}"
            );

            if is_valid {
                let salt = sealed.first_chunk().unwrap();
                assert!(key.seal(salt, context, &message).unwrap() == sealed, "{id}");
                let stream = key.stream(Start::Seal { salt, context }).unwrap();
                assert_eq!(stream.header()[..], sealed[..HEADER_LEN], "{id}");
                assert!(in_pieces(stream, &message, 3).0 == sealed[HEADER_LEN..], "{id}");
                assert_eq!(sealed_len(message.len()), sealed.len(), "{id}");
            }
        }
    }
    assert!(valid >= 20 && invalid >= 50, "{valid} valid and {invalid} invalid cases");
}

#[test]
fn a_forged_message_zeroes_its_whole_output_and_spares_the_rest_of_the_batch() {
    let key = Key::new(&[5; 32]).unwrap();
    let messages = Vec::from_iter((0..70).map(|index| vec![index as u8 + 1; index * 1000]));
    let mut sealed: Vec<_> = (messages.iter().zip(0..))
        .map(|(message, salt)| key.seal(&[salt; 24], b"batch", message).unwrap())
        .collect();
    sealed[40][HEADER_LEN + CHUNK_LEN + 20] ^= 1;
    sealed[69].truncate(HEADER_LEN + CHUNK_LEN + 16);

    let starts: Vec<_> =
        sealed.iter().map(|header| Start::Open { header, context: b"batch" }).collect();
    let mut streams = Vec::from_iter(key.streams(&starts).into_iter().map(Result::unwrap));
    let mut outputs = Vec::from_iter(messages.iter().map(|message| vec![0xff; message.len()]));
    let mut pieces: Vec<_> = (streams.iter_mut().zip(&sealed).zip(&mut outputs))
        .map(|((stream, sealed), output)| stream.last_piece(&sealed[HEADER_LEN..], output))
        .collect();
    assert_eq!(pieces[0].result().unwrap_err().kind(), ErrorKind::NotRun);
    for _ in 0..2 {
        let error = cobblestone::run(&mut pieces).unwrap_err();
        assert_eq!((error.index(), error.failed()), (40, 2));
    }
    assert!(outputs[..40] == messages[..40] && outputs[41..69] == messages[41..69]);
    assert!(outputs[40].iter().chain(&outputs[69][..CHUNK_LEN]).all(|&byte| byte == 0));
}

#[test]
fn a_wrong_argument_changes_nothing_and_a_finished_stream_takes_no_more() {
    let (key, salt) = (Key::new(&[5; 16]).unwrap(), &[6; 24]);
    let long = Start::Seal { salt, context: &vec![0; (1 << 20) + 1] };
    let mut streams = key.streams(&[long, Start::Seal { salt, context: b"" }]);
    let mut stream = streams.pop().unwrap().unwrap();
    assert_eq!(streams.pop().unwrap().unwrap_err().kind(), ErrorKind::AadLength);

    let mut output = [7; 20];
    let kind = |result: Result<usize, combcrypt::Error>| result.unwrap_err().kind();
    assert_eq!(kind(stream.piece(b"text", &mut output).run()), ErrorKind::MessageLength);
    assert_eq!(kind(stream.last_piece(b"longer", &mut output).run()), ErrorKind::OutputLength);
    assert_eq!(output, [7; 20]);
    assert_eq!(stream.last_piece(b"text", &mut output).run(), Ok(20));
    assert_eq!(output[..], key.seal(salt, b"", b"text").unwrap()[HEADER_LEN..]);
    assert_eq!(kind(stream.last_piece(b"", &mut output).run()), ErrorKind::MessageLength);
}
