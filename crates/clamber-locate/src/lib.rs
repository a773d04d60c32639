//! Puts the checker's findings at lines of the user's own files.
//!
//! A checked process sends return addresses, and the text of each source that was only in memory.
//! `stacks` turns the addresses into lines. `sources` finds each text in a file, or else saves it.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod alignment;
mod debug_info;
mod files;
mod libraries;
mod search;
mod sources;
mod stacks;
mod stores;

use std::env;
use std::path::{Path, PathBuf};

use clamber_report::{Finding, Message};

/// What is known of one run's modules and sources.
pub struct Locator {
    stacks: stacks::Stacks,
    sources: sources::Sources,
}

impl Default for Locator {
    /// Sources are looked for beneath the working directory, and paths are shown relative to it.
    fn default() -> Self {
        let base = Base(env::current_dir().unwrap_or_default());
        Self {
            stacks: stacks::Stacks::new(base.clone()),
            sources: sources::Sources::new(base),
        }
    }
}

impl Locator {
    /// Takes each message of a run in turn, and returns it as a collector should have it. That is
    /// nothing for a message that only the locator needs.
    pub fn place(&mut self, mut message: Message) -> Option<Message> {
        match &mut message {
            Message::Source(source) => {
                source.built_from = self.stacks.frames(&source.built_from);
                self.sources.add(source);
                return None;
            }
            Message::Finding(finding) => self.place_finding(finding),
            Message::Unchecked {
                kernel,
                reason,
                text,
            } => *reason = self.sources.named(reason, text.as_deref(), kernel),
            Message::Excused { kernel, reason } => {
                *reason = self.sources.named(reason, None, kernel)
            }
            _ => {}
        }
        Some(message)
    }

    fn place_finding(&mut self, finding: &mut Finding) {
        self.stacks.place(finding);
        stores::add_suspect(finding, &self.stacks.base);
        stores::add_aliasing(finding, &self.stacks.base);
        self.sources.place(finding);
        let context = &mut *finding.context;
        for part in &mut context.parts {
            part.context.program.clone_from(&context.program);
            part.context.texts.clone_from(&context.texts);
            self.place_finding(part);
        }
    }
}

/// The directory in which the run started.
#[derive(Clone)]
struct Base(PathBuf);

impl Base {
    /// A path as findings give it.
    fn shown(&self, path: impl AsRef<Path>) -> String {
        let path = PathBuf::from_iter(path.as_ref().components());
        let path = path.strip_prefix(&self.0).unwrap_or(&path);
        path.display().to_string()
    }
}
