//! Sources that were only in memory. Each place in one moves to where it was written, if that can
//! be found, and otherwise to a saved copy.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use clamber_cache::Cache;
use clamber_clc::{line_start, lines};
use clamber_report::{Excerpt, Finding, Location, SourceText};

use crate::Base;
use crate::alignment::Source;
use crate::files::Files;
use crate::search::Search;

/// How many lines are shown on each side of a place in a saved source.
const SURROUNDING: u32 = 2;

/// No lines are shown around a place if one of them has more bytes than this.
const MAX_LINE: usize = 200;

/// How the layer's name for a source begins. It goes on with the source's first kernel.
const INVENTED: &str = "<source of ";

pub struct Sources {
    base: Base,
    cache: Option<Cache>,
    files: Files,
    /// By id.
    texts: HashMap<String, Text>,
    /// The text that was last prepared, with its id. A run may have thousands.
    prepared: Option<(String, Source)>,
}

struct Text {
    sent: SourceText,
    /// By the place as it was sent, without its label, and by the finding's kernel.
    found: HashMap<(Location, Option<String>), Found>,
    /// By the name that it was saved under.
    copies: HashMap<String, Option<String>>,
}

#[derive(Clone)]
enum Found {
    Written(Location),
    /// At this line of the text, whatever `#line` calls it. The source is named after a function.
    Generated(u32, String),
}

/// A text in which each name that the layer has invented for a source is that of `kernel`.
fn renamed(text: &str, kernel: &str) -> String {
    let mut parts = text.split(INVENTED);
    let mut renamed = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        renamed += INVENTED;
        renamed += &match part.split_once('>') {
            Some((_, rest)) if clamber_clc::is_name(kernel) => format!("{kernel}>{rest}"),
            _ => part.to_owned(),
        };
    }
    renamed
}

/// The number in a text such as ":12: error", and what follows it.
fn leading_number(text: &str) -> Option<(u32, &str)> {
    let text = text.strip_prefix(':')?;
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

impl Sources {
    pub fn new(base: Base) -> Self {
        Self {
            base,
            cache: Cache::from_environment(),
            files: Files::default(),
            texts: HashMap::new(),
            prepared: None,
        }
    }

    pub fn add(&mut self, sent: &SourceText) {
        self.texts.entry(sent.id.clone()).or_insert_with(|| Text {
            sent: sent.clone(),
            found: HashMap::new(),
            copies: HashMap::new(),
        });
    }

    pub fn place(&mut self, finding: &mut Finding) {
        for index in 0..finding.locations.len() {
            let sent = finding.locations[index].clone();
            if let Some(placed) = self.moved(&sent, finding) {
                finding.locations[index] = placed.clone();
                let file = renamed(&sent.file, finding.kernel.as_deref().unwrap_or_default());
                let by_kernel = Location {
                    file,
                    ..sent.clone()
                };
                let moved = [sent, by_kernel].map(|former| (placed.clone(), former));
                finding.context.moved.extend(moved);
            }
        }
        let Some(kernel) = &finding.kernel else {
            return;
        };
        let mut sources = (finding.context.texts.iter()).filter(|it| it.0.starts_with(INVENTED));
        let only = sources.next().filter(|_| sources.next().is_none());
        for note in &mut finding.notes {
            *note = self.named(note, only.map(|it| &**it.1), kernel);
        }
    }

    /// A note or the reason for a gap, in which each line of the text `id` is named by the file that
    /// it was written in. Where that is not found, the source is named after `kernel`.
    pub fn named(&mut self, prose: &str, id: Option<&str>, kernel: &str) -> String {
        let mut parts = prose.split(INVENTED);
        let mut placed = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let mut written = || {
                let (id, (_, numbers)) = (id?, part.split_once('>')?);
                let (line, rest) = leading_number(numbers)?;
                let text = &self.texts.get(id)?.sent.text;
                let source = lines(text).nth((line as usize).checked_sub(1)?)?;
                let place = Location::of_line("", line, source);
                let Found::Written(place) = self.find(id, &place, Some(kernel))? else {
                    return None;
                };
                // A column would count from the start of the literal's own line.
                let rest = leading_number(rest).map_or(rest, |(_, rest)| rest);
                Some(format!("{}:{}{rest}", place.file, place.line))
            };
            placed += &written().unwrap_or_else(|| format!("{INVENTED}{part}"));
        }
        renamed(&placed, kernel)
    }

    /// None if its text is not known.
    fn moved(&mut self, sent: &Location, finding: &mut Finding) -> Option<Location> {
        let id = finding.context.texts.get(&sent.file)?.clone();
        let (line, name) = match self.find(&id, sent, finding.kernel.as_deref())? {
            Found::Written(place) => return Some(place.labelled(&*sent.label)),
            Found::Generated(line, name) => (line, name),
        };
        let family = renamed(&sent.file, &name);
        let stem = match sent.file.starts_with('<') {
            true => name,
            false => Path::new(&sent.file)
                .file_stem()?
                .to_string_lossy()
                .into_owned(),
        };
        let Text {
            sent: text, copies, ..
        } = self.texts.get_mut(&id)?;
        let save = |stem: &String| {
            let path = self.cache.as_ref()?.save_source(stem, &text.text).ok()?;
            Some(self.base.shown(path))
        };
        let copy = copies.entry(stem).or_insert_with_key(save).clone();
        let file = copy.unwrap_or_else(|| family.clone());
        let shown = line.saturating_sub(SURROUNDING).max(1)..line + SURROUNDING + 1;
        add_excerpt(
            &mut finding.context.excerpts,
            &file,
            family,
            &text.text,
            shown,
        );
        Some(Location {
            file,
            line,
            ..sent.clone()
        })
    }

    fn find(&mut self, id: &str, place: &Location, kernel: Option<&str>) -> Option<Found> {
        let (Text { sent, found, .. }, key) = (
            self.texts.get_mut(id)?,
            (place.labelled(""), kernel.map(str::to_owned)),
        );
        if let Some(known) = found.get(&key) {
            return Some(known.clone());
        }
        let start = line_start(&sent.text, place.line, &place.source)?;
        let offset = |characters| {
            let source = place.source.trim_end();
            let found = source.char_indices().nth(characters);
            start + found.map_or(source.len(), |(at, _)| at)
        };
        let first = place.column.saturating_sub(1) as usize;
        let bytes = offset(first)..offset(first + place.length as usize);
        self.prepared.take_if(|(known, _)| known != id);
        let (_, source) =
            (self.prepared).get_or_insert_with(|| (id.into(), Source::new(&sent.text)));
        let around = source.function_at(bytes.start);
        // A race between two commands has a place in a kernel other than the finding's.
        let launched = (source.functions.iter()).find(|it| Some(&*it.name) == kernel);
        let namesake = around.filter(|it| it.is_kernel).or(launched).or(around);
        let name = namesake.map(|it| it.name.clone()).or_else(|| key.1.clone());
        let search = Search {
            base: &self.base,
            sent,
            source,
            bytes,
            program: sent.program.as_deref().map(Path::new),
        };
        let outcome = match search.run(&mut self.files) {
            Some(place) => Found::Written(place),
            None => Found::Generated(
                lines(&sent.text[..start]).count() as u32 + 1,
                name.unwrap_or_default(),
            ),
        };
        Some(found.entry(key).or_insert(outcome).clone())
    }
}

/// Adds some lines of a text, joined with any excerpts that they touch.
fn add_excerpt(
    all: &mut Vec<Excerpt>,
    file: &str,
    family: String,
    text: &str,
    mut shown: Range<u32>,
) {
    let take = |numbers: &Range<u32>| {
        lines(text)
            .skip(numbers.start as usize - 1)
            .take(numbers.len())
    };
    if take(&shown).any(|line| line.len() > MAX_LINE) {
        shown.end = shown.start;
    }
    all.retain(|other| {
        let end = other.first + other.lines.len() as u32;
        let touches = other.file == file && other.first <= shown.end && shown.start <= end;
        if touches {
            shown = shown.start.min(other.first)..shown.end.max(end);
        }
        !touches
    });
    all.push(Excerpt {
        file: file.to_owned(),
        family,
        first: shown.start,
        lines: take(&shown).map(str::to_owned).collect(),
    });
}
