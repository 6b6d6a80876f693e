//! `--files-from`: the names of the inputs, read from a file or a pipe.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::screen::shown;
use crate::text::{self, Lines, is_stdin, to_path};

/// Three times the longest path that Linux opens.
const NAME_LIMIT_KIB: usize = 12;
/// For the commands that read the whole list before they write anything.
const MAX_NAMES: usize = 10_000_000;
const MAX_GIB: usize = 1;

/// Flatten this beside an argument called `files`.
#[derive(clap::Args)]
pub struct ListOptions {
    /// Take the FILEs from LIST, one on each line; `-` is standard input
    #[arg(long, value_name = "LIST", conflicts_with = "files")]
    pub files_from: Option<PathBuf>,

    /// Each name in LIST ends with NUL, as `find -print0` writes them
    #[arg(short = '0', long, requires = "files_from", conflicts_with = "files")]
    null: bool,
}

impl ListOptions {
    /// The names as they arrive, if there is a list. An error is the last item.
    pub fn stream(&self) -> anyhow::Result<Option<impl Iterator<Item = anyhow::Result<PathBuf>>>> {
        let Some(list) = &self.files_from else { return Ok(None) };
        let names = Names::new(text::open(list).with_context(|| shown(list))?, self.null);
        Ok(Some(names.map(|name| name.with_context(|| shown(list)))))
    }

    /// Like [`stream`](Self::stream), for a caller that keeps the names.
    pub fn bounded(&self) -> anyhow::Result<Option<impl Iterator<Item = anyhow::Result<PathBuf>>>> {
        let mut bytes = 0;
        let count = move |(index, name): (usize, anyhow::Result<PathBuf>)| {
            let name = name?;
            bytes += name.as_os_str().len();
            ensure!(
                index < MAX_NAMES && bytes <= MAX_GIB << 30,
                "a list may have {MAX_NAMES} names, of {MAX_GIB} GiB in all"
            );
            Ok(name)
        };
        Ok(self.stream()?.map(|names| names.enumerate().map(count)))
    }

    /// The names in the list if there is one, and otherwise `arguments`.
    pub fn collect(&self, arguments: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
        let Some(names) = self.bounded()? else { return Ok(arguments.to_vec()) };
        // Until the list is known to keep its limits, the names lie end to end, each with a NUL.
        // A path of its own takes some 50 bytes more, and cannot fail for lack of memory.
        let mut packed = Vec::new();
        for name in names {
            let name = name?.into_os_string().into_encoded_bytes();
            packed.try_reserve(name.len() + 1).ok().with_context(|| {
                format!("the list does not fit in memory after {} MiB", packed.len() >> 20)
            })?;
            packed.extend(name.into_iter().chain([0]));
        }
        let names = packed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| to_path(name.to_vec())).collect())
    }
}

/// The names in a list, without the empty ones. An error is the last item.
pub struct Names<'a>(Option<Source<'a>>);

enum Source<'a> {
    Lines(Lines<'a>),
    /// Names that end with NUL, taken byte for byte.
    Exact(BufReader<Box<dyn Read + 'a>>),
}

impl<'a> Names<'a> {
    pub fn new(input: impl Read + 'a, null: bool) -> Self {
        Self(Some(match null {
            true => Source::Exact(BufReader::new(Box::new(input))),
            false => Source::Lines(Lines::new(input, NAME_LIMIT_KIB << 10)),
        }))
    }
}

impl Iterator for Names<'_> {
    type Item = anyhow::Result<PathBuf>;

    fn next(&mut self) -> Option<Self::Item> {
        let name = match self.0.as_mut()? {
            Source::Lines(lines) => next_line(lines),
            Source::Exact(input) => next_exact(input).map_err(Into::into),
        };
        if !matches!(name, Ok(Some(_))) {
            self.0 = None;
        }
        // A listed name is always that of a file.
        let as_file =
            |path: PathBuf| if is_stdin(&path) { Path::new(".").join(path) } else { path };
        Some(name.transpose()?.map(as_file))
    }
}

fn next_line(lines: &mut Lines<'_>) -> anyhow::Result<Option<PathBuf>> {
    while let Some(line) = lines.next_line()? {
        let number = line.number;
        ensure!(
            !line.text.contains(&0),
            "line {number} holds a NUL; names that end with NUL need -0, and UTF-16 needs a \
             byte-order mark"
        );
        ensure!(
            !line.text.trim_ascii_end().contains(&b'\r'),
            "line {number} holds a carriage return; end each line with LF or CRLF"
        );
        ensure!(!line.is_cut, "line {number}: a name may have at most {NAME_LIMIT_KIB} KiB");
        if !line.text.trim_ascii().is_empty() {
            return Ok(Some(to_path(line.text.to_vec())));
        }
    }
    Ok(None)
}

/// The next name that ends with NUL, or with the input.
pub fn next_exact(input: &mut impl BufRead) -> io::Result<Option<PathBuf>> {
    const LIMIT: usize = NAME_LIMIT_KIB << 10;
    let mut name = Vec::new();
    // Empty names count towards the limit, so that a stream of NULs ends.
    let mut input = input.take(LIMIT as u64 + 1);
    let mut has_nul = false;
    while name.is_empty() && input.read_until(0, &mut name)? > 0 {
        has_nul = name.pop_if(|last| *last == 0).is_some();
        if !has_nul && name.ends_with(b"\n") {
            return Err(io::Error::other("the list ends with a line break, but -0 expects NULs"));
        }
    }
    if input.limit() == 0 && (name.is_empty() || !has_nul) {
        let complaint =
            format!("with -0, a name and its NUL must come within {NAME_LIMIT_KIB} KiB");
        return Err(io::Error::other(complaint));
    }
    Ok((!name.is_empty()).then(|| to_path(name)))
}
