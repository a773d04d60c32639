//! From the bytes of a user's file to text.

use std::borrow::Cow;

/// The text of a file, without its byte-order mark. It is UTF-8 unless that mark says UTF-16, and
/// bytes that are not valid become U+FFFD.
pub fn decode(contents: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(contents.as_ref()).0
}
