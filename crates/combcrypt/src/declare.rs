//! Declarations that every public front repeats.

/// Declares the look-up and standard traits of an `Algorithm` that has a `name` field,
/// given its lists of constants.
macro_rules! declare_algorithm {
    ($($list:expr),+) => {
        impl Algorithm {
            /// Every algorithm of this module.
            pub fn all() -> impl Iterator<Item = &'static Self> {
                [$($list),+].into_iter().flatten().copied()
            }

            /// Finds an algorithm by its [name](Self::name), in any letter case.
            pub fn by_name(name: &str) -> Option<&'static Self> {
                Self::all().find(|algorithm| algorithm.name.eq_ignore_ascii_case(name))
            }

            /// The name, in lower case.
            pub fn name(&self) -> &'static str {
                self.name
            }
        }

        impl PartialEq for Algorithm {
            fn eq(&self, other: &Self) -> bool {
                self.name == other.name
            }
        }

        impl Eq for Algorithm {}

        impl std::fmt::Debug for Algorithm {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name)
            }
        }
    };
}

/// Declares public `Algorithm` constants, and `ALL`, the list of them.
macro_rules! declare_constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub static $name: Algorithm = $value;)*

        pub(crate) static ALL: &[&Algorithm] = &[$(&$name),*];
    };
}

/// Declares the `Key` of an `Algorithm` that has a `key: KeySpec` field. With `tagged`,
/// the key also fixes a tag length.
macro_rules! declare_key {
    () => {
        /// An expanded key. It can be shared between threads, and wipes itself on drop.
        #[derive(Clone)]
        pub struct Key {
            pub(crate) algorithm: &'static Algorithm,
            pub(crate) secret: $crate::key::Secret,
        }

        impl Algorithm {
            /// The length of a key in bytes; the usual one, if the algorithm takes several.
            pub fn key_len(&self) -> usize {
                self.key.len
            }
        }

        impl Key {
            /// Expands a key. Fails if the algorithm does not take its length.
            pub fn new(algorithm: &'static Algorithm, bytes: &[u8]) -> Result<Self, $crate::Error> {
                Ok(Self { algorithm, secret: $crate::key::Secret::new(&algorithm.key, bytes)? })
            }

            /// Expands many keys side by side. Each has its own result.
            pub fn new_batch(
                algorithm: &'static Algorithm,
                bytes: &[&[u8]],
                config: &$crate::Config,
            ) -> Vec<Result<Self, $crate::Error>> {
                let blank = |bytes: &&[u8]| {
                    let secret = $crate::key::Secret::blank(&algorithm.key, bytes.len())?;
                    Ok(Self { algorithm, secret })
                };
                let mut keys: Vec<Result<Self, $crate::Error>> = bytes.iter().map(blank).collect();
                let valid = keys.iter_mut().zip(bytes).filter_map(|(key, bytes)| {
                    Some((&algorithm.key, &mut key.as_mut().ok()?.secret, *bytes))
                });
                $crate::key::expand_all(valid, config);
                keys
            }

            /// Gives existing keys new bytes, side by side and without allocating.
            ///
            /// Each key keeps its algorithm and any tag length. After an error, no key has changed.
            pub fn rekey_batch(
                keys: &mut [Self],
                bytes: &[&[u8]],
                config: &$crate::Config,
            ) -> Result<(), $crate::BatchError> {
                $crate::key::check_all(keys.iter().map(|key| &key.algorithm.key), bytes)?;
                let keys = keys.iter_mut().zip(bytes);
                let keys = keys.map(|(key, bytes)| (&key.algorithm.key, &mut key.secret, *bytes));
                $crate::key::expand_all(keys, config);
                Ok(())
            }

            /// The algorithm that this key is for.
            pub fn algorithm(&self) -> &'static Algorithm {
                self.algorithm
            }
        }

        impl std::fmt::Debug for Key {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct("Key").field("algorithm", self.algorithm).finish_non_exhaustive()
            }
        }
    };
    (tagged) => {
        $crate::declare::declare_key!();

        impl Algorithm {
            /// The full length of a tag in bytes.
            pub fn tag_len(&self) -> usize {
                self.key.tag_len
            }
        }

        impl Key {
            /// Makes this key write and accept tags of `len` bytes, and no others.
            ///
            /// Fails if the algorithm does not allow that length. Each byte less makes a
            /// forgery at least 256 times likelier.
            pub fn with_tag_len(mut self, len: usize) -> Result<Self, $crate::Error> {
                self.secret.set_tag_len(&self.algorithm.key, len)?;
                Ok(self)
            }

            /// The length of this key's tags in bytes.
            pub fn tag_len(&self) -> usize {
                self.secret.tag_len()
            }
        }
    };
}

pub(crate) use {declare_algorithm, declare_constants, declare_key};
