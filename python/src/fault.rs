//! Why one row has no result.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Fault {
    /// It is null, which is not an error.
    Null,
    /// It has a value, but the argument of this name is null.
    Missing(&'static str),
    Job(combcrypt::Error),
    /// The value does not have the layout or the type, or breaks its rules.
    Layout(&'static str),
    /// The plaintext has the type that is named, and the caller asked for another.
    Type(&'static str),
}

impl From<combcrypt::Error> for Fault {
    fn from(error: combcrypt::Error) -> Self {
        Self::Job(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("the value is null"),
            Self::Missing("aad") => f.write_str("a value that it is bound to is null"),
            Self::Missing(name) => write!(f, "its {name} is null"),
            Self::Job(error) => error.fmt(f),
            Self::Layout(text) => f.write_str(text),
            Self::Type(found) => write!(f, "the value is {found}, which is not the given dtype"),
        }
    }
}
