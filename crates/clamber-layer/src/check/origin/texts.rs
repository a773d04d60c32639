//! Sources and headers that are in no known file. The command gets the text of each that a finding
//! is in, to look for it in the host's files or else to save it.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use clamber_cache::cache_key;
use clamber_clc::line_start;
use clamber_intercept::outbox;
use clamber_intercept::process::PerProcess;
use clamber_report::{Finding, Location, Message, Role, SourceText};
use parking_lot::Mutex;

use crate::call_site::{self, CallSite};
use crate::interpreter::frames::module_files;
use crate::sources::Build;

/// How the name of a source begins that is in no known file.
const INVENTED: &str = "<source";

struct Text {
    /// The name that it is included by, if it is a header.
    header: Option<String>,
    id: String,
    text: String,
}

/// The texts of one build.
struct Built {
    build: Weak<Build>,
    texts: Vec<Text>,
    site: CallSite,
    modules: Arc<[String]>,
}

/// Oldest first.
static BUILT: Mutex<Vec<Arc<Built>>> = Mutex::new(Vec::new());

/// Keeps the texts of a build that the current call makes, for as long as the build lasts.
///
/// No lock may be held, as for [`CallSite::here`].
pub fn note(build: &Arc<Build>) {
    let (Ok(units), None) = (&build.units, of(build)) else {
        return;
    };
    let text = |header: Option<&String>, text: &String| Text {
        header: header.cloned(),
        id: cache_key([text]),
        text: text.clone(),
    };
    let unnamed = (units.iter()).filter(|unit| unit.name.is_empty() || is_invented(&unit.name));
    let headers = units.iter().flat_map(|unit| &unit.headers);
    let headers = headers.map(|header| text(Some(&header.0), &header.1));
    let site = CallSite::here();
    let built = Arc::new(Built {
        build: Arc::downgrade(build),
        texts: (unnamed.map(|unit| text(None, &unit.text)).chain(headers)).collect(),
        modules: module_files(site.is_from_binding()),
        site,
    });
    let mut all = BUILT.lock();
    all.retain(|it| it.build.strong_count() > 0);
    all.push(built);
}

fn is_invented(name: &str) -> bool {
    name.starts_with(INVENTED)
}

fn of(build: &Arc<Build>) -> Option<Arc<Built>> {
    let all = BUILT.lock();
    let is_its = |it: &&Arc<Built>| it.build.as_ptr() == Arc::as_ptr(build);
    all.iter().rev().find(is_its).cloned()
}

/// The texts of a build, or of the source that was found for it if it is of a binary.
fn behind(build: &Arc<Build>) -> Option<Arc<Built>> {
    let found = (build.unknown.as_ref()).and_then(|it| it.found.get()?.as_ref());
    of(found.unwrap_or(build))
}

/// Says which texts a finding about `build` is in.
pub fn attach(mut finding: Finding, build: &Arc<Build>) -> Finding {
    attach_from(&mut finding, behind(build).as_slice());
    finding
}

/// The id of the source that the reason for a gap names, if `build` has only one that it could be.
pub fn named_in(reason: &str, build: &Arc<Build>) -> Option<String> {
    let built = reason.contains(INVENTED).then(|| behind(build))??;
    let mut sources = built.texts.iter().filter(|it| it.header.is_none());
    let text = sources.next().filter(|_| sources.next().is_none())?;
    send_once(&built, text);
    Some(text.id.clone())
}

/// Gives each place that has no text yet the latest one with its line.
pub fn attach_latest(finding: &mut Finding) {
    let is_open = |place: &Location| {
        is_invented(&place.file) && !finding.context.texts.contains_key(&place.file)
    };
    if finding.all_places().any(is_open) {
        let all = BUILT.lock().clone();
        attach_from(finding, &all);
    }
}

fn attach_from(finding: &mut Finding, builds: &[Arc<Built>]) {
    let mut known = std::mem::take(&mut finding.context.texts);
    for place in finding.all_places() {
        if known.contains_key(&place.file) {
            continue;
        }
        let mut texts =
            (builds.iter().rev()).flat_map(|built| built.texts.iter().map(move |it| (built, it)));
        let holds_place = |(_, text): &(_, &Text)| {
            let is_named = match &text.header {
                Some(name) => *name == place.file,
                None => is_invented(&place.file),
            };
            is_named && line_start(&text.text, place.line, &place.source).is_some()
        };
        if let Some((built, text)) = texts.find(holds_place) {
            send_once(built, text);
            known.insert(place.file.clone(), text.id.clone());
        }
    }
    finding.context.texts = known;
}

fn send_once(built: &Built, text: &Text) {
    static SENT: PerProcess<Mutex<HashSet<String>>> = PerProcess::new();
    // Held while it is sent, so that no other thread's finding comes first.
    let mut sent = SENT.get().lock();
    if sent.insert(text.id.clone()) {
        outbox::send_json(&Message::Source(SourceText {
            id: text.id.clone(),
            text: text.text.clone(),
            program: call_site::program(),
            built_from: built.site.stack(Role::Example, "").stack.frames,
            modules: built.modules.to_vec(),
        }));
    }
}
