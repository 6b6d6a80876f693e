//! The files that the arguments stand for, in a fixed order and bounded memory.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::text::is_stdin;

/// A file, or a directory that could not be listed.
type Item = super::pool::Item<(), (PathBuf, io::Error)>;

/// How many names of one directory are sorted at a time. A larger directory is read
/// several times, since a sort of all its names would need unbounded memory.
const PAGE: usize = 1 << 18;

pub fn items(arguments: &[PathBuf], recursive: bool) -> impl Iterator<Item = Item> {
    arguments.iter().flat_map(move |path| {
        let descend = recursive && !is_stdin(path) && path.is_dir();
        let file = || Item::File { path: path.clone(), is_regular: false, context: () };
        let open = Vec::from_iter(descend.then(|| Directory::new(path.clone())));
        (!descend).then(file).into_iter().chain(Walk { open, page: PAGE })
    })
}

/// Goes depth first, and follows no link.
struct Walk {
    open: Vec<Directory>,
    page: usize,
}

impl Iterator for Walk {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        loop {
            let directory = self.open.last_mut()?;
            match directory.next(self.page) {
                Ok(Some(Entry { name, is_dir })) => {
                    let path = directory.path.join(name);
                    if !is_dir {
                        return Some(Item::File { path, is_regular: true, context: () });
                    }
                    self.open.push(Directory::new(path));
                }
                Ok(None) => _ = self.open.pop(),
                Err(error) => return Some(Item::Note((self.open.pop()?.path, error))),
            }
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: OsString,
    is_dir: bool,
}

struct Directory {
    path: PathBuf,
    page: std::vec::IntoIter<Entry>,
    /// The next page holds the names after this one; `None` if there is no next page.
    resume_after: Option<OsString>,
}

impl Directory {
    fn new(path: PathBuf) -> Self {
        Self { path, page: Default::default(), resume_after: Some(OsString::new()) }
    }

    fn next(&mut self, page_len: usize) -> io::Result<Option<Entry>> {
        if self.page.len() == 0
            && let Some(after) = self.resume_after.take()
        {
            self.page = Default::default();
            let page = first_entries(&self.path, &after, page_len)?;
            self.resume_after = page.get(page_len - 1).map(|last| last.name.clone());
            self.page = page.into_iter();
        }
        Ok(self.page.next())
    }
}

/// The first `count` files and directories whose names sort after `after`.
fn first_entries(path: &Path, after: &OsString, count: usize) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        if name > *after && (kind.is_file() || kind.is_dir()) {
            entries.push(Entry { name, is_dir: kind.is_dir() });
        }
        if entries.len() > count + count / 2 {
            entries.select_nth_unstable(count);
            entries.truncate(count);
        }
    }
    entries.sort_unstable();
    entries.truncate(count);
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_of_several_pages_gives_each_file_once_in_order() {
        let dir = tempfile::tempdir().unwrap();
        let paths: Vec<_> = (0..24).map(|i| dir.path().join(format!("{i:02}"))).collect();
        paths.iter().for_each(|path| fs::write(path, "").unwrap());
        for page in [1, 2, 5, 8, 23, 24, 25] {
            let walk = Walk { open: vec![Directory::new(dir.path().into())], page };
            let found = walk.map(|item| match item {
                Item::File { path, .. } => path,
                _ => panic!("the directory could not be read"),
            });
            assert_eq!(found.collect::<Vec<_>>(), paths, "pages of {page}");
        }
    }
}
