//! The reader of `combcrypt batch`: any bytes get one well-formed answer for each job.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut output = Vec::new();
    combcrypt_cli::answer_jobs(input, &mut output).expect("memory never fails to be read");
    let output = String::from_utf8(output).expect("answers in UTF-8");
    for line in output.split_terminator('\n') {
        // An `id` is echoed as it came, so it may hold what a `Value` cannot, such as 1e999.
        let answer: std::collections::BTreeMap<String, &serde_json::value::RawValue> =
            serde_json::from_str(line).expect("an object on each line");
        let has_result =
            ["ct", "key", "msg", "tag"].iter().any(|&field| answer.contains_key(field));
        assert!(!(has_result && answer.contains_key("error")), "{line}");
    }
    // Other input may start with a byte-order mark, which changes where its lines end.
    if input.is_ascii() {
        let lines = input.split(|&byte| byte == b'\n');
        let jobs = lines.filter(|line| !line.trim_ascii().is_empty()).count();
        assert_eq!(output.split_terminator('\n').count(), jobs);
    }
});
