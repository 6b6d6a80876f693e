//! Where each output goes, and what it must not replace.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, bail, ensure};

use super::Args;
use super::output::Output;
use crate::screen::shown;

pub struct Targets<'a> {
    dir: &'a Path,
    force: bool,
    /// The inputs and the key file.
    protected: HashSet<Identity>,
}

impl<'a> Targets<'a> {
    /// Refuses inputs that share a name, and creates the directory.
    pub fn new(args: &'a Args) -> anyhow::Result<Self> {
        let mut names = HashMap::new();
        for path in &args.files {
            if let Some(other) = path.file_name().and_then(|name| names.insert(name, path)) {
                let (other, path) = (shown(other), shown(path));
                bail!("{other} and {path} have the same name, so their outputs would clash");
            }
        }
        let dir = &args.out_dir;
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", shown(dir)))?;
        let read = args.files.iter().chain([&args.key_file]);
        let protected = read.filter_map(|path| identity(path).ok()).collect();
        Ok(Self { dir, force: args.force, protected })
    }

    /// Starts the output for `input`.
    pub fn create(&self, input: &Path) -> anyhow::Result<Output<'a>> {
        let target = self.dir.join(input.file_name().context("this is not the name of a file")?);
        let exists = target.symlink_metadata().is_ok();
        if exists {
            let name = shown(&target);
            ensure!(
                !identity(&target).is_ok_and(|target| self.protected.contains(&target)),
                "the output would replace {name}, which this call reads; choose another --out-dir"
            );
            ensure!(!target.is_dir(), "{name} is a directory");
            ensure!(self.force, "{name} exists; --force replaces it");
        }
        Output::create(self.dir, target, exists)
    }
}

/// The same for all paths that lead to one file.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = std::path::PathBuf;

#[cfg(unix)]
fn identity(path: &Path) -> io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> io::Result<Identity> {
    path.canonicalize()
}
