//! Where each output goes, and what it must not replace.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::Args;
use crate::files::access::{Access, Identity, identity};
use crate::files::output::{Output, create_out_dir, dir_of};
use crate::screen::shown;

pub struct Targets<'a> {
    dir: &'a Path,
    force: bool,
    /// The inputs, their list and the key file.
    protected: HashSet<Identity>,
}

impl<'a> Targets<'a> {
    /// Refuses inputs that share a name, and creates the directory.
    pub fn new(args: &'a Args, files: &[PathBuf]) -> anyhow::Result<Self> {
        let mut names = HashMap::new();
        for path in files {
            if let Some(other) = path.file_name().and_then(|name| names.insert(name, path)) {
                let (other, path) = (shown(other), shown(path));
                bail!("{other} and {path} have the same name, so their outputs would clash");
            }
        }
        let dir = &args.out_dir;
        // All outputs share one directory, so it allows only what each input's directory does.
        let sources: HashSet<_> = files.iter().map(|path| dir_of(path)).collect();
        let allowed = sources.iter().filter_map(|it| Some(Access::of(it, &it.metadata().ok()?)));
        create_out_dir(dir, allowed.reduce(Access::and).unwrap_or(Access::PRIVATE_DIR))?;
        let read = files.iter().chain([&args.key_file]).chain(&args.list.files_from);
        let protected = read.filter_map(|path| identity(path, &path.metadata().ok()?)).collect();
        Ok(Self { dir, force: args.force, protected })
    }

    /// Starts the output for `input`, which was opened from `path`.
    pub fn create(&self, path: &Path, input: &File) -> anyhow::Result<Output> {
        let target = self.dir.join(path.file_name().context("this is not the name of a file")?);
        let access = Access::of(path, &input.metadata()?);
        Output::create(target, access, self.force, |old| self.protected.contains(old))
    }
}
