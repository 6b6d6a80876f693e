//! One key for a whole column, or one for each row.

use combcrypt::{Config, Error, aead, hazmat, mac};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::columns::Fault;

type Expand<K> = Box<dyn Fn(&[&[u8]]) -> Vec<Result<K, Error>> + Send + Sync>;

pub struct Keys<K> {
    /// The key. With a key per row, a stand-in that only tells the algorithm and tag length.
    pub first: K,
    per_row: Option<Expand<K>>,
}

impl<K> Keys<K> {
    /// No `secret` means that each row brings its own.
    fn new(secret: Option<&[u8]>, key_len: usize, expand: Expand<K>) -> PyResult<Self> {
        let stand_in: Vec<u8> = (0..).take(key_len).collect();
        let first = expand(&[secret.unwrap_or(&stand_in)]).remove(0);
        let first = first.map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(Self { first, per_row: secret.is_none().then_some(expand) })
    }

    /// The keys of a batch. Those per row are expanded side by side, and wiped with the result.
    pub fn expand(&self, secrets: &[&[u8]]) -> BatchKeys<'_, K> {
        self.per_row.as_ref().map_or(BatchKeys::One(&self.first), |f| BatchKeys::Each(f(secrets)))
    }
}

pub enum BatchKeys<'k, K> {
    One(&'k K),
    Each(Vec<Result<K, Error>>),
}

impl<K> BatchKeys<'_, K> {
    #[inline]
    pub fn get(&self, row: usize) -> Result<&K, Fault> {
        match self {
            Self::One(key) => Ok(key),
            Self::Each(keys) => keys[row].as_ref().map_err(|&error| error.into()),
        }
    }
}

/// Declares the constructor for a front whose keys fix a tag length.
macro_rules! tagged {
    ($front:ident) => {
        impl Keys<$front::Key> {
            pub fn $front(
                algorithm: &'static $front::Algorithm,
                secret: Option<&[u8]>,
                tag_len: Option<usize>,
            ) -> PyResult<Self> {
                let tag_len = tag_len.unwrap_or(algorithm.tag_len());
                let expand = move |secrets: &[&[u8]]| {
                    let keys = $front::Key::new_batch(algorithm, secrets, &Config::new());
                    keys.into_iter().map(|key| key?.with_tag_len(tag_len)).collect()
                };
                Self::new(secret, algorithm.key_len(), Box::new(expand))
            }
        }
    };
}

tagged!(aead);
tagged!(mac);

impl Keys<hazmat::Key> {
    pub fn hazmat(algorithm: &'static hazmat::Algorithm, secret: Option<&[u8]>) -> PyResult<Self> {
        let expand =
            move |secrets: &[&[u8]]| hazmat::Key::new_batch(algorithm, secrets, &Config::new());
        Self::new(secret, algorithm.key_len(), Box::new(expand))
    }
}
