//! `--files-from`, in the forms that people's lists have.

use crate::crypt::keyed;
use crate::sandbox::Sandbox;
use crate::sum::ABC;

fn with_two_files() -> Sandbox {
    let sandbox = Sandbox::new();
    ["a b", "é"].iter().for_each(|name| sandbox.write(name, "abc"));
    sandbox
}

#[test]
fn a_list_gives_the_same_files_however_it_was_saved() {
    let (sandbox, windows) = (with_two_files(), "\u{feff}a b\r\n\r\n \r\né\r\n\r\n");
    for (option, list) in [
        ("", "a b\né".as_bytes().to_vec()),
        ("", windows.as_bytes().to_vec()),
        ("", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("-0", "a b\0\0é\0".as_bytes().to_vec()),
        ("--null", "a b\0é".as_bytes().to_vec()),
    ] {
        sandbox.write("list", &list);
        for source in ["list", "-"] {
            let ran = sandbox.combcrypt(&format!("sum --files-from {source} {option}")).feed(&list);
            assert_eq!(ran.ok(), format!("{ABC}  a b\n{ABC}  é\n"));
        }
    }
    assert_eq!(sandbox.combcrypt("sum --files-from -").run().ok(), "");
}

#[test]
fn a_list_of_another_form_is_refused_with_its_cause_before_anything_is_written() {
    let (sandbox, long) = (keyed(), "x".repeat(13_000));
    for (option, list, message) in [
        ("", "KEY\0b\0", "need -0"),
        ("", "KEY\rb\r", "line 1 holds a carriage return"),
        ("", &format!("KEY\n{long}\n"), "line 2: a name may have at most 12 KiB"),
        ("-0", "KEY\nb\n", "-0 expects NULs"),
        ("-0", &long, "within 12 KiB"),
        ("-0", &"\0".repeat(13_000), "within 12 KiB"),
        // The limit falls inside the name, which must not be read as two.
        ("-0", &format!("{}KEYKEY\0", "\0".repeat((12 << 10) - 2)), "within 12 KiB"),
        ("KEY", "KEY\n", "cannot be used with"),
    ] {
        let call = "enc aes-128-ecb --key-file KEY --out-dir out --files-from -";
        sandbox.combcrypt(&format!("{call} {option}")).feed(list).fails(2, message);
        let call = "seal --key-file KEY --out-dir out --files-from -";
        sandbox.combcrypt(&format!("{call} {option}")).feed(list).fails(2, message);
        assert!(!sandbox.path("out").exists());
        _ = sandbox.combcrypt(&format!("sum --files-from - {option}")).feed(list).fails(1, message);
    }
}

#[test]
fn a_name_that_its_list_has_spoilt_is_reported_with_the_cause() {
    let sandbox = keyed();
    for (name, cause) in
        [("KEY ", "ends with a blank"), ("\tKEY", "starts with a blank"), ("\"KEY\"", "quotes")]
    {
        let keyed = "--key-file KEY --out-dir out";
        for call in ["sum".to_owned(), format!("seal {keyed}"), format!("enc aes-128-ecb {keyed}")]
        {
            sandbox.combcrypt(&format!("{call} --files-from -")).feed(name).fails(1, cause);
        }
    }
    let list = format!("{ABC}  KEY\r{ABC}  KEY\r");
    sandbox.combcrypt("sum -c").feed(list).fails(1, "carriage return");
}

#[test]
fn listed_files_get_the_ivs_that_they_would_get_as_arguments() {
    let sandbox = keyed();
    let names: Vec<_> = (0..6000).map(|index| format!("f{index}")).collect();
    names.iter().for_each(|name| sandbox.write(name, [0; 16]));
    let enc = "enc aes-128-ctr --key-file KEY --iv-sequence 0 --out-dir";
    sandbox.combcrypt(&format!("{enc} given")).args(&names).run().ok();
    sandbox.combcrypt(&format!("{enc} listed --files-from -")).feed(names.join("\r\n\r\n")).ok();
    sandbox.combcrypt(&format!("{enc} none --files-from -")).run().ok();
    let read = |dir: &str| Vec::from_iter(names.iter().map(|n| sandbox.read(format!("{dir}/{n}"))));
    assert_eq!(read("listed"), read("given"));
    assert_eq!(std::collections::HashSet::<_>::from_iter(read("listed")).len(), names.len());
}
