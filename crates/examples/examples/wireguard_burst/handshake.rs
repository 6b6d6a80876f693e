//! A recorded WireGuard handshake, which stands in for a live one. **Its keys are public.**

/// The initiator's message, in hex.
pub const INITIATION: &str = "\
    01000000010000004c851fc5046a9493c0698d9ab7da0376bbb9deb6dbfcedc4dc887b5ffa279a6b1afb822d\
    1b78e7058582f0965613f91122047f48ef6f7f4d3b3f9b43dbd2de04d8f2017352ccec1688897972649cff7d\
    5ed6e962a75b7a9aa555c61dac101ef95ed36d254760d36ec8e996a69ebfc0dd2522c4557b3d3fc079d6925a\
    00000000000000000000000000000000";

/// The responder's message, in hex.
pub const RESPONSE: &str = "\
    020000000200000001000000199bea70e109c6967244583589615474eb7042a0e8d2ca6ccd8f56c086621f06\
    67846c87deaee7f985062fbf53c9deb7a85ff8b39fd815be39222ff4f4fe34d7000000000000000000000000\
    00000000";

/// The number by which the responder knows the session.
pub const RECEIVER: u32 = 2;

/// The key with which the initiator sends, in hex.
pub const SENDING_KEY: &str = "1e6bfccb178e8b4362fbe1761e2a7f7280050307aca76dc4627cf662b822ff22";

/// What Wireshark needs to follow the handshake, and so to work out that key for itself.
pub const KEY_LOG: &str = "\
LOCAL_STATIC_PRIVATE_KEY = SEhISEhISEhISEhISEhISEhISEhISEhISEhISEhISEg=
REMOTE_STATIC_PUBLIC_KEY = 7zi0q9FLCpGcvmg59hhbl9MmB77jWcbFPBLMdZeGfVk=
LOCAL_EPHEMERAL_PRIVATE_KEY = WFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFg=
";
