//! From the host's stacks to the user's own lines.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use clamber_report::{Finding, Frame, Location, Role};

use crate::debug_info::Module;
use crate::libraries::{is_library, is_library_module};
use crate::{Base, files};

pub struct Stacks {
    pub(crate) base: Base,
    /// A script may build one program after another under the same name.
    modules: HashMap<(String, Option<SystemTime>), Module>,
    /// What each frame that was sent stands for.
    resolved: HashMap<Frame, Vec<Frame>>,
    places: HashMap<Frame, Location>,
}

impl Stacks {
    pub fn new(base: Base) -> Self {
        Self {
            base,
            modules: HashMap::new(),
            resolved: HashMap::new(),
            places: HashMap::new(),
        }
    }

    /// Resolves a finding's calls, and gives each its place if that can be known.
    pub fn place(&mut self, finding: &mut Finding) {
        let context = &mut finding.context;
        for call in &mut context.calls {
            call.stack.frames = self.frames(&call.stack.frames);
            if let Some(place) = &mut call.place {
                context
                    .aliases
                    .extend((call.role != Role::Example).then(|| place.clone()));
                place.file = self.base.shown(&place.file);
            }
            let mut native = call.stack.frames.iter().filter(|it| it.module.is_some());
            if let Some(own) = native.find(|it| !it.library && it.line.is_some()) {
                call.place = Some(self.place_of(own).labelled(&*call.stack.label));
            }
        }
        for place in &mut finding.locations {
            let shown = self.base.shown(&place.file);
            if Path::new(&place.file).is_absolute() && shown != place.file {
                context.aliases.push(place.clone());
                place.file = shown;
            }
        }
    }

    /// With names and lines, with the functions that were inlined, and without what calls `main`.
    pub fn frames(&mut self, sent: &[Frame]) -> Vec<Frame> {
        let mut frames = Vec::new();
        for frame in sent {
            if !self.resolved.contains_key(frame) {
                let resolved = self.resolve(frame);
                self.resolved.insert(frame.clone(), resolved);
            }
            frames.extend_from_slice(&self.resolved[frame]);
        }
        // In Rust, the `main` that C knows is the standard library's.
        let is_start = |it: &Frame| {
            it.function
                .as_deref()
                .is_some_and(|it| it.starts_with("std::rt::lang_start"))
        };
        let is_main = |it: &Frame| it.module.is_some() && it.function.as_deref() == Some("main");
        let after_main = frames.iter().position(is_main).map(|index| index + 1);
        frames.truncate((frames.iter().position(is_start).or(after_main)).unwrap_or(usize::MAX));
        frames
    }

    fn resolve(&mut self, sent: &Frame) -> Vec<Frame> {
        let mut frames = self.look_up(sent).unwrap_or_else(|| vec![sent.clone()]);
        for frame in &mut frames {
            (frame.offset, frame.modified) = (sent.offset, None);
            frame.module.clone_from(&sent.module);
            frame.library = is_library(frame);
            for path in [&mut frame.file, &mut frame.module].into_iter().flatten() {
                *path = self.base.shown(&*path);
            }
        }
        frames
    }

    fn look_up(&mut self, sent: &Frame) -> Option<Vec<Frame>> {
        let (path, offset) = (sent.module.as_ref()?, sent.offset?);
        let modified = fs::metadata(path).ok()?.modified().ok();
        (modified == sent.modified).then_some(())?;
        let open = || Module::open(Path::new(path), !is_library_module(path));
        let module = self.modules.entry((path.clone(), modified));
        Some(module.or_insert_with(open).frames(offset))
    }

    fn place_of(&mut self, frame: &Frame) -> &Location {
        self.places.entry(frame.clone()).or_insert_with(|| {
            let (file, line) = (
                frame.file.as_deref().unwrap_or_default(),
                frame.line.unwrap_or(0),
            );
            let text = files::read(&self.base.0.join(file)).unwrap_or_default();
            let source = text.lines().nth((line as usize).wrapping_sub(1));
            Location::of_line(file, line, source.unwrap_or_default())
        })
    }
}
