//! The file that a command's processes append their messages to.
//!
//! Unlike a pipe, a file never makes its writers wait, keeps what a crashed one wrote, and needs no
//! descriptor to be inherited.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::marker::PhantomData;
use std::path::Path;

use serde::de::DeserializeOwned;

/// Each line is one `M`, in JSON.
pub struct Inbox<M> {
    file: File,
    /// The start of a line whose end has not been written yet.
    line: Vec<u8>,
    message: PhantomData<M>,
}

impl<M: DeserializeOwned> Inbox<M> {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::create_new(path)?,
            line: Vec::new(),
            message: PhantomData,
        })
    }

    /// Passes on each message that has come since the last call, or `None` for a damaged one.
    pub fn drain(&mut self, is_last: bool, mut receive: impl FnMut(Option<M>)) -> io::Result<()> {
        // Only what is there now, or a busy writer could keep this from ever returning.
        let read = self.file.stream_position()?;
        let unread = self.file.metadata()?.len().saturating_sub(read);
        let mut reader = BufReader::new((&self.file).take(unread));
        loop {
            reader.read_until(b'\n', &mut self.line)?;
            if self.line.is_empty() || !(is_last || self.line.ends_with(b"\n")) {
                return Ok(());
            }
            receive(serde_json::from_slice(&self.line).ok());
            self.line.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use clamber_report::Message;

    use super::*;

    #[test]
    fn a_line_is_held_until_it_is_whole() -> io::Result<()> {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("messages");
        let mut inbox = Inbox::create(&path)?;
        let mut writer = File::options().append(true).open(&path)?;
        for (text, is_last, expected) in [
            ("\"Atta", false, vec![]),
            ("ched\"\n?\n{", false, vec![Some(Message::Attached), None]),
            ("", true, vec![None]),
        ] {
            writer.write_all(text.as_bytes())?;
            let mut received = Vec::new();
            inbox.drain(is_last, |message| received.push(message))?;
            assert_eq!(received, expected);
        }
        Ok(())
    }
}
