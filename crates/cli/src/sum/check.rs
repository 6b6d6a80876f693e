//! `sum --check`: reads lists, and gives a verdict on each file and each list.

use std::io;
use std::path::{Path, PathBuf};

use combcrypt::hash::Algorithm;

use super::lanes::Digest;
use super::line::{self, Parsed, Parser};
use super::pool::{Done, Pool};
use super::printer::Printer;
use crate::screen::{complaint, shown};
use crate::text::{self, Lines, is_stdin};

/// Room for the longest path that Linux opens, fully escaped. A longer line is cut, and
/// then is malformed or names a file that cannot be read.
const LINE_LIMIT: usize = 12 << 10;

#[derive(clap::Args)]
pub struct Options {
    /// Skip files that do not exist
    #[arg(long)]
    ignore_missing: bool,

    /// Print nothing for a file that matches
    #[arg(long, overrides_with_all = ["status", "warn"])]
    quiet: bool,

    /// Print no results; the exit status tells
    #[arg(long, overrides_with = "warn")]
    pub status: bool,

    /// Fail if a line is malformed
    #[arg(long)]
    strict: bool,

    /// Name each malformed line
    #[arg(short, long)]
    warn: bool,
}

impl Options {
    pub fn first_given(&self) -> Option<&'static str> {
        let options = [
            (self.ignore_missing, "--ignore-missing"),
            (self.quiet, "--quiet"),
            (self.status, "--status"),
            (self.strict, "--strict"),
            (self.warn, "--warn"),
        ];
        options.into_iter().find(|(given, _)| *given).map(|(_, name)| name)
    }
}

/// A file with the digest that it should have, or a [`Note`].
type Item<'a> = super::pool::Item<Digest, Note<'a>>;

enum Note<'a> {
    Malformed {
        list: &'a Path,
        line: u64,
    },
    /// A line that cannot be checked, such as one of a hash that we lack.
    Unchecked {
        list: &'a Path,
        line: u64,
        why: String,
    },
    End {
        list: &'a Path,
        read: io::Result<()>,
    },
}

/// Returns whether any list failed.
pub fn run(
    algorithm: Option<&'static Algorithm>,
    lists: &[PathBuf],
    options: &Options,
    pool: Pool<'_>,
    printer: &mut Printer<'_>,
) -> anyhow::Result<bool> {
    let items = Reader { parser: Parser::new(algorithm), lists, open: None, paused: false };
    let (mut tally, mut failed) = (Tally::default(), false);
    let label = items.parser.label().to_owned();
    pool.run(items, printer, |printer, done| match done {
        Done::File(path, expected, found) => tally.file(&path, expected, found, options, printer),
        Done::Note(Note::Malformed { list, line }) => {
            tally.malformed += 1;
            if !options.warn {
                return Ok(());
            }
            let list = shown(list);
            printer.warn(format_args!("{list}: {line}: improperly formatted {label} checksum line"))
        }
        Done::Note(Note::Unchecked { list, line, why }) => {
            tally.unchecked += 1;
            // One message for each line of a whole list of another hash would bury the cause.
            if options.status || (tally.unchecked > 1 && !options.warn) {
                return Ok(());
            }
            printer.warn(format_args!("{}: {line}: {why}", shown(list)))
        }
        Done::Note(Note::End { list, read }) => {
            let tally = std::mem::take(&mut tally);
            failed |= read.is_err() || !tally.passes(options);
            match read {
                Ok(()) => tally.summarise(&shown(list), &label, options, printer),
                Err(error) => printer.warn(format_args!("{}: {error}", shown(list))),
            }
        }
    })?;
    Ok(failed)
}

/// Turns the lists into items.
struct Reader<'a> {
    parser: Parser,
    /// The current list, and those after it.
    lists: &'a [PathBuf],
    open: Option<Lines<'a>>,
    paused: bool,
}

impl<'a> Reader<'a> {
    /// The next item of `list`, or `None` at its end.
    fn read(&mut self, list: &'a Path) -> io::Result<Option<Item<'a>>> {
        loop {
            if !self.open.as_ref().is_some_and(Lines::is_ready)
                && (is_stdin(list) || !list.is_file())
            {
                // Reading on from a pipe may block, so earlier results go out first.
                self.paused = !self.paused;
                if self.paused {
                    return Ok(Some(Item::Pause));
                }
            }
            let lines = match &mut self.open {
                Some(lines) => lines,
                closed => closed.insert(Lines::new(text::open(list)?, LINE_LIMIT)),
            };
            let Some(line) = lines.next_line()? else { return Ok(None) };
            let parsed = match self.parser.parse_listed(line.text) {
                Some(Parsed::File { path, .. }) if is_stdin(list) && is_stdin(&path) => {
                    self.parser.refuse("standard input is the list, so it cannot be checked too")
                }
                Some(parsed) => parsed,
                None => continue,
            };
            return Ok(Some(match parsed {
                Parsed::File { path, algorithm, digest } => {
                    Item::File { path, algorithm, is_regular: false, context: digest }
                }
                Parsed::Uncheckable(why) => {
                    Item::Note(Note::Unchecked { list, line: line.number, why })
                }
                Parsed::Malformed => Item::Note(Note::Malformed { list, line: line.number }),
            }));
        }
    }
}

impl<'a> Iterator for Reader<'a> {
    type Item = Item<'a>;

    fn next(&mut self) -> Option<Item<'a>> {
        let (list, later) = self.lists.split_first()?;
        let read = match self.read(list) {
            Ok(item @ Some(_)) => return item,
            ended => ended.map(drop),
        };
        (self.lists, self.open) = (later, None);
        Some(Item::Note(Note::End { list, read }))
    }
}

/// The lines of one list, by what became of them.
#[derive(Default)]
struct Tally {
    matched: u64,
    mismatched: u64,
    unreadable: u64,
    ignored: u64,
    malformed: u64,
    unchecked: u64,
}

impl Tally {
    fn file(
        &mut self,
        path: &Path,
        expected: Digest,
        found: io::Result<Digest>,
        options: &Options,
        printer: &mut Printer<'_>,
    ) -> anyhow::Result<()> {
        let (count, verdict) = match found {
            Ok(digest) if digest == expected => {
                (&mut self.matched, (!options.quiet).then_some("OK"))
            }
            Ok(_) => (&mut self.mismatched, Some("FAILED")),
            Err(error) if options.ignore_missing && error.kind() == io::ErrorKind::NotFound => {
                (&mut self.ignored, None)
            }
            Err(error) => {
                printer.warn(complaint(path, error))?;
                (&mut self.unreadable, Some("FAILED open or read"))
            }
        };
        *count += 1;
        match verdict {
            Some(verdict) if !options.status => {
                printer.print(|out| line::push_verdict(out, path, verdict))
            }
            _ => Ok(()),
        }
    }

    fn passes(&self, options: &Options) -> bool {
        let malformed = if options.strict { self.malformed } else { 0 };
        self.matched > 0 && self.mismatched + self.unreadable + self.unchecked + malformed == 0
    }

    fn summarise(
        &self,
        list: &str,
        label: &str,
        options: &Options,
        printer: &mut Printer<'_>,
    ) -> anyhow::Result<()> {
        if self.matched + self.mismatched + self.unreadable + self.ignored + self.unchecked == 0 {
            return printer.warn(format_args!(
                "{list}: no properly formatted {label} checksum lines found; for another hash, use \
                 --strict and -a"
            ));
        }
        if options.status {
            return Ok(());
        }
        for (count, one, many, what) in [
            (self.malformed, "line is", "lines are", "improperly formatted"),
            (self.unchecked, "line", "lines", "could not be checked"),
            (self.unreadable, "listed file", "listed files", "could not be read"),
            (self.mismatched, "computed checksum", "computed checksums", "did NOT match"),
        ] {
            if count > 0 {
                let subject = if count == 1 { one } else { many };
                printer.warn(format_args!("WARNING: {count} {subject} {what}"))?;
            }
        }
        if options.ignore_missing && self.matched == 0 {
            printer.warn(format_args!("{list}: no file was verified"))?;
        }
        Ok(())
    }
}
