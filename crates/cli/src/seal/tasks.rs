//! Turns the roots into files, and creates the directories that their outputs need.
//!
//! A tree's files come in the order of the file system, since sorting would hold a whole
//! directory in memory.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use walkdir::{DirEntry, WalkDir};

use super::layout::{Layout, Task};
use super::roots::{Root, RootIter};
use crate::screen::{Failures, shown};

/// A task, by the kind of its input.
pub enum Listed {
    File(Task),
    /// A pipe or a device that the call names. It can be opened only once.
    Pipe(Task),
}

/// It reports what cannot become a task, and goes on.
pub struct Tasks<'a> {
    roots: RootIter<'a>,
    /// How many directories of a tree may be open at once, if trees are taken at all.
    open_dirs: Option<usize>,
    layout: &'a Layout<'a>,
    failures: &'a Failures<'a>,
    tree: Option<(Root, walkdir::IntoIter)>,
    /// The directory for outputs that was made sure of last.
    last_dir: PathBuf,
    /// The tasks and the failures so far.
    count: usize,
    /// Why the roots ended early.
    error: Option<io::Error>,
}

impl<'a> Tasks<'a> {
    pub fn new(
        roots: RootIter<'a>,
        open_dirs: Option<usize>,
        layout: &'a Layout<'a>,
        failures: &'a Failures<'a>,
    ) -> Self {
        let last_dir = PathBuf::new();
        Self { roots, open_dirs, layout, failures, tree: None, last_dir, count: 0, error: None }
    }

    /// Returns the number of files, with those that failed.
    pub fn finish(self) -> anyhow::Result<usize> {
        self.error.map_or(Ok(self.count), Err).context("cannot list the inputs")
    }

    fn enter(&mut self, root: Root) -> anyhow::Result<Option<Listed>> {
        let kind = root.path.metadata()?.file_type();
        if kind.is_dir() {
            let open_dirs = self.open_dirs.context("this is a directory; -r takes its files")?;
            self.create_dirs(&root.base, &root.relative)?;
            let walk = WalkDir::new(&root.path).min_depth(1).max_open(open_dirs).into_iter();
            self.tree = Some((root, walk));
            return Ok(None);
        }
        self.create_dirs(&root.base, root.relative.parent().unwrap_or(Path::new("")))?;
        let task = Task { input: root.path, relative: root.relative };
        Ok(Some(if kind.is_file() { Listed::File(task) } else { Listed::Pipe(task) }))
    }

    /// Makes sure of `relative` and of each directory above it.
    fn create_dirs(&mut self, base: &Path, relative: &Path) -> anyhow::Result<()> {
        let missing = relative.ancestors().take_while(|dir| !self.last_dir.starts_with(dir));
        for dir in Vec::from_iter(missing).into_iter().rev() {
            self.layout.create_dir(&base.join(dir), dir)?;
            dir.clone_into(&mut self.last_dir);
        }
        Ok(())
    }

    /// Deals with one entry of the current tree.
    fn visit(&mut self, entry: &DirEntry) -> anyhow::Result<Option<Listed>> {
        let (path, kind) = (entry.path(), entry.file_type());
        let (root, walk) = self.tree.as_mut().expect("an entry comes from a tree");
        let relative = root.relative.join(path.strip_prefix(&root.path)?);
        if kind.is_file() {
            return Ok(Some(Listed::File(Task { input: path.to_owned(), relative })));
        } else if kind.is_dir() {
            self.layout.create_dir(path, &relative).inspect_err(|_| walk.skip_current_dir())?;
        } else {
            self.failures.warn(format_args!("skipping {}: not a regular file", shown(path)));
        }
        Ok(None)
    }
}

impl Iterator for Tasks<'_> {
    type Item = Listed;

    fn next(&mut self) -> Option<Listed> {
        while self.error.is_none() {
            let entry = self.tree.as_mut().and_then(|(root, walk)| Some((root, walk.next()?)));
            let (listed, path) = match entry {
                Some((_, Ok(entry))) => (self.visit(&entry), entry.into_path()),
                Some((root, Err(error))) => {
                    let path = error.path().unwrap_or(&root.path).to_owned();
                    let cause = error.io_error().map_or(error.to_string(), io::Error::to_string);
                    (Err(anyhow!(cause)), path)
                }
                None => {
                    let root = self.roots.next()?.map_err(|error| self.error = Some(error)).ok()?;
                    let path = root.path.clone();
                    (self.enter(root), path)
                }
            };
            self.count += usize::from(!matches!(listed, Ok(None)));
            match listed {
                Ok(None) => {}
                Ok(listed) => return listed,
                Err(error) => self.failures.report(&path, error),
            }
        }
        None
    }
}
