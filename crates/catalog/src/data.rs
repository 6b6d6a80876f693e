//! The arguments that jobs of all families share.

use combcrypt::Buffer;

/// Which way a job goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Encrypt, seal, sign or digest. The tag is written.
    Encrypt,
    /// Decrypt, open or verify. The tag is checked. A hash has no such direction, and
    /// writes its digest all the same.
    Decrypt,
}

/// A [`Buffer`] whose input can also go to a MAC or a hash, which leave the output alone.
#[derive(Debug)]
pub enum Data<'a> {
    /// The output replaces the input.
    InPlace(&'a mut [u8]),
    /// The input is this many bytes at the start, and the output may also use the rest.
    InPlaceWithRoom(&'a mut [u8], usize),
    /// The input, and the output.
    Separate(&'a [u8], &'a mut [u8]),
}

impl<'a> Data<'a> {
    #[inline(always)]
    pub(crate) fn buffer(self) -> Buffer<'a> {
        match self {
            Self::InPlace(bytes) => Buffer::in_place(bytes),
            Self::InPlaceWithRoom(bytes, len) => Buffer::in_place_with_room(bytes, len),
            Self::Separate(input, output) => Buffer::separate(input, output),
        }
    }

    #[inline(always)]
    pub(crate) fn input(self) -> &'a [u8] {
        match self {
            Self::InPlace(bytes) => bytes,
            Self::InPlaceWithRoom(bytes, len) => &bytes[..len],
            Self::Separate(input, _) => input,
        }
    }
}
