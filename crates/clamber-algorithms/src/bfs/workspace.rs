//! The memory of one search, and the launches that run it.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use clamber_runtime::{Buffer, Launch, Result, internal};

use super::GraphError;
use super::graph::DeviceGraph;
use super::lists::bitmap_words;
use super::visited::{Extent, VisitedState};
use crate::builder::{GroupedKernel, Kernels, cl};

/// Room for `State` in `plan.cl`.
const STATE_WORDS: usize = 256;

/// A path of up to this many vertices comes with the report.
const SHORT_PATH: usize = 128;

/// A search, with distinct vertices of the graph.
pub(super) struct Request<'a> {
    pub sources: &'a [u32],
    /// None of them is a source.
    pub goals: Option<&'a [u32]>,
    pub max_depth: u32,
    pub is_repeatable: bool,
}

/// The end of a search, as `write_report` in `step.cl` writes it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Report {
    is_done: u32,
    meeting: u32,
    pub source: Extent,
    pub goal: Extent,
    path: [u32; SHORT_PATH],
}

impl Report {
    /// A vertex that both sides reached, at the level of each.
    pub fn meeting(&self) -> Option<u32> {
        (self.meeting != u32::MAX).then_some(self.meeting)
    }

    /// The path through the meeting, if it is short.
    pub fn path(&self) -> Option<&[u32]> {
        self.path
            .get(..=(self.source.level + self.goal.level) as usize)
    }
}

pub(super) struct Workspace {
    pub source: VisitedState,
    pub goal: VisitedState,
    state: Buffer<u32>,
    report: Buffer<u32>,
    /// See `tiled/multi_level.cl`.
    log: Buffer<u32>,
}

impl Workspace {
    pub fn new(graph: &DeviceGraph) -> Result<Self> {
        let engine = &graph.engine;
        Ok(Self {
            source: VisitedState::new(graph)?,
            goal: VisitedState::absent(graph)?,
            state: engine.device.zeros(STATE_WORDS)?,
            report: engine.device.zeros(size_of::<Report>() / 4)?,
            log: engine.scratch(multi_groups(graph) * engine.tuning.bfs_log_entries * 4)?,
        })
    }

    /// Clears what the last search left, and runs this one to its end.
    pub fn search(
        &mut self,
        graph: &DeviceGraph,
        request: &Request<'_>,
        is_cancelled: &mut dyn FnMut() -> bool,
    ) -> Result<Report, GraphError> {
        let has_goals = request.goals.is_some();
        if has_goals && self.goal.is_absent() {
            self.goal = VisitedState::new(graph)?;
        }
        let kernels = kernels(graph, has_goals)?;
        self.reset(graph, &kernels, has_goals)?;
        self.seed(graph, &kernels, request)?;

        let step = kernels.get("bfs_step")?;
        let mut batch = match has_goals {
            // A multi-level step, its commit and the report.
            true => 3,
            false => graph.engine.tuning.bfs_first_batch,
        };
        let batch_time = Duration::from_micros(graph.engine.tuning.bfs_batch_micros as u64);
        let (mut steps, mut report) = (0, Report::zeroed());
        while report.is_done == 0 {
            if is_cancelled() {
                return Err(GraphError::Cancelled);
            }
            let start = Instant::now();
            for _ in 0..batch {
                self.step(graph, &step, steps % 3)?;
                steps += 1;
            }
            let words = bytemuck::cast_slice_mut(std::slice::from_mut(&mut report));
            self.report.read(0, words)?;
            batch = next_batch(steps, start.elapsed() / batch as u32, batch_time);
        }
        self.source.extent = Some(report.source);
        if has_goals {
            self.goal.extent = Some(report.goal);
        }
        Ok(report)
    }

    fn reset(&mut self, graph: &DeviceGraph, kernels: &Kernels, has_goals: bool) -> Result<()> {
        const EVERYTHING: [u32; 2] = [u32::MAX, 0];
        let source = self.source.take_listed().unwrap_or(EVERYTHING);
        let goal = match has_goals {
            true => self.goal.take_listed().unwrap_or(EVERYTHING),
            false => [0, 0],
        };
        let work = source.into_iter().chain(goal).max().unwrap_or(0);
        let kernel = kernels.get("bfs_reset")?;
        let launch = kernel.groups(groups_for(graph, graph.vertices.min(work as usize)));
        let launch = self.goal.bind(self.source.bind(launch));
        let launch = launch.arg(&mut self.state).arg(&mut self.report);
        let sizes = [graph.vertices, bitmap_words(graph.vertices)].map(|size| size as u32);
        let numbers = [source, goal, sizes].into_iter().flatten();
        // SAFETY: the listed vertices are distinct, and all arrays are of the sizes passed.
        unsafe { numbers.fold(launch, Launch::arg).run() }
    }

    fn seed(
        &mut self,
        graph: &DeviceGraph,
        kernels: &Kernels,
        request: &Request<'_>,
    ) -> Result<()> {
        let (engine, tuning) = (&graph.engine, &graph.engine.tuning);
        let (sources, goals) = (request.sources, request.goals.unwrap_or_default());
        let upload = |seeds: &[u32]| match seeds.len() {
            1 => engine.null(),
            _ => engine.device.upload(seeds),
        };
        let sides = [
            (&graph.out_lists, upload(sources)?, sources),
            (graph.in_lists(), upload(goals)?, goals),
        ];
        let kernel = kernels.get("bfs_seed")?;
        let launch = kernel.groups(groups_for(graph, sources.len().max(goals.len())));
        let launch = self.goal.bind(self.source.bind(launch));
        let mut launch = launch.arg(&mut self.state);
        for (lists, buffer, seeds) in &sides {
            let only = seeds.first().copied().unwrap_or_default();
            launch = launch.arg(&lists.offsets).arg(buffer);
            launch = launch.arg(only).arg(seeds.len() as u32);
        }
        let multi_groups = multi_groups(graph);
        let params = [
            graph.out_lists.arcs as u32,
            graph.vertices as u32,
            graph.out_lists.longest.max(graph.in_lists().longest),
            request.max_depth,
            request.is_repeatable.into(),
            (multi_groups * tuning.bfs_thin_arcs) as u32,
            tuning.bfs_pull_factor as u32,
            multi_groups as u32,
            tuning.bfs_multi_arcs as u32,
            tuning.bfs_multi_levels as u32,
        ];
        // SAFETY: the seeds are distinct vertices, and nothing is marked.
        unsafe { params.into_iter().fold(launch, Launch::arg).run() }
    }

    fn step(&mut self, graph: &DeviceGraph, kernel: &GroupedKernel, phase: usize) -> Result<()> {
        let size = graph.vertices.max(graph.out_lists.arcs);
        let launch = kernel.groups(groups_for(graph, size).max(multi_groups(graph)));
        let launch = self.goal.bind(self.source.bind(launch));
        let launch = launch.arg(&mut self.state).arg(&mut self.report);
        let launch = launch.arg(&mut self.log);
        let launch = graph.in_lists().bind(graph.out_lists.bind(launch));
        let launch = launch.arg(bitmap_words(graph.vertices) as u32);
        // SAFETY: the search is seeded and the phases go in turn. Only one work-item can claim a
        // vertex for a side, so `order` and `tasks` have room; a multi-level step checks the room
        // in its log.
        unsafe { launch.arg(phase as u32).run() }
    }
}

/// Long batches hide the wait after each, but the last one's spare steps are wasted.
fn next_batch(steps_so_far: usize, step_time: Duration, batch_time: Duration) -> usize {
    let in_time = batch_time.div_duration_f64(step_time) as usize;
    (steps_so_far / 2).clamp(4, 32).min(in_time).max(1)
}

/// The work-groups for a launch that handles up to `items` things.
fn groups_for(graph: &DeviceGraph, items: usize) -> usize {
    const FEWEST_ITEMS: usize = 1 << 10;
    let units = graph.engine.device.info().compute_units;
    let most = units * graph.engine.tuning.bfs_groups;
    items.div_ceil(FEWEST_ITEMS).clamp(1, most)
}

/// The most work-groups in a multi-level step. Their logs take no more memory than the graph does.
fn multi_groups(graph: &DeviceGraph) -> usize {
    let tuning = &graph.engine.tuning;
    if !tuning.tiled {
        return 1;
    }
    let most = graph.engine.device.info().compute_units * tuning.bfs_multi_groups;
    (graph.out_lists.arcs / tuning.bfs_log_entries / 4).clamp(most.min(4), most)
}

fn kernels(graph: &DeviceGraph, has_goals: bool) -> Result<Kernels> {
    let tuning = &graph.engine.tuning;
    let builder = (graph.engine.program(tuning.bfs_group))
        .flag("GOALS", has_goals)
        .flag("TILED", tuning.tiled)
        .flag("CHECKED", internal::is_checked(&graph.engine.device))
        .define("STATE_WORDS", STATE_WORDS)
        .define("SHORT_PATH", SHORT_PATH)
        .define("HINTS", tuning.bfs_hints)
        .define("SEGMENT", tuning.bfs_segment)
        .file(cl!("bfs/plan.cl"))
        .file(cl!("bfs/walk.cl"))
        .file(cl!("bfs/visited.cl"))
        .file(cl!("bfs/start.cl"));
    let builder = match tuning.tiled {
        true => builder
            // One work-item clears each counter.
            .smallest_group(8)
            .define("ITEMS", tuning.bfs_items)
            .define("PULL_RUNS", tuning.bfs_pull_runs)
            .define("PULL_TEAM", tuning.bfs_pull_team)
            .define("QUEUE_ARCS", tuning.bfs_queue_arcs)
            .define("LOG_ENTRIES", tuning.bfs_log_entries)
            .file(cl!("bfs/tiled/enqueue.cl"))
            .file(cl!("bfs/tiled/push.cl"))
            .file(cl!("bfs/tiled/pull.cl"))
            .file(cl!("bfs/tiled/multi_level.cl")),
        false => builder
            .file(cl!("bfs/serial/enqueue.cl"))
            .file(cl!("bfs/serial/push.cl"))
            .file(cl!("bfs/serial/pull.cl"))
            .file(cl!("bfs/serial/multi_level.cl")),
    };
    builder.file(cl!("bfs/step.cl")).build()
}
