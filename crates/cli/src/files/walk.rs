//! Everything below a directory, in a fixed order and bounded memory.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// How many names of one directory are sorted at a time. A larger directory is read
/// several times, since a sort of all its names would need unbounded memory.
const PAGE: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    File,
    Directory,
    /// A symbolic link, a pipe, a socket or a device.
    Other,
}

/// Goes depth first, and follows no link.
pub struct Walk {
    open: Vec<Directory>,
    page: usize,
}

impl Walk {
    pub fn below(dir: PathBuf) -> Self {
        Self { open: vec![Directory::new(dir)], page: PAGE }
    }
}

impl Iterator for Walk {
    /// An error is that of a directory that could not be listed.
    type Item = (PathBuf, io::Result<Kind>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let directory = self.open.last_mut()?;
            match directory.next(self.page) {
                Ok(Some(Entry { name, kind })) => {
                    let path = directory.path.join(name);
                    if kind == Kind::Directory {
                        self.open.push(Directory::new(path.clone()));
                    }
                    return Some((path, Ok(kind)));
                }
                Ok(None) => _ = self.open.pop(),
                Err(error) => return Some((self.open.pop()?.path, Err(error))),
            }
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: OsString,
    kind: Kind,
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

/// The first `count` entries whose names sort after `after`.
fn first_entries(path: &Path, after: &OsString, count: usize) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name();
        if name > *after {
            let kind = match entry.file_type()? {
                kind if kind.is_file() => Kind::File,
                kind if kind.is_dir() => Kind::Directory,
                _ => Kind::Other,
            };
            entries.push(Entry { name, kind });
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
            let found = walk.map(|(path, kind)| kind.map(|_| path).unwrap());
            assert_eq!(found.collect::<Vec<_>>(), paths, "pages of {page}");
        }
    }
}
