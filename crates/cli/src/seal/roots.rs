//! The files and directories that the call names, and the path of each in the output directory.

use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::SpooledTempFile;

use super::Args;
use crate::files::list::next_exact;
use crate::screen::shown;
use crate::text::is_stdin;

/// A longer list goes to a temporary file.
const LIST_IN_MEMORY: usize = 1 << 20;

/// A file or a directory to read.
pub struct Root {
    pub path: PathBuf,
    /// The directory that the output directory stands for.
    pub base: PathBuf,
    /// Its path from `base`, and so that of its output from the output directory.
    pub relative: PathBuf,
}

/// They can be gone through more than once, so that all are checked before anything is written.
pub enum Roots<'a> {
    Arguments {
        paths: &'a [PathBuf],
        base: PathBuf,
    },
    /// Each name ends with NUL.
    Listed(SpooledTempFile),
}

pub type RootIter<'a> = Box<dyn Iterator<Item = io::Result<Root>> + Send + 'a>;

impl<'a> Roots<'a> {
    pub fn new(args: &'a Args) -> anyhow::Result<Self> {
        match args.list.bounded()? {
            Some(names) => Self::listed(names),
            None => Self::arguments(&args.files, args.recursive),
        }
    }

    fn listed(names: impl Iterator<Item = anyhow::Result<PathBuf>>) -> anyhow::Result<Self> {
        const FAILURE: &str = "cannot keep the list in a temporary file";
        let mut copy = BufWriter::new(SpooledTempFile::new(LIST_IN_MEMORY));
        for name in names {
            let name = name?.into_os_string().into_encoded_bytes();
            copy.write_all(&name).and_then(|()| copy.write_all(&[0])).context(FAILURE)?;
        }
        Ok(Self::Listed(copy.into_inner().map_err(|error| error.into_error()).context(FAILURE)?))
    }

    fn arguments(paths: &'a [PathBuf], recursive: bool) -> anyhow::Result<Self> {
        let mut base: Option<PathBuf> = None;
        for path in paths {
            ensure!(
                !is_stdin(path),
                "standard input has no name for --out-dir; name the FILEs, or leave --out-dir out"
            );
            let mut dir = absolute(path).with_context(|| shown(path))?;
            if !(recursive && path.is_dir()) {
                dir.pop();
            }
            let base = base.get_or_insert_with(|| dir.clone());
            while !dir.starts_with(&base) {
                ensure!(base.pop(), "the FILEs are on different drives; give each drive a call");
            }
        }
        Ok(Self::Arguments { paths, base: base.unwrap_or_default() })
    }

    pub fn iter(&mut self) -> io::Result<RootIter<'_>> {
        Ok(match self {
            Self::Arguments { paths, base } => Box::new(paths.iter().map(|path| {
                let relative =
                    absolute(path)?.components().skip(base.components().count()).collect();
                Ok(Root { path: path.clone(), base: base.clone(), relative })
            })),
            Self::Listed(copy) => {
                copy.rewind()?;
                let mut copy = BufReader::new(copy);
                let names = std::iter::from_fn(move || next_exact(&mut copy).transpose());
                Box::new(names.map(|path| path.map(as_listed)))
            }
        })
    }
}

/// As in tar, a listed path loses its root and everything up to its last `..`.
pub fn as_listed(path: PathBuf) -> Root {
    let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
    let base_len = path.components().count() - path.components().rev().take_while(is_name).count();
    let base = Path::new(".").components().chain(path.components().take(base_len)).collect();
    Root { base, relative: path.components().skip(base_len).collect(), path }
}

/// The path from the root, without `..`. Links keep their names unless a `..` follows them.
fn absolute(path: &Path) -> io::Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            if plain.is_symlink() {
                plain = plain.canonicalize()?;
            }
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Ok(plain)
}
