//! Declarations that every public front repeats.

/// Declares the look-up and standard traits of an `Algorithm` that has the fields `name` and
/// `family`, given its lists of constants.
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

            /// The family whose back end runs it. For a cipher with HMAC, that of the cipher.
            pub fn family(&self) -> $crate::family::Family {
                self.family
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

/// Declares the methods that all keys have, for a `Key` with the fields `algorithm` and `secret`, and
/// an `Algorithm` with a `key: KeySpec`. With `tagged`, the key also fixes a tag length.
macro_rules! key_methods {
    () => {
        impl Algorithm {
            /// The length of a key in bytes; the usual one, if the algorithm takes several.
            pub fn key_len(&self) -> usize {
                self.key.len
            }
        }

        impl Key {
            /// Expands a key. Fails if the algorithm does not take its length.
            pub fn new(algorithm: &'static Algorithm, bytes: &[u8]) -> Result<Self, $crate::Error> {
                Ok(Self {
                    algorithm,
                    secret: $crate::batch::key::Secret::new(&algorithm.key, bytes)?,
                })
            }

            /// Expands many keys side by side. Each has its own result.
            pub fn new_batch(
                algorithm: &'static Algorithm,
                bytes: &[&[u8]],
                config: &$crate::Config,
            ) -> Vec<Result<Self, $crate::Error>> {
                let blank = |bytes: &&[u8]| {
                    let secret = $crate::batch::key::Secret::blank(&algorithm.key, bytes.len())?;
                    Ok(Self { algorithm, secret })
                };
                let mut keys: Vec<Result<Self, $crate::Error>> = bytes.iter().map(blank).collect();
                let valid = keys.iter_mut().zip(bytes).filter_map(|(key, bytes)| {
                    Some((&algorithm.key, &mut key.as_mut().ok()?.secret, *bytes))
                });
                $crate::batch::key::expand_all(valid, config);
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
                $crate::batch::key::check_all(keys.iter().map(|key| &key.algorithm.key), bytes)?;
                Self::rekey_each(keys.iter_mut().zip(bytes.iter().copied()), config, |_, _| {});
                Ok(())
            }

            /// For the C library: how many bytes [`blank_in`](Self::blank_in) needs.
            #[doc(hidden)]
            pub fn memory_len(algorithm: &Algorithm) -> usize {
                16 * algorithm.key.blocks
            }

            /// For the C library: a key in `memory`, which starts on a multiple of 16. It must
            /// not be used before [`rekey_each`](Self::rekey_each) has given it bytes.
            #[doc(hidden)]
            pub fn blank_in(
                algorithm: &'static Algorithm,
                memory: &'static mut [std::mem::MaybeUninit<u8>],
            ) -> Result<Self, $crate::Error> {
                Ok(Self {
                    algorithm,
                    secret: $crate::batch::key::Secret::blank_in(&algorithm.key, memory)?,
                })
            }

            /// For the bindings: like [`rekey_batch`](Self::rekey_batch), for keys that are not
            /// neighbours. It leaves a key alone if its bytes have a wrong length, and calls
            /// `refused` with its position.
            #[doc(hidden)]
            pub fn rekey_each<'k>(
                keys: impl Iterator<Item = (&'k mut Self, &'k [u8])>,
                config: &$crate::Config,
                mut refused: impl FnMut(usize, $crate::Error),
            ) {
                let valid = keys.enumerate().filter_map(|(index, (key, bytes))| {
                    let spec = &key.algorithm.key;
                    (spec.check_len)(bytes.len()).map_err(|error| refused(index, error)).ok()?;
                    Some((spec, &mut key.secret, bytes))
                });
                $crate::batch::key::expand_all(valid, config);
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
        $crate::declare::key_methods!();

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

pub(crate) use {declare_algorithm, declare_constants, key_methods};
