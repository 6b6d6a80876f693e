//! An algorithm as an argument.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

/// Parses the name of one of some algorithms, and lists them for `--help` and the completions.
///
/// Unlike clap's own parser it never suggests a similar name, since the name nearest to an
/// authenticated algorithm is often one that authenticates nothing.
#[derive(Clone)]
pub struct Choice<A> {
    pub offered: Vec<(&'static str, A)>,
    /// What to tell someone who gave any other name.
    pub advice: fn(&str) -> String,
}

impl<A: Copy + Send + Sync + 'static> TypedValueParser for Choice<A> {
    type Value = A;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<A, clap::Error> {
        let Self { offered, advice } = self.clone();
        let find = move |given: String| {
            let found = offered.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
            found.map(|(_, algorithm)| *algorithm).ok_or_else(|| advice(&given))
        };
        StringValueParser::new().try_map(find).parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.offered.iter().map(|(name, _)| PossibleValue::new(name))))
    }
}
