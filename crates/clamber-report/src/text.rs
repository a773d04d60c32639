//! A finding as text, in the manner of rustc.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Excerpt, Finding, Location, Severity};

/// The most characters that are underlined, and the furthest apart that two places on one line are
/// shown together. Generated sources can have a whole program on a line.
const REACH: usize = 100;

/// Whether text has terminal colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// None.
    Plain,
    /// ANSI escapes.
    Coloured,
}

impl Style {
    pub(crate) fn render(self, group: Group<'_>) -> String {
        let renderer = match self {
            Self::Plain => Renderer::plain(),
            Self::Coloured => Renderer::styled(),
        };
        renderer.render(&[group]) + "\n"
    }
}

/// Replaces each character that could steer a terminal with one that shows. Tabs and line feeds stay.
pub fn harmless(text: &str) -> String {
    let replace = |character| match character {
        '\t' | '\n' => character,
        // Unicode has a picture for each of these, in the same order.
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// Like [`harmless`], for text that must stay on one line. The number of characters is kept.
pub(crate) fn one_line(text: &str) -> String {
    harmless(text).replace('\n', " ")
}

impl Severity {
    pub(crate) fn level(self) -> Level<'static> {
        match self {
            Self::Warning => Level::WARNING,
            Self::Error => Level::ERROR,
        }
    }
}

impl Finding {
    /// The finding with its source lines, notes and help, ending in a line feed.
    pub fn to_text(&self, style: Style) -> String {
        let title = self.severity.level().primary_title(one_line(&self.message));
        let mut group = Group::with_title(title.id(self.kind.name()));
        let mut notes = Vec::new();
        let excerpt = |place: &Location| self.context.excerpts.iter().find(|it| it.holds(place));
        for (index, places) in by_line(&self.locations, excerpt).iter().enumerate() {
            let first = places[0];
            if first.line > 0 && !first.source.trim().is_empty() {
                group = group.element(snippet(places, excerpt(first), index == 0));
                continue;
            }
            group = group.element(origin(first));
            let labelled = places.iter().filter(|place| !place.label.is_empty());
            notes.extend(labelled.map(|place| format!("{place}: {}", place.label)));
        }
        notes.extend(self.notes.iter().cloned());
        notes.extend(match (&self.kernel, self.count) {
            (Some(kernel), 0 | 1) => Some(format!("in kernel `{kernel}`")),
            (Some(kernel), count) => Some(format!("in kernel `{kernel}`, {count} times")),
            (None, 0 | 1) => None,
            (None, count) => Some(format!("occurred {count} times")),
        });
        notes.extend(self.stacks.iter().filter_map(|it| it.note(&self.locations)));
        let notes = notes.iter().map(|note| harmless(note.trim_end()));
        group = group.elements(notes.map(|note| Level::NOTE.message(note)));
        if !self.help.is_empty() {
            group = group.element(Level::HELP.message(harmless(self.help.trim_end())));
        }
        style.render(group)
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            0 => write!(formatter, "{}", self.file),
            line => write!(formatter, "{}:{line}", self.file),
        }
    }
}

/// Gathers the places that can be shown under one copy of their line, or of their excerpt.
fn by_line<'a>(
    locations: &'a [Location],
    excerpt: impl Fn(&Location) -> Option<&'a Excerpt>,
) -> Vec<Vec<&'a Location>> {
    let mut lines: Vec<Vec<&Location>> = Vec::new();
    for place in locations {
        let shared = lines.iter_mut().find(|line| {
            let other = line[0];
            if excerpt(place).is_some() {
                return excerpt(place) == excerpt(other);
            }
            (&other.file, other.line, &other.source) == (&place.file, place.line, &place.source)
                && other.column.abs_diff(place.column) as usize <= REACH
        });
        match shared {
            Some(line) => line.push(place),
            None => lines.push(vec![place]),
        }
    }
    lines
}

fn origin(place: &Location) -> Origin<'static> {
    let origin = Origin::path(one_line(&place.file));
    match place.line {
        0 => origin,
        line => origin
            .line(line as usize)
            .char_column(place.column.max(1) as usize),
    }
}

fn snippet(
    places: &[&Location],
    excerpt: Option<&Excerpt>,
    is_main: bool,
) -> Snippet<'static, Annotation<'static>> {
    let first = places[0];
    let (first_line, lines) = match excerpt {
        Some(excerpt) => (excerpt.first, &excerpt.lines[..]),
        None => (first.line, std::slice::from_ref(&first.source)),
    };
    let lines = Vec::from_iter(lines.iter().map(|line| one_line(line.trim_end())));
    // Columns are clamped, since a file may have changed since it was built.
    let offset = |place: &Location, characters| {
        let (before, rest) = lines.split_at((place.line - first_line) as usize);
        let found = rest[0].char_indices().nth(characters);
        let start: usize = before.iter().map(|line| line.len() + 1).sum();
        start + found.map_or(rest[0].len(), |(at, _)| at)
    };
    let annotate = |(index, place): (usize, &&Location)| {
        let start = place.column.saturating_sub(1) as usize;
        let end = start + (place.length as usize).clamp(1, REACH);
        let kind = if is_main && index == 0 {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        let label = (!place.label.is_empty()).then(|| one_line(&place.label));
        kind.span(offset(place, start)..offset(place, end))
            .label(label)
    };
    let annotations: Vec<_> = places.iter().enumerate().map(annotate).collect();
    Snippet::source(lines.join("\n"))
        .fold(excerpt.is_none())
        .path(one_line(&first.file))
        .line_start(first_line as usize)
        .annotations(annotations)
}
