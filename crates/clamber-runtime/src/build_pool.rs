//! Building many sources at once.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::iter::{Enumerate, Fuse, Peekable};
use std::sync::Arc;
use std::time::Duration;

use clamber_build::{
    BuildScheduler, Compiler, CompilerProvider, FinishedBuild, Limits, Target, Workers,
};
use clamber_driver::{DeviceKey, Grid};

use crate::program::{Compiled, Reuse, build_error, compiler};
use crate::work_size::{Planner, Reason};
use crate::{Device, Extent, Program, Result, Source};

/// The most source text that is taken from the caller at one time.
const MAX_BATCH_BYTES: usize = 16 << 20;

/// Builds sources in parallel, in worker processes.
///
/// A driver compiles one program at a time in each process, so threads do not help. A pool starts
/// workers as it needs them and keeps them until it is dropped. It needs no set-up: a worker is the
/// running executable again, stopped before `main`.
///
/// ```
/// # use clamber_runtime as clamber;
/// use clamber::{BuildPool, Device, Source};
///
/// let pool = BuildPool::new(&Device::open()?);
/// let text = |n| format!("kernel void fill(global int* out) {{ *out = {n}; }}");
/// for build in pool.build((0..20).map(|n| Source::new(text(n)))) {
///     println!("{} has {:?}", build.index, build.result?.kernel("fill")?);
/// }
/// # Ok::<(), clamber::Error>(())
/// ```
#[must_use]
pub struct BuildPool {
    device: Device,
    limits: Limits,
    workers: Arc<Workers>,
    merges: bool,
    /// Whether the caller has set a limit, which only a worker can enforce.
    pub(crate) requires_workers: bool,
    expected: Vec<Grid>,
}

/// The outcome for one source of [`BuildPool::build`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Build {
    /// The source's position among those given, from 0.
    pub index: usize,
    /// The program, whose [`log`](Program::log) has any warnings, or an error that has the log.
    pub result: Result<Program>,
}

/// Keeps the internal [`CompilerProvider`] out of the traits of the public [`Device`].
struct DeviceCompiler(Device);

impl CompilerProvider for DeviceCompiler {
    fn compiler(&self) -> Compiler<'_> {
        compiler(&self.0, Reuse::Possible)
    }
}

impl BuildPool {
    /// A pool for `device`. It has no workers yet.
    pub fn new(device: &Device) -> Self {
        let limits = Limits::default();
        Self {
            device: device.clone(),
            limits,
            workers: Arc::new(Workers::new(limits)),
            merges: true,
            requires_workers: false,
            expected: Vec::new(),
        }
    }

    fn limited(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self.workers = Arc::new(Workers::new(self.limits));
        self
    }

    /// Sets the most workers, at least one. The default is one for each core, as far as free
    /// memory allows. On NVIDIA they never take more than a quarter of the device's memory.
    pub fn workers(self, count: usize) -> Self {
        self.limited(|limits| limits.count = count)
    }

    /// Sets how long one build may take. The default is two minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.requires_workers = true;
        self.limited(|limits| limits.timeout = timeout)
    }

    /// Sets how many bytes of memory one worker may hold. The default is 4 GiB.
    pub fn worker_memory(mut self, bytes: u64) -> Self {
        self.requires_workers = true;
        self.limited(|limits| limits.memory = bytes)
    }

    /// Sets whether small sources may share one build, as they do by default. Each still gets a
    /// program of its own, with its own names and log.
    pub fn merge(mut self, merge: bool) -> Self {
        self.merges = merge;
        self
    }

    /// Says that kernels will be [launched](crate::Kernel::launch) over `range`.
    ///
    /// PoCL leaves part of its compiling until a kernel's first launch. With this, the workers do
    /// that part too. It changes nothing on other drivers, and a wrong guess costs only time.
    pub fn expect_launch(mut self, range: impl Into<Extent>) -> Self {
        let range = range.into();
        if range.count().is_some() {
            let size = self.planner().automatic(range, || None);
            self.expected.extend(size.pieces(false));
        }
        self
    }

    /// As [`expect_launch`](Self::expect_launch), for launches that set their
    /// [group](crate::Launch::group).
    pub fn expect_launch_in_groups(
        mut self,
        range: impl Into<Extent>,
        group: impl Into<Extent>,
    ) -> Self {
        let size = (self.planner()).given(range.into(), group.into(), Reason::Requested, || None);
        self.expected
            .extend(size.iter().flat_map(|size| size.pieces(false)));
        self
    }

    fn planner(&self) -> Planner {
        Planner::new(&self.device, usize::MAX)
    }

    /// Starts to build `sources`, and yields each as it finishes, in any order.
    ///
    /// Building goes on while you use the results. Sources are taken a few thousand ahead at most,
    /// so there may be any number. Dropping the iterator abandons the rest.
    ///
    /// A lone source is built in this process, as by [`Device::build`], unless the pool has
    /// started a worker or been given a limit of time or memory.
    pub fn build<I: IntoIterator<Item = Source>>(&self, sources: I) -> Builds<I::IntoIter> {
        let target = Target::local(DeviceKey::of(self.device.info()));
        let target = target.with_expected_launches(self.expected.iter().copied());
        let mut builds = Builds {
            scheduler: BuildScheduler::new(
                DeviceCompiler(self.device.clone()),
                self.workers.clone(),
                target,
                self.merges,
            ),
            device: self.device.clone(),
            sources: sources.into_iter().fuse().enumerate().peekable(),
            pending: HashMap::new(),
            pending_bytes: 0,
            ready: VecDeque::new(),
        };
        let is_cold = !self.requires_workers && self.workers.started() == 0;
        match builds.sources.next() {
            Some((index, source)) if is_cold && builds.sources.peek().is_none() => {
                let result = self.device.build(&source);
                builds.ready.push_back(Build { index, result });
            }
            first => builds.feed(first, 2),
        }
        builds
    }

    /// Builds `sources`, and returns their results in order.
    pub fn build_all(&self, sources: impl IntoIterator<Item = Source>) -> Vec<Result<Program>> {
        let mut builds: Vec<_> = self.build(sources).collect();
        builds.sort_unstable_by_key(|build| build.index);
        builds.into_iter().map(|build| build.result).collect()
    }
}

impl fmt::Debug for BuildPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_tuple("BuildPool"))
            .field(&self.device)
            .finish()
    }
}

/// The builds of [`BuildPool::build`], as they finish.
#[must_use = "dropping this abandons the builds"]
pub struct Builds<I: Iterator<Item = Source>> {
    scheduler: BuildScheduler,
    device: Device,
    sources: Peekable<Enumerate<Fuse<I>>>,
    /// The submitted sources, by index, with their bytes of text.
    pending: HashMap<usize, (Source, usize)>,
    pending_bytes: usize,
    /// Outcomes that did not need the scheduler.
    ready: VecDeque<Build>,
}

impl<I: Iterator<Item = Source>> Builds<I> {
    /// Submits up to this many batches of sources.
    fn feed(&mut self, mut first: Option<(usize, Source)>, batches: usize) {
        let count = self.scheduler.batch_size().saturating_mul(batches);
        let mut units = Vec::new();
        while units.len() + self.ready.len() < count
            && !self.is_full(2 * MAX_BATCH_BYTES)
            && let Some((index, source)) = first.take().or_else(|| self.sources.next())
        {
            match source.to_unit(&self.device) {
                Ok(unit) => {
                    self.pending_bytes += unit.bytes();
                    self.pending.insert(index, (source, unit.bytes()));
                    units.push((index, unit));
                }
                Err(error) => self.ready.push_back(Build {
                    index,
                    result: Err(error),
                }),
            }
        }
        self.scheduler.submit(units);
    }

    /// However long the sources are, every worker must have one.
    fn is_full(&self, bytes: usize) -> bool {
        self.pending_bytes > bytes && self.pending.len() > self.scheduler.capacity()
    }
}

impl<I: Iterator<Item = Source>> fmt::Debug for Builds<I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Builds"))
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

impl<I: Iterator<Item = Source>> Iterator for Builds<I> {
    type Item = Build;

    fn next(&mut self) -> Option<Build> {
        let has_room =
            self.pending.len() <= self.scheduler.batch_size() && !self.is_full(MAX_BATCH_BYTES);
        if has_room && self.ready.is_empty() && self.sources.peek().is_some() {
            self.feed(None, 1);
        }
        if let Some(build) = self.ready.pop_front() {
            return Some(build);
        }
        let FinishedBuild {
            index,
            unit,
            result,
        } = self.scheduler.take()?;
        let (source, bytes) = self.pending.remove(&index)?;
        self.pending_bytes -= bytes;
        let device = &self.device;
        let result = result
            .map(|built| Program::new(device, Arc::new(Compiled::of(device, &source, unit, built))))
            .map_err(|error| build_error(device, &source.name, error));
        Some(Build { index, result })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let held = self.pending.len() + self.ready.len();
        let (least, most) = self.sources.size_hint();
        let most = most.and_then(|most| most.checked_add(held));
        (least.saturating_add(held), most)
    }
}
