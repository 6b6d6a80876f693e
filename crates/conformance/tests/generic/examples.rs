//! The worked examples of NIST SP 800-38A, 38B and 38C, and of the standards that build on them.

use combcrypt_conformance::Case;

use crate::ways::{check_every_way, check_model, named, unhex};

const PLAINTEXT: &str = "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51\
                         30c81c46a35ce411e5fbc1191a0a52eff69f2445df4f9b17ad2b417be66c3710";

fn example(name: &str, message_len: usize) -> Case {
    let case = named(name, "NIST's example".into());
    let key = unhex(match case.algorithm.key_len() {
        16 => "2b7e151628aed2a6abf7158809cf4f3c",
        24 => "8e73b0f7da0e6452c810f32b809079e562f8ead2522c6b7b",
        _ => "603deb1015ca71be2b73aef0857d77811f352c073b6108d72d9810a30914dff4",
    });
    Case { key, message: unhex(&PLAINTEXT[..2 * message_len]), ..case }
}

fn check(cases: &[Case]) {
    check_model(cases);
    check_every_way(cases);
}

#[test]
fn the_five_ciphers_give_nists_examples() {
    check(
        &[
            (
                "aes-128-ecb",
                "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf\
                 43b1cd7f598ece23881b00e3ed0306887b0c785e27e8ad3f8223207104725dd4",
            ),
            (
                "aes-192-ecb",
                "bd334f1d6e45f25ff712a214571fa5cc974104846d0ad3ad7734ecb3ecee4eef\
                 ef7afd2270e2e60adce0ba2face6444e9a4b41ba738d6c72fb16691603c18e0e",
            ),
            (
                "aes-256-ecb",
                "f3eed1bdb5d2a03c064b5a7e3db181f8591ccb10d410ed26dc5ba74a31362870\
                 b6ed21b99ca6f4f9f153e7b1beafed1d23304b7a39f9f3ff067d8d8f9e24ecc7",
            ),
            (
                "aes-128-cbc",
                "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2\
                 73bed6b8e3c1743b7116e69e222295163ff1caa1681fac09120eca307586e1a7",
            ),
            (
                "aes-192-cbc",
                "4f021db243bc633d7178183a9fa071e8b4d9ada9ad7dedf4e5e738763f69145a\
                 571b242012fb7ae07fa9baac3df102e008b0e27988598881d920a9e64f5615cd",
            ),
            (
                "aes-256-cbc",
                "f58c4c04d6e5f1ba779eabfb5f7bfbd69cfc4e967edb808d679f777bc6702c7d\
                 39f23369a9d9bacfa530e26304231461b2eb05e2c39be9fcda6c19078c6a9d1b",
            ),
            (
                "aes-128-cfb",
                "3b3fd92eb72dad20333449f8e83cfb4ac8a64537a0b3a93fcde3cdad9f1ce58b\
                 26751f67a3cbb140b1808cf187a4f4dfc04b05357c5d1c0eeac4c66f9ff7f2e6",
            ),
            (
                "aes-192-cfb",
                "cdc80d6fddf18cab34c25909c99a417467ce7f7f81173621961a2b70171d3d7a\
                 2e1e8a1dd59b88b1c8e60fed1efac4c9c05f9f9ca9834fa042ae8fba584b09ff",
            ),
            (
                "aes-256-cfb",
                "dc7e84bfda79164b7ecd8486985d386039ffed143b28b1c832113c6331e5407b\
                 df10132415e54b92a13ed0a8267ae2f975a385741ab9cef82031623d55b1e471",
            ),
            (
                "aes-128-ofb",
                "3b3fd92eb72dad20333449f8e83cfb4a7789508d16918f03f53c52dac54ed825\
                 9740051e9c5fecf64344f7a82260edcc304c6528f659c77866a510d9c1d6ae5e",
            ),
            (
                "aes-192-ofb",
                "cdc80d6fddf18cab34c25909c99a4174fcc28b8d4c63837c09e81700c1100401\
                 8d9a9aeac0f6596f559c6d4daf59a5f26d9f200857ca6c3e9cac524bd9acc92a",
            ),
            (
                "aes-256-ofb",
                "dc7e84bfda79164b7ecd8486985d38604febdc6740d20b3ac88f6ad82a4fb08d\
                 71ab47a086e86eedf39d1c5bba97c4080126141d67f37be8538f5a8be740e484",
            ),
            (
                "aes-128-ctr",
                "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff\
                 5ae4df3edbd5d35e5b4f09020db03eab1e031dda2fbe03d1792170a0f3009cee",
            ),
            (
                "aes-192-ctr",
                "1abc932417521ca24f2b0459fe7e6e0b090339ec0aa6faefd5ccc2c6f4ce8e94\
                 1e36b26bd1ebc670d1bd1d665620abf74f78a7f6d29809585a97daec58c6b050",
            ),
            (
                "aes-256-ctr",
                "601ec313775789a5b7a7f504bbf3d228f443e3ca4d62b59aca84e990cacaf5c5\
                 2b0930daa23de94ce87017ba2d84988ddfc9c58db67aada613c2dd08457941a6",
            ),
        ]
        .map(|(name, ciphertext)| {
            let case = example(name, 64);
            let first = if name.ends_with("ctr") { 0xf0 } else { 0 };
            let nonce = (0..case.algorithm.nonce_len() as u8).map(|i| first + i).collect();
            Case { nonce, ciphertext: unhex(ciphertext), ..case }
        }),
    );
}

#[test]
fn cmac_gives_nists_examples() {
    check(
        &[
            ("aes-128-cmac", 0, "bb1d6929e95937287fa37d129b756746"),
            ("aes-128-cmac", 16, "070a16b46b4d4144f79bdd9dd04a287c"),
            ("aes-128-cmac", 40, "dfa66747de9ae63030ca32611497c827"),
            ("aes-128-cmac", 64, "51f0bebf7e3b9d92fc49741779363cfe"),
            ("aes-192-cmac", 0, "d17ddf46adaacde531cac483de7a9367"),
            ("aes-192-cmac", 16, "9e99a7bf31e710900662f65e617c5184"),
            ("aes-192-cmac", 40, "8a1de5be2eb31aad089a82e6ee908b0e"),
            ("aes-192-cmac", 64, "a1d5df0eed790f794d77589659f39a11"),
            ("aes-256-cmac", 0, "028962f61b7bf89efc6b551f4667d983"),
            ("aes-256-cmac", 16, "28a7023f452e8f82bd4bf28d8c37c35c"),
            ("aes-256-cmac", 40, "aaf3d8f1de5640c232f5b169b9c911e6"),
            ("aes-256-cmac", 64, "e1992190549f6ed5696a2c056c315410"),
        ]
        .map(|(name, len, tag)| Case { tag: unhex(tag), ..example(name, len) }),
    );
}

#[test]
fn ccm_gives_nists_examples() {
    let count = |first: usize, len: usize| (first..first + len).map(|byte| byte as u8).collect();
    check(
        &[
            (7, 8, "7162015b", "4dac255d"),
            (8, 16, "d2a1f0e051ea5f62081a7792073d593d", "1fc64fbfaccd"),
            (12, 20, "e3b201a9f5b71a7a9b1ceaeccd97e70b6176aad9a4428aa5", "484392fbc1b09951"),
            (
                13,
                65536,
                "69915dad1e84c6376a68c2967e4dab615ae0fd1faec44cc484828529463ccf72",
                "b4ac6bec93e8598e7f0dadbcea5b",
            ),
        ]
        .map(|(nonce_len, aad_len, ciphertext, tag)| Case {
            key: count(0x40, 16),
            nonce: count(0x10, nonce_len),
            aad: count(0, aad_len),
            message: count(0x20, ciphertext.len() / 2),
            ciphertext: unhex(ciphertext),
            tag: unhex(tag),
            tag_len: tag.len() / 2,
            ..example("aes-128-ccm", 0)
        }),
    );
}

#[test]
fn xcbc_gives_the_examples_of_rfc_3566() {
    let count = |len: u8| Vec::from_iter(0..len);
    let examples = [
        (count(0), "75f0251d528ac01c4573dfd584d79f29"),
        (count(3), "5b376580ae2f19afe7219ceef172756f"),
        (count(16), "d2a246fa349b68a79998a4394ff7a263"),
        (count(20), "47f51b4564966215b8985c63055ed308"),
        (count(32), "f54f0ec8d2b9f3d36807734bd5283fd4"),
        (count(34), "becbb3bccdb518a30677d5481fb6b4d8"),
        (vec![0; 1000], "f0dafee895db30253761103b5d84528f"),
    ];
    for tag_len in [16, 12] {
        check(&examples.clone().map(|(message, tag)| Case {
            key: count(16),
            message,
            tag: unhex(&tag[..2 * tag_len]),
            tag_len,
            ..named("aes-128-xcbc", "RFC 3566".into())
        }));
    }
}

/// The nonce is the sender's address, the frame counter and the security level.
#[test]
fn ccm_star_gives_the_data_frame_of_ieee_802_15_4() {
    check(&[Case {
        key: (0xc0..=0xcf).collect(),
        nonce: unhex("acde4800000000010000000504"),
        message: unhex("61626364"),
        ciphertext: unhex("d43e022b"),
        ..named("aes-128-ccm-star-no-tag", "annex C of IEEE 802.15.4-2006".into())
    }]);
}
