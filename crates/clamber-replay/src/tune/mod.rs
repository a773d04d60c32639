//! Finds the fastest sizes and macros for a captured launch.
//!
//! `space` lists the variants, and `strategy` picks among them with the help of `model`. The pool
//! builds many at once while `timer` runs one at a time. The fastest few then `race`.

mod builds;
mod expression;
mod finals;
mod model;
mod race;
mod search;
mod shapes;
mod space;
mod strategy;
mod timer;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use clamber_capture::{Capture, Criteria};
pub use expression::Expression;
pub use race::Ratio;
use search::Searched;
pub use space::options;

use crate::fault::{Fault, Result};
pub use crate::tasks::Shape;
use crate::tasks::Variant;
use crate::{Found, Limits, Runner};

/// The longest that one variant may take to build.
const BUILD_LIMIT: Duration = Duration::from_secs(300);

/// What to tune, and how.
#[derive(Default)]
pub struct Request {
    /// The user's selector of a device. Without one it is the capture's own, if that is there.
    pub device: Option<String>,
    /// The values to try for each macro.
    pub defines: Vec<(String, Vec<String>)>,
    /// The local sizes to try. With none, the usual ones are.
    pub local_sizes: Vec<Vec<Expression>>,
    /// The global size, if it depends on the variant.
    pub global_size: Option<Vec<Expression>>,
    /// The bytes of `local` arguments, by their names.
    pub local_memory: Vec<(String, Expression)>,
    /// What must hold for a variant to be tried.
    pub requirements: Vec<Expression>,
    /// Whether the global size may be rounded up to a multiple of the local size.
    pub pads: bool,
    /// What counts as the same output.
    pub criteria: Criteria,
    /// After how long no further variant is tried.
    pub time: Option<Duration>,
    /// Whether to try every variant.
    pub is_exhaustive: bool,
    /// Decides the first variants.
    pub seed: u64,
    /// The most builds at once, if not one for each core.
    pub jobs: Option<usize>,
}

impl Request {
    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let sizes = self.local_sizes.iter().chain(&self.global_size).flatten();
        sizes
            .chain(self.local_memory.iter().map(|it| &it.1))
            .chain(&self.requirements)
    }
}

/// A variant that has been tried.
#[derive(Clone)]
pub struct Tried {
    /// The values of the tuned macros.
    pub defines: Vec<(String, String)>,
    /// Its sizes.
    pub shape: Shape,
    /// False if its kernel requires a local size, and failed before that was known.
    pub has_local_size: bool,
    /// Its time, or why it was rejected.
    pub seconds: std::result::Result<f64, String>,
    /// Its share of the original's time, if it was a finalist.
    pub ratio: Option<Ratio>,
    /// How long after the start it was first run.
    pub found_at: Duration,
    variant: Variant,
}

/// Why the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every variant was tried.
    Exhausted,
    /// Many in a row were no better.
    Converged,
    /// The time was up.
    OutOfTime,
    /// The user asked it to stop.
    Interrupted,
}

/// What has been found.
pub struct Tuning {
    /// Where.
    pub device: Found,
    /// The original first, and then the others in the order in which they were tried.
    pub tried: Vec<Tried>,
    /// How many variants there are, if they could be counted.
    pub total: Option<usize>,
    /// Why the search ended.
    pub ending: Ending,
    /// How the original's output here differs from the saved one, if it does.
    pub difference: Option<String>,
}

impl Tuning {
    /// The indices of the variants that were not rejected, with the fastest first.
    pub fn ranking(&self) -> Vec<usize> {
        let times = self
            .tried
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, *it.seconds.as_ref().ok()?)));
        let mut times = Vec::from_iter(times);
        times.sort_by(|a, b| a.1.total_cmp(&b.1));
        times.into_iter().map(|it| it.0).collect()
    }

    /// The fastest variant, which may be the original.
    pub fn best(&self) -> &Tried {
        &self.tried[self.ranking().first().copied().unwrap_or(0)]
    }

    /// Whether that is faster than the original beyond noise.
    pub fn has_gain(&self) -> bool {
        self.best().ratio.is_some_and(Ratio::is_gain)
    }
}

/// Whoever has asked for a tuning.
pub trait Client {
    /// Another variant has been tried.
    fn progress(&mut self, tuning: &Tuning);

    /// Whether the search is to stop now. The finalists are still timed.
    fn is_interrupted(&self) -> bool;

    /// Says what is wrong with a variant that gives the right output, if anything is.
    fn vet(&mut self, tuning: &Tuning, variant: &Tried) -> Option<String>;
}

/// Tunes a launch.
pub fn tune(capture: &Capture, request: &Request, client: &mut dyn Client) -> Result<Tuning> {
    let (start, launch, sources) = (Instant::now(), &capture.launch, capture.sources()?);
    request.criteria.check(launch).map_err(Fault::Input)?;
    if let Some(cause) = &launch.unfinished {
        return Err(Fault::Input(format!(
            "the captured launch has no output to keep to: {cause}"
        )));
    }
    let limits = Limits {
        preparing: BUILD_LIMIT,
        running: Duration::MAX,
    };
    let mut runner = Runner::new(limits, Arc::new(AtomicBool::new(false)));
    // Finding a GPU takes as long as a build. So builds start on a guess that it is the capture's.
    let names = format!("{} {} gpu", launch.device.name, launch.device.platform).to_lowercase();
    let is_likely = request
        .device
        .as_ref()
        .is_none_or(|it| names.contains(&it.to_lowercase()));
    let mut device = match is_likely && !launch.device.is_cpu {
        true => launch.device.clone(),
        false => search::find_device(&mut runner, launch, request)?.facts,
    };
    loop {
        let search = search::Search::new(capture, sources.as_ref(), request, &device, start);
        match search.run(runner, client)? {
            Searched::Elsewhere(same, found) => (runner, device) = (same, found.facts),
            Searched::Done(mut timer, mut tuning) => {
                return finals::decide(&mut timer, &mut tuning, client).map(|()| tuning);
            }
        }
    }
}
