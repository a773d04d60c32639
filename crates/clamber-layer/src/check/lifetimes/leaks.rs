//! Call sites whose objects pile up, and what is left at exit.
//!
//! Many live objects are no leak: a program may make them as it starts and use them until it ends.
//! A site leaks if it makes an object in each round of the program's work, and the older ones are
//! neither released nor used again. It also leaks, with or without such rounds, if by the exit
//! nothing has come of its objects.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use clamber_report::{Finding, Kind, Role};
use foldhash::HashMap;

use super::ledger::Object;
use super::names::{RANGE, releasing_function, with_article};
use crate::call_site::CallSite;

/// A site leaks if it has abandoned objects in so many rounds, or in fewer if they are large.
const MIN_ROUNDS: usize = 64;
const MIN_LARGE_ROUNDS: usize = 12;
const LARGE_BYTES: u64 = 32 << 20;

/// Programs and kernels that all differ, or memory that was filled, may be a cache, until they are
/// this many.
const MAX_CACHED: usize = 512;

/// A site with so much alive is judged at once, since the process may not come to its exit.
const URGENT_OBJECTS: u64 = 1 << 17;
const URGENT_BYTES: u64 = 4 << 30;

/// Counts the launches, the copies from and within the device, and the waits. Filling a new object
/// with its contents is not among them.
static ROUND: AtomicU64 = AtomicU64::new(0);

pub fn next_round() {
    ROUND.fetch_add(1, Relaxed);
}

/// The round that the latest launch began.
static LAST_LAUNCH: AtomicU64 = AtomicU64::new(0);

pub fn note_launch() {
    LAST_LAUNCH.store(ROUND.fetch_add(1, Relaxed) + 1, Relaxed);
}

/// When sites are judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The program may be only starting.
    Pressure,
    Exit,
    /// Every site with a live object is reported.
    StrictExit,
}

/// A call stack that makes objects of one sort.
pub struct Site {
    call: CallSite,
    function: &'static str,
    /// How many sites came before it.
    number: usize,
    made: AtomicU64,
    held: AtomicU64,
    held_bytes: AtomicU64,
    /// It is judged at once only when it has made this many.
    judge_at: AtomicU64,
    is_reported: AtomicBool,
}

/// How an object came to be.
pub struct Creation {
    site: Arc<Site>,
    pub bytes: u64,
    /// A hash of a program's source or a kernel's name.
    identity: Option<u64>,
    round: u64,
    /// How many objects its site had made with this one.
    number: u64,
    /// How many objects its site had made when it was last used, or 0 if it never was.
    last_use: AtomicU64,
}

impl Creation {
    pub fn call(&self) -> &CallSite {
        &self.site.call
    }

    pub fn function(&self) -> &'static str {
        self.site.function
    }

    pub fn note_use(&self) {
        self.last_use.store(self.site.made.load(Relaxed), Relaxed);
    }

    pub fn note_release(&self) {
        let less = |count: &AtomicU64, by| {
            let _ = count.fetch_update(Relaxed, Relaxed, |it| Some(it.saturating_sub(by)));
        };
        less(&self.site.held, 1);
        less(&self.site.held_bytes, self.bytes);
    }

    /// Whether its site should be judged now. That is so at most once for each doubling.
    pub fn is_urgent(&self) -> bool {
        let (site, made) = (&self.site, self.site.made.load(Relaxed));
        let is_urgent = made >= site.judge_at.load(Relaxed)
            && (site.held.load(Relaxed) >= URGENT_OBJECTS
                || site.held_bytes.load(Relaxed) >= URGENT_BYTES);
        if is_urgent {
            site.judge_at.store(2 * made, Relaxed);
        }
        is_urgent
    }

    pub fn has_site_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.site, &other.site)
    }

    fn is_abandoned(&self) -> bool {
        self.last_use.load(Relaxed).max(self.number) < self.site.made.load(Relaxed)
    }

    #[cfg(test)]
    pub fn for_test() -> Self {
        Sites::default().create(CallSite::default(), "", 0, None)
    }
}

#[derive(Default)]
pub struct Sites {
    known: HashMap<(CallSite, &'static str), Arc<Site>>,
    count: usize,
    sweep_at: usize,
}

impl Sites {
    pub fn create(
        &mut self,
        call: CallSite,
        function: &'static str,
        bytes: u64,
        identity: Option<u64>,
    ) -> Creation {
        if self.known.len() >= self.sweep_at {
            self.known.retain(|_, site| Arc::strong_count(site) > 1);
            self.sweep_at = 2 * self.known.len() + 1024;
        }
        let site = (self.known.entry((call, function))).or_insert_with_key(|(call, _)| {
            self.count += 1;
            Arc::new(Site {
                call: call.clone(),
                function,
                number: self.count,
                made: 0.into(),
                held: 0.into(),
                held_bytes: 0.into(),
                judge_at: 0.into(),
                is_reported: false.into(),
            })
        });
        site.held.fetch_add(1, Relaxed);
        site.held_bytes.fetch_add(bytes, Relaxed);
        Creation {
            number: site.made.fetch_add(1, Relaxed) + 1,
            last_use: 0.into(),
            site: site.clone(),
            bytes,
            identity,
            round: ROUND.load(Relaxed),
        }
    }
}

/// Whether nothing can have come of a site's live objects, but for the one that it made last.
fn are_idle(alive: &[(&Creation, &Object)]) -> bool {
    let is_idle = |(creation, object): &(&Creation, &Object)| {
        // A kernel can reach it through a stored pointer, or through an object that depends on it.
        let is_reached = LAST_LAUNCH.load(Relaxed) > creation.round
            && (object.noun == RANGE || object.life.strong_count() > 1);
        let is_filled = creation.bytes > 0 && creation.last_use.load(Relaxed) > 0;
        creation.is_abandoned() && !is_reached && (!is_filled || alive.len() >= MAX_CACHED)
    };
    alive.iter().filter(|it| !is_idle(it)).count() <= 1
}

/// Whether the live objects of one site show that it leaks.
fn keeps_growing(alive: &[&Creation], are_idle: bool) -> bool {
    let abandoned = Vec::from_iter(alive.iter().filter(|it| it.is_abandoned()));
    let rounds = BTreeSet::from_iter(abandoned.iter().map(|it| it.round)).len();
    let bytes: u64 = abandoned.iter().map(|it| it.bytes).sum();
    let distinct = BTreeSet::from_iter(abandoned.iter().filter_map(|it| it.identity)).len();
    let is_cache = 2 * distinct > abandoned.len() && abandoned.len() < MAX_CACHED;
    // Events come of work, whatever it is.
    let is_of_commands = alive[0].function().starts_with("clEnqueue");
    let rounds = if is_of_commands || are_idle {
        abandoned.len()
    } else {
        rounds
    };
    (rounds >= MIN_ROUNDS || rounds >= MIN_LARGE_ROUNDS && bytes >= LARGE_BYTES)
        && 4 * abandoned.len() >= 3 * alive.len()
        && !is_cache
}

/// The findings for these live objects: one for each site that leaks. No site is reported twice.
pub fn judge(alive: &[Arc<Object>], occasion: Occasion) -> Vec<Finding> {
    let created = (alive.iter()).filter_map(|it| Some((it.creation.as_ref()?, &**it)));
    let mut created = Vec::from_iter(created);
    created.sort_by_key(|(it, _)| it.site.number);
    let sites = created.chunk_by(|a, b| a.0.has_site_of(b.0));
    let finding = |objects: &[(&Creation, &Object)]| {
        let (creations, (first, object)) =
            (Vec::from_iter(objects.iter().map(|it| it.0)), objects[0]);
        let grows = keeps_growing(
            &creations,
            occasion != Occasion::Pressure && are_idle(objects),
        );
        ((grows || occasion == Occasion::StrictExit) && !first.site.is_reported.swap(true, Relaxed))
            .then(|| describe(object, &creations, grows))
    };
    sites.filter_map(finding).collect()
}

fn describe(object: &Object, alive: &[&Creation], grows: bool) -> Finding {
    let (noun, site, count) = (object.noun, &alive[0].site, alive.len());
    let (function, release) = (site.function, releasing_function(object));
    let message = match grows {
        true => format!("{noun}s from {function} pile up, and are never released"),
        false => format!("{} from {function} is alive at exit", with_article(noun)),
    };
    let help = match function.starts_with("clEnqueue") {
        true => "call clReleaseEvent on each event, or pass null where none is needed".to_owned(),
        false => format!("call {release} when each is no longer needed"),
    };
    let (made, verb) = (
        site.made.load(Relaxed),
        if count == 1 { "is" } else { "are" },
    );
    let mut note = format!("{count} of the {made} made here {verb} alive");
    let bytes: u64 = alive.iter().map(|it| it.bytes).sum();
    if bytes > 0 {
        note += &format!(", with {bytes} bytes");
    }
    let mut finding = Finding::error(Kind::Leak, message, help).warning_if(true);
    finding.count = count as u64;
    (finding.note(note)).called_from(site.call.stack(Role::Main, "made here"))
}
