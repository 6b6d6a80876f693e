//! `combcrypt_run` on any mix of operations, keys and chained jobs, against the reference crate.
//!
//! Some jobs are forged or break a rule. Each of those must fail with its documented status, and
//! leave its neighbours' answers as they are.

#![no_main]

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use combcrypt::ErrorKind;
use combcrypt_capi::algorithm::combcrypt_algorithm_by_name;
use combcrypt_capi::config::combcrypt_config;
use combcrypt_capi::job::{combcrypt_job, combcrypt_run};
use combcrypt_capi::key::*;
use combcrypt_capi::op::*;
use combcrypt_capi::segments::combcrypt_segment;
use combcrypt_capi::status::*;
use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_conformance::{Case, Form, Misaligned, random_bytes, segments, sizes};
use fastrand::Rng;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const UNWRITTEN: u8 = 0xa5;

/// Every algorithm that C has, and those that take segments a second time.
static ALGORITHMS: LazyLock<Vec<Algorithm>> = LazyLock::new(|| {
    let standard = || Algorithm::all().filter(|it| !it.is_research());
    standard().chain(standard().filter(|&it| sizes::takes_segments(it))).collect()
});

/// A case that C can express, under the key of `owner` if there is one.
fn case(input: &mut Unstructured<'_>, algorithm: Algorithm, owner: Option<&Case>) -> Result<Case> {
    let rng = &mut Rng::with_seed(input.arbitrary::<u16>()?.into());
    let len = usize::from(input.arbitrary::<u16>()?) >> input.int_in_range(5..=13)?;
    let mut case = Case::usual(algorithm, len, rng).with_any_sizes(rng);
    // C refuses an empty HMAC key, and has no Rabbit without an IV.
    case.key.resize(case.key.len().max(algorithm.key_len().min(1)), 0);
    case.mac_key.resize(case.mac_key.len().max(algorithm.mac_key_len().min(1)), 0);
    if algorithm.name() == "rabbit" {
        case.nonce = random_bytes(rng, algorithm.nonce_len());
    }
    if let Some(short) = Some(rng.usize(..40)).filter(|&it| sizes::is_short_tag(algorithm, it)) {
        case.tag_len = short;
    }
    let mut forms = Form::all(algorithm);
    forms.retain(|form| !matches!(form, Form::Sectors(_) | Form::Strings));
    let case = case.in_form(*input.choose(&forms)?, len, rng);
    Ok(match owner {
        Some(owner) => case.with_key_of(owner),
        None => case.modelled(),
    })
}

/// A segment, or a whole message. Without an `input` of its own, it is in place.
struct Part {
    input: Option<Misaligned>,
    output: Misaligned,
    len: usize,
}

/// A job's buffers, each in an allocation of its own, and what must come of them.
struct Packet {
    case: Case,
    /// Which key it has.
    owner: usize,
    op: combcrypt_op,
    parts: Vec<Part>,
    segments: Vec<combcrypt_segment>,
    tag: Vec<u8>,
    answer: Vec<u8>,
    status: combcrypt_status,
}

impl Packet {
    fn new(input: &mut Unstructured<'_>, case: &Case, owner: usize, rng: &mut Rng) -> Result<Self> {
        let is_spoilt = input.int_in_range(0..=7)? == 1;
        let spoilt = is_spoilt.then(|| case.forged(rng.usize(..)).or(case.badly_padded()));
        let mut case = spoilt.flatten().unwrap_or(case.clone());
        let ops = match (case.algorithm.kind(), case.form) {
            (Kind::Hash, _) => [COMBCRYPT_OP_DIGEST; 2],
            (Kind::Mac, _) => [COMBCRYPT_OP_SIGN, COMBCRYPT_OP_VERIFY],
            (_, Form::Padded) => {
                [COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED, COMBCRYPT_OP_HAZMAT_DECRYPT_PADDED]
            }
            (Kind::Cipher, _) => [COMBCRYPT_OP_HAZMAT_ENCRYPT, COMBCRYPT_OP_HAZMAT_DECRYPT],
            _ => [COMBCRYPT_OP_SEAL, COMBCRYPT_OP_OPEN],
        };
        let reverses = case.algorithm.kind() != Kind::Hash && input.arbitrary()?;
        let reverses = reverses || case.failure.is_some();
        let mut op = ops[usize::from(reverses)];
        let (mut text, mut answer) = (case.message.clone(), case.ciphertext.clone());
        if reverses && case.algorithm.encrypts() {
            (text, answer) = (answer, text);
        } else if sizes::mode(case.algorithm) == "ecb" && text.len() >= 16 && rng.bool() {
            // A QUIC mask is the start of its encrypted sample.
            (op, case.nonce, text) = (COMBCRYPT_OP_QUIC_MASK, text[..16].to_vec(), Vec::new());
            answer.truncate(5);
        }

        let (lengths, room) = match case.form {
            // More segments than the overlap check sorts at once, if the message is long.
            Form::Chained(seed) if seed % 8 == 0 => ([vec![1; text.len()], vec![0]].concat(), 0),
            Form::Chained(seed) => ([segments::lengths(text.len(), seed), vec![0]].concat(), 0),
            _ => (vec![text.len()], answer.len().saturating_sub(text.len()) + 40 * rng.usize(..2)),
        };
        let (mut rest, in_place) = (&text[..], input.int_in_range(0..=2)?);
        let part = |len| {
            let text = rest.split_off(..len).expect("lengths that add up");
            let in_place = rng.u8(..2) < in_place && case.algorithm.encrypts();
            let mut output = if in_place { text.to_vec() } else { Vec::new() };
            output.resize(if case.algorithm.encrypts() { len + room } else { 0 }, UNWRITTEN);
            let input = (!in_place).then(|| Misaligned::new(text));
            Part { input, output: Misaligned::new(&output), len }
        };
        let parts = lengths.into_iter().map(part).collect();
        let tag = if reverses { case.tag.clone() } else { vec![UNWRITTEN; case.tag.len()] };
        let status = match case.failure {
            None => COMBCRYPT_OK,
            Some(ErrorKind::Padding) => COMBCRYPT_ERROR_PADDING,
            Some(_) => COMBCRYPT_ERROR_AUTHENTICATION,
        };
        Ok(Self { case, owner, op, parts, segments: Vec::new(), tag, answer, status })
    }

    fn job(&mut self, key: *const combcrypt_key) -> combcrypt_job {
        let start = |bytes: &[u8]| if bytes.is_empty() { null() } else { bytes.as_ptr() };
        let segment = |Part { input, output, len }: &mut Part| {
            let output = if output.is_empty() { null_mut() } else { output.as_mut_ptr() };
            combcrypt_segment { input: input.as_deref().map_or(output, start), output, len: *len }
        };
        self.segments = self.parts.iter_mut().map(segment).collect();
        let Case { nonce, aad, suffix, form, .. } = &self.case;
        let (whole, is_chained) = (&self.segments[0], matches!(form, Form::Chained(_)));
        combcrypt_job {
            op: self.op,
            status: -1,
            key,
            nonce: start(nonce),
            nonce_len: nonce.len(),
            aad: start(aad),
            aad_len: aad.len(),
            input: whole.input,
            input_len: if is_chained { 0 } else { whole.len },
            output: whole.output,
            output_len: if is_chained { 0 } else { self.parts[0].output.len() },
            tag: self.tag.as_mut_ptr(),
            tag_len: self.tag.len(),
            suffix: start(suffix),
            suffix_len: suffix.len(),
            segments: self.segments.as_mut_ptr(),
            segment_count: if is_chained { self.segments.len() } else { 0 },
            result_len: usize::MAX,
        }
    }

    /// Breaks one rule, or none. No pointer is left that is not null or valid for its length.
    fn bend(&mut self, input: &mut Unstructured<'_>, job: &mut combcrypt_job) -> Result<()> {
        let fault = input.int_in_range(0..=40)?;
        if !(1..=8).contains(&fault) {
            return Ok(());
        }
        let filled = Vec::from_iter((0..job.segment_count).filter(|&at| self.parts[at].len > 0));
        let [one, other] = [(); 2].map(|()| input.choose(&filled).ok().copied());
        // The array is changed through the job's own pointer, which so stays valid.
        // SAFETY: it points to `self.segments`, which nothing else uses meanwhile.
        let segments = unsafe { std::slice::from_raw_parts_mut(job.segments, job.segment_count) };
        match (fault, one, other) {
            (1, ..) => (job.key, self.status) = (null(), COMBCRYPT_ERROR_NULL),
            (2, ..) => (job.op, self.status) = (0, COMBCRYPT_ERROR_UNSUPPORTED),
            (3, ..) if !sizes::takes_segments(self.case.algorithm) => {
                (job.segment_count, job.input_len, job.output_len) = (1, 0, 0);
                self.status = COMBCRYPT_ERROR_UNSUPPORTED;
            }
            (4, Some(at), _) => {
                (job.input, job.input_len) = (segments[at].input, 1);
                self.status = COMBCRYPT_ERROR_UNUSED_FIELD;
            }
            (5, Some(at), _) => (segments[at].input, self.status) = (null(), COMBCRYPT_ERROR_NULL),
            (6, Some(at), _) => {
                (segments[at].len, self.status) = (usize::MAX, COMBCRYPT_ERROR_TOO_LONG);
            }
            (7 | 8, Some(one), Some(other)) if one != other => {
                // The shorter segment's input or output moves into the longer one's output.
                let (short, long) = match segments[one].len <= segments[other].len {
                    true => (one, other),
                    false => (other, one),
                };
                let offset = input.int_in_range(0..=segments[long].len - segments[short].len)?;
                let inside = segments[long].output.wrapping_add(offset);
                match fault {
                    7 => segments[short].input = inside,
                    _ => segments[short].output = inside,
                }
                self.status = COMBCRYPT_ERROR_OVERLAP;
            }
            _ => {}
        }
        Ok(())
    }

    /// All its inputs, all its outputs, and its tag.
    fn memory(&self) -> [Vec<u8>; 3] {
        let inputs = Vec::from_iter(self.parts.iter().filter_map(|part| part.input.as_deref()));
        let outputs = Vec::from_iter(self.parts.iter().map(|part| &*part.output));
        [inputs.concat(), outputs.concat(), self.tag.clone()]
    }

    fn verify(&self, job: &combcrypt_job, [input, mut output, mut tag]: [Vec<u8>; 3]) {
        let Self { case, op, answer, status, .. } = self;
        let lengths = Vec::from_iter(self.parts.iter().map(|part| part.len));
        let name = || format!("{} {:?}, op {op}, parts of {lengths:?}", case.algorithm, case.form);
        let result_len = if *status == COMBCRYPT_OK { answer.len() } else { 0 };
        assert_eq!((job.status, job.result_len), (*status, result_len), "{}", name());
        let (found, written) = (self.memory(), output.len().min(lengths.iter().sum()));
        match *status {
            COMBCRYPT_OK => {
                // Padding that was removed stays behind the message.
                output[..written].fill(written.saturating_sub(answer.len()) as u8);
                output[..answer.len()].copy_from_slice(answer);
                tag.clone_from(&case.tag);
            }
            COMBCRYPT_ERROR_AUTHENTICATION | COMBCRYPT_ERROR_PADDING => output[..written].fill(0),
            _ => {}
        }
        assert_eq!(found, [input, output, tag], "{}", name());
    }
}

/// Makes the keys of all cases in one call.
fn make_keys(cases: &[Case], config: &combcrypt_config) -> Vec<*mut combcrypt_key> {
    let job = |case: &Case| {
        let name = CString::new(case.algorithm.name()).expect("no zero in a name");
        let is_short = sizes::is_short_tag(case.algorithm, case.tag_len);
        combcrypt_key_job {
            flags: if is_short { COMBCRYPT_KEY_HAZMAT_SHORT_TAG } else { 0 },
            status: -1,
            key: null_mut(),
            key_size: 0,
            // SAFETY: the name is a C string.
            algorithm: unsafe { combcrypt_algorithm_by_name(name.as_ptr()) },
            secret: case.key.as_ptr(),
            secret_len: case.key.len(),
            mac_secret: case.mac_key.as_ptr(),
            mac_secret_len: case.mac_key.len(),
            tag_len: case.tag_len,
        }
    };
    let mut jobs = Vec::from_iter(cases.iter().map(job));
    // SAFETY: the array has that many jobs, and their secrets lie in `cases`.
    assert_eq!(unsafe { combcrypt_key_new(jobs.as_mut_ptr(), jobs.len(), config) }, COMBCRYPT_OK);
    jobs.iter().map(|job| job.key).collect()
}

fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let [for_keys, config] = [(); 2].map(|()| {
        let [lanes, features] = input.arbitrary::<[u8; 2]>().unwrap_or_default();
        combcrypt_config { max_lanes: usize::from(lanes % 25), disable: features.into() }
    });
    let rng = &mut Rng::with_seed(input.arbitrary::<u8>()?.into());
    let (mut owners, mut packets) = (Vec::<Case>::new(), Vec::new());
    for _ in 0..input.int_in_range(1..=12)? {
        let case = if !owners.is_empty() && input.arbitrary()? {
            let owner = &owners[owners.len() - 1];
            case(input, owner.algorithm, Some(owner))?
        } else {
            let algorithm = *input.choose(&ALGORITHMS)?;
            owners.push(case(input, algorithm, None)?);
            owners[owners.len() - 1].clone()
        };
        // The model is slow, so copies of a case fill the lanes and the call's rounds of 256.
        let copies = *input.choose(&[1, 1, 1, 2, 2, 3, 5, 9, 17, 90])?;
        for _ in 0..copies.min(1 + 8192 / (1 + case.message.len())).min(300 - packets.len()) {
            let mut case = case.clone();
            if let Form::Chained(seed) = &mut case.form {
                *seed = rng.u64(..);
            }
            packets.push(Packet::new(input, &case, owners.len() - 1, rng)?);
        }
    }
    if input.arbitrary()? {
        rng.shuffle(&mut packets);
    }

    let (keys, before) = (make_keys(&owners, &for_keys), packets.iter().map(Packet::memory));
    let (before, mut jobs) = (Vec::from_iter(before), Vec::new());
    for packet in &mut packets {
        let mut job = packet.job(keys[packet.owner]);
        packet.bend(input, &mut job)?;
        jobs.push(job);
    }
    // SAFETY: each job points only into its own packet and to a live key, or has a null pointer or
    // an impossible length, which the interface promises to refuse.
    let summary = unsafe { combcrypt_run(jobs.as_mut_ptr(), jobs.len(), &config) };
    for ((packet, job), before) in packets.iter().zip(&jobs).zip(before) {
        packet.verify(job, before);
    }
    let mut failures = jobs.iter().map(|job| job.status).filter(|&it| it != COMBCRYPT_OK);
    assert_eq!(summary, failures.next().unwrap_or(COMBCRYPT_OK));
    // SAFETY: each key came from `combcrypt_key_new`, and no call is using it.
    keys.into_iter().for_each(|key| unsafe { combcrypt_key_free(key) });
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes ran out.
    let _ = check(&mut Unstructured::new(bytes));
});
