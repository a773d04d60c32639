//! Keeps the pool building the most promising variants, and tries each as it comes.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use clamber_build::Limits;
use clamber_capture::{Capture, Device, Launch, Sources};

use super::builds::{Builder, Built};
use super::race::median;
use super::space::{Candidate, Space, options, original_value};
use super::strategy::Strategy;
use super::timer::Timer;
use super::{BUILD_LIMIT, Client, Ending, Request, Tried, Tuning};
use crate::fault::Result;
use crate::tasks::{Task, Variant};
use crate::{Found, Runner, Sizes};

/// How often a wait for a build looks at the time.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Search<'a> {
    capture: &'a Capture,
    sources: Option<&'a Sources>,
    request: &'a Request,
    /// It may be a guess.
    device: &'a Device,
    builder: Builder<'a>,
    /// The original's values for the tuned macros, where they are known.
    original: Vec<(String, String)>,
    start: Instant,
}

pub enum Searched {
    Done(Box<Timer>, Tuning),
    /// Nothing was tried, since the device is another.
    Elsewhere(Runner, Found),
}

pub fn find_device(runner: &mut Runner, launch: &Launch, request: &Request) -> Result<Found> {
    runner.ask(&Task::Describe(
        Some(launch.device.clone()),
        request.device.clone(),
    ))
}

/// A build that has ended, with its options.
type Finished = (String, Built);

/// The variants that have been chosen and not yet tried.
struct Pipeline<'scope, 'a> {
    scope: &'scope Scope<'scope, 'a>,
    builder: &'a Builder<'a>,
    /// By their options. Those that are still being built have `None`.
    builds: HashMap<String, Option<Built>>,
    building: usize,
    /// Each one's id and options.
    waiting: VecDeque<(usize, String)>,
    channel: (Sender<Finished>, Receiver<Finished>),
}

impl Pipeline<'_, '_> {
    /// Chooses variants until every worker has one, or one is ready that needs no build.
    fn fill(&mut self, search: &Search, strategy: &mut Strategy) {
        let capacity = self.builder.capacity();
        while self.building < capacity && self.waiting.len() < capacity + capacity / 2 + 1 {
            let Some(id) = strategy.propose() else { return };
            let Candidate { defines, sizes, .. } = &strategy.candidates[id];
            let options = search.options(defines);
            self.waiting.push_back((id, options.clone()));
            match self.builds.get(&options) {
                Some(Some(_)) => return,
                Some(None) => {}
                None => {
                    let (builder, sender, sizes) =
                        (self.builder, self.channel.0.clone(), sizes.clone());
                    self.builds.insert(options.clone(), None);
                    self.building += 1;
                    self.scope.spawn(move || {
                        let built = builder.build(&options, &sizes);
                        let _ = sender.send((options, built));
                    });
                }
            }
        }
    }

    /// Takes in the builds that have ended, after waiting at most so long for the first.
    fn receive(&mut self, time: Duration) {
        let first = self.channel.1.recv_timeout(time);
        for (options, built) in first.into_iter().chain(self.channel.1.try_iter()) {
            self.builds.insert(options, Some(built));
            self.building -= 1;
        }
    }

    /// The first variant that has been built.
    fn next(&mut self) -> Option<(usize, String, Built)> {
        let index = self
            .waiting
            .iter()
            .position(|it| self.builds[&it.1].is_some())?;
        let (id, options) = self.waiting.remove(index)?;
        self.builds[&options]
            .clone()
            .map(|built| (id, options, built))
    }
}

impl<'a> Search<'a> {
    pub fn new(
        capture: &'a Capture,
        sources: Option<&'a Sources>,
        request: &'a Request,
        device: &'a Device,
        start: Instant,
    ) -> Self {
        let usual = Limits::default();
        let limits = Limits {
            count: request.jobs.unwrap_or(usual.count),
            timeout: BUILD_LIMIT,
            ..usual
        };
        let original =
            |(name, _): &(String, _)| Some((name.clone(), original_value(sources?, name)?));
        Self {
            builder: Builder::new(capture, sources, device, limits),
            original: request.defines.iter().filter_map(original).collect(),
            capture,
            sources,
            request,
            device,
            start,
        }
    }

    /// The options that a variant adds to the original's.
    fn options(&self, defines: &[(String, String)]) -> String {
        if defines == self.original {
            String::new()
        } else {
            options(defines)
        }
    }

    pub fn run(self, runner: Runner, client: &mut dyn Client) -> Result<Searched> {
        let (launch, request) = (&self.capture.launch, self.request);
        let space = Space::new(request, launch, self.sources, self.device)?;
        let strategy = &mut Strategy::new(&space, request.is_exhaustive, request.seed)?;
        strategy.candidates[0].sizes.shape(launch, None)?;
        thread::scope(|scope| {
            let mut pipeline = Pipeline {
                scope,
                builder: &self.builder,
                builds: HashMap::from([(String::new(), Some(Ok(None)))]),
                building: 0,
                waiting: VecDeque::new(),
                channel: mpsc::channel(),
            };
            let outcome = self.follow(&mut pipeline, runner, strategy, client);
            self.builder.cancelled.store(true, Ordering::Relaxed);
            outcome
        })
    }

    fn follow(
        &self,
        pipeline: &mut Pipeline,
        mut runner: Runner,
        strategy: &mut Strategy,
        client: &mut dyn Client,
    ) -> Result<Searched> {
        // On a CPU, builds would disturb the times. There, building and timing take turns.
        let overlaps = !self.device.is_cpu;
        // The original's time costs nothing, and tells the model of its neighbours.
        let shape = |sizes: &Sizes| sizes.shape(&self.capture.launch, None).ok();
        let original = strategy
            .take(|it| it.defines == self.original && shape(&it.sizes) == shape(&Sizes::default()));
        pipeline
            .waiting
            .extend(original.map(|id| (id, String::new())));
        if overlaps {
            pipeline.fill(self, strategy);
        }
        let found = find_device(&mut runner, &self.capture.launch, self.request)?;
        // Some drivers report another amount of memory each time.
        if (Device {
            global_memory: self.device.global_memory,
            ..found.facts.clone()
        }) != *self.device
        {
            return Ok(Searched::Elsewhere(runner, found));
        }
        let (mut timer, mut tuning) = self.begin(runner, found, strategy)?;
        tuning.ending = loop {
            if client.is_interrupted() {
                break Ending::Interrupted;
            } else if self
                .request
                .time
                .is_some_and(|it| self.start.elapsed() > it)
            {
                break Ending::OutOfTime;
            }
            pipeline.receive(Duration::ZERO);
            if !strategy.has_converged() && (overlaps || pipeline.waiting.is_empty()) {
                pipeline.fill(self, strategy);
            }
            if pipeline.waiting.is_empty() && !strategy.has_converged()
                || Some(strategy.observed) == strategy.total
            {
                break Ending::Exhausted;
            } else if strategy.has_converged() {
                break Ending::Converged;
            }
            let Some((id, options, built)) = (overlaps || pipeline.building == 0)
                .then(|| pipeline.next())
                .flatten()
            else {
                pipeline.receive(POLL_INTERVAL);
                continue;
            };
            let seconds = self.attempt(
                &mut timer,
                &mut tuning,
                &strategy.candidates[id],
                options,
                built,
            )?;
            strategy.observe(id, seconds);
            client.progress(&tuning);
        };
        Ok(Searched::Done(timer.into(), tuning))
    }

    fn begin(&self, runner: Runner, device: Found, strategy: &Strategy) -> Result<(Timer, Tuning)> {
        let (folder, selector) = (self.capture.folder.clone(), Some(device.index.to_string()));
        let preparation = Task::Prepare(folder, selector, self.request.criteria.clone());
        let (timer, baseline) = Timer::start(runner, preparation, self.device.is_cpu)?;
        let original = Tried {
            defines: self.original.clone(),
            shape: baseline.shape,
            has_local_size: true,
            seconds: Ok(median(&baseline.seconds)),
            ratio: None,
            found_at: self.start.elapsed(),
            variant: Variant {
                options: String::new(),
                binary: None,
                sizes: Sizes::default(),
            },
        };
        let tuning = Tuning {
            device,
            tried: vec![original],
            total: strategy.total,
            ending: Ending::Exhausted,
            difference: baseline.difference,
        };
        Ok((timer, tuning))
    }

    /// Tries a variant, unless it is the original. Returns its time, which is infinite if it is
    /// rejected.
    fn attempt(
        &self,
        timer: &mut Timer,
        tuning: &mut Tuning,
        candidate: &Candidate,
        options: String,
        built: Built,
    ) -> Result<f64> {
        let mut shape = candidate.sizes.shape(&self.capture.launch, None)?;
        if options.is_empty() && shape == tuning.tried[0].shape {
            return Ok(tuning.tried[0].seconds.clone().unwrap_or(f64::INFINITY));
        }
        let variant = Variant {
            options,
            binary: built.clone().unwrap_or_default(),
            sizes: candidate.sizes.clone(),
        };
        let best = tuning.best().seconds.clone().unwrap_or(f64::INFINITY);
        let trial = match built {
            Ok(_) => timer.attempt(variant.clone(), best)?,
            Err(fault) => Err(fault),
        };
        let has_local_size = trial.is_ok() || candidate.sizes.local.is_some();
        let seconds = trial.map_err(|it| it.brief()).and_then(|trial| {
            shape = trial.shape;
            trial
                .seconds
                .map(|it| median(&it))
                .map_err(|it| format!("its output differs: {it}"))
        });
        let (defines, found_at) = (candidate.defines.clone(), self.start.elapsed());
        tuning.tried.push(Tried {
            defines,
            shape,
            has_local_size,
            seconds: seconds.clone(),
            ratio: None,
            found_at,
            variant,
        });
        Ok(seconds.unwrap_or(f64::INFINITY))
    }
}
