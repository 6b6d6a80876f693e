//! Where each output goes, and what it must not replace.
//!
//! A record of every input would grow with their number. But no link is followed below the
//! output directory, so an output can only land on an input that really lies in there. Those
//! roots are recorded, and there are seldom any.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::hash::BuildHasher;
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};

use super::Args;
use super::roots::{Root, Roots};
use crate::files::access::{Access, identity};
use crate::files::output::{Output, Taken, create_out_dir, would_harm};
use crate::screen::shown;

/// A file to seal or open.
pub struct Task {
    pub input: PathBuf,
    /// The output's path from the output directory.
    pub relative: PathBuf,
}

pub struct Layout<'a> {
    dir: &'a Path,
    force: bool,
    /// The files and trees that the call reads in `dir`, by their paths from there.
    protected: HashSet<PathBuf>,
    claims: Claims,
    /// Whether roots start from different directories, so that different files may share an output.
    has_many_bases: bool,
}

/// How many roots lead to each path, by its hash. This only chooses the words of an error, so it
/// stops growing at a limit.
#[derive(Default)]
struct Claims(HashMap<u64, usize>);

impl Claims {
    const LIMIT: usize = 50_000;

    fn add(&mut self, relative: &Path) {
        let hash = self.0.hasher().hash_one(relative);
        if self.0.len() < Self::LIMIT || self.0.contains_key(&hash) {
            *self.0.entry(hash).or_default() += 1;
        }
    }

    /// Whether several roots lead to an output, or to trees that hold it.
    fn is_shared(&self, relative: &Path) -> bool {
        let counts =
            relative.ancestors().filter_map(|it| self.0.get(&self.0.hasher().hash_one(it)));
        counts.sum::<usize>() > 1
    }
}

impl<'a> Layout<'a> {
    /// Refuses a call whose outputs would become inputs or clash, and creates the directory.
    pub fn new(args: &Args, dir: &'a Path, roots: &mut Roots<'_>) -> anyhow::Result<Self> {
        let real_dir = real_path(dir).with_context(|| format!("cannot create {}", shown(dir)))?;
        let mut protected = HashSet::new();
        let mut protect = |real: &Path| {
            protected.extend(real.strip_prefix(&real_dir).map(Path::to_owned));
        };
        let others = [&args.key_file].into_iter().chain(&args.list.files_from);
        others.flat_map(fs::canonicalize).for_each(|real| protect(&real));

        let mut first: Option<Root> = None;
        let (mut claims, mut has_many_bases) = (Claims::default(), false);
        for root in roots.iter()? {
            let root = root?;
            claims.add(&root.relative);
            // Without --force no file is replaced, so only trees can come to harm.
            if (args.force || (args.recursive && root.path.is_dir()))
                && let Ok(real) = root.path.canonicalize()
            {
                ensure!(
                    !(args.recursive && real_dir.starts_with(&real)),
                    "the outputs would be among the inputs in {}; choose an --out-dir outside it",
                    shown(&root.path)
                );
                protect(&real);
            }
            match &first {
                Some(first) if args.force && first.base != root.base => bail!(
                    "{} and {} start from different directories, so with --force one output \
                     could replace another; list all files from one directory",
                    shown(&first.path),
                    shown(&root.path)
                ),
                Some(first) => has_many_bases |= first.base != root.base,
                None => first = Some(root),
            }
        }

        let base = first.iter().flat_map(|root| root.base.ancestors()).find(|it| it.is_dir());
        let base = base.unwrap_or(Path::new("."));
        create_out_dir(
            dir,
            base.metadata().map_or(Access::PRIVATE_DIR, |it| Access::of(base, &it)),
        )?;
        Ok(Self { dir, force: args.force, protected, claims, has_many_bases })
    }

    /// Makes sure of one directory for outputs, whose parent exists. `source` is its model.
    pub fn create_dir(&self, source: &Path, relative: &Path) -> anyhow::Result<()> {
        let target = self.target(relative)?;
        create_like(source, &target).with_context(|| format!("cannot create {}", shown(&target)))
    }

    /// Starts the output of a task, given its input's metadata.
    pub fn create(&self, task: &Task, input: &Metadata) -> anyhow::Result<Output> {
        let is_input = |old: &_| identity(&task.input, input).as_ref() == Some(old);
        let access = Access::of(&task.input, input);
        Output::create(self.target(&task.relative)?, access, self.force, is_input)
    }

    /// Writes the whole output of a task.
    pub fn write(&self, task: &Task, input: &Metadata, bytes: &[u8]) -> anyhow::Result<()> {
        let fill = |mut output: Output| output.write(bytes).and_then(|()| output.finish());
        // Looking for an old file first takes a tenth of a short file's time, and there seldom
        // is one. A new output never replaces it, and the second attempt then tells the cause.
        let as_new =
            || Output::create_new(self.target(&task.relative)?, Access::of(&task.input, input));
        if !self.force && as_new().and_then(fill).is_ok() {
            return Ok(());
        }
        fill(self.create(task, input)?)
    }

    /// Rewords the error of a task whose output's name is taken, where --force is no remedy.
    pub fn explain(&self, task: &Task, error: anyhow::Error) -> anyhow::Error {
        let Some(Taken::Before(name) | Taken::Meanwhile(name)) = error.downcast_ref() else {
            return error;
        };
        if self.claims.is_shared(&task.relative) {
            anyhow!(
                "{name} exists, and more than one input of this call leads to it, so this one was \
                 left out; name each file once, and give different files their own --out-dir"
            )
        } else if self.has_many_bases {
            anyhow!("{name} exists, perhaps as another input's output; choose another --out-dir")
        } else {
            error
        }
    }

    fn target(&self, relative: &Path) -> anyhow::Result<PathBuf> {
        let target = self.dir.join(relative);
        let is_read = |path: &Path| !path.as_os_str().is_empty() && self.protected.contains(path);
        ensure!(
            self.protected.is_empty() || !relative.ancestors().any(is_read),
            would_harm(&target)
        );
        Ok(target)
    }
}

/// Creates a directory that is no more open than `source`, unless there is one.
fn create_like(source: &Path, target: &Path) -> io::Result<()> {
    match Access::of(source, &source.metadata()?).create_dir(target) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let is_dir = target.symlink_metadata()?.is_dir();
            if is_dir { Ok(()) } else { Err(io::Error::other("a file or a link has this name")) }
        }
        created => created,
    }
}

/// Like `canonicalize`, for a path whose last parts need not exist yet.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    Ok(real)
}
