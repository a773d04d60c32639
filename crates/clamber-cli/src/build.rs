//! `clamber build`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use clamber::{BuildPool, Device, Source};
use clamber_build::{Job, Limits, Slot, Target, Workers};
use clamber_cache::Cache;
use clamber_clc::check_options;
use clamber_driver::{Code, DeviceKey, Vendor, with_source_named, without_noise};
use clamber_report::{counted, decode};

use crate::devices::DeviceChoice;
use crate::failure::{Failure, Result};
use crate::{sources, terminal, values};

const AFTER_HELP: &str = "\
Prints each file's errors and warnings. Exits 1 if any file does not build.

Examples:
  clamber build kernels/*.cl
  clamber build blur.cl --options '-D RADIUS=4 -I include'
  clamber build --for-run kernels/*.cl && clamber run -- ./app";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// OpenCL C files, each a program of its own
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The most worker processes [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = values::count)]
    jobs: Option<NonZeroUsize>,

    /// Build options, as for clBuildProgram
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<String>,

    /// The longest that one build may take
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = values::seconds)]
    #[arg(allow_negative_numbers = true)]
    timeout: Duration,

    /// Build for `clamber run` instead of the library: each file by itself, exactly as it is
    #[arg(long)]
    for_run: bool,

    #[command(flatten)]
    device: DeviceChoice,
}

/// A file's position, and its warnings or why it failed.
type Outcome = (usize, Result<String, String>);

pub fn run(arguments: &Arguments) -> Result<u8> {
    Cache::configured_limit().map_err(Failure::Input)?;
    check_options(arguments.options.as_slice()).map_err(Failure::Input)?;
    let texts = arguments.files.iter().map(|path| sources::read(path));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let start = Instant::now();
    let device = arguments.device.open()?;
    let progress = terminal::progress(
        format!("Building for {:.40}", device.info().name),
        texts.len(),
    );
    let mut failed = 0;
    let show = |(index, outcome): Outcome| {
        progress.inc(1);
        failed += u64::from(outcome.is_err());
        let name = arguments.files[index].display();
        match outcome {
            Ok(log) if log.is_empty() => {}
            Ok(log) => progress.suspend(|| terminal::note(format!("{name} has warnings:\n{log}"))),
            Err(cause) => progress.suspend(|| terminal::error(cause)),
        }
    };
    let cached = if arguments.for_run {
        arguments.for_run(&device, &texts, show)
    } else {
        arguments.for_library(&device, &texts, show)
    };
    drop(progress);
    let built = texts.len() as u64 - cached - failed;
    if built > 0
        && let Some(cause) = Cache::from_environment().and_then(|cache| Slot::write_problem(&cache))
    {
        terminal::note(format!("builds are not being kept: {cause}"));
    }
    terminal::line(format_args!(
        "{} for {} in {:.1} s: {built} built, {cached} already in the cache, {failed} failed",
        counted(texts.len() as u64, "file", "files"),
        device.info().name,
        start.elapsed().as_secs_f64(),
    ));
    Ok((failed > 0).into())
}

impl Arguments {
    fn limits(&self) -> Limits {
        let usual = Limits::default();
        Limits {
            count: self.jobs.map_or(usual.count, usize::from),
            timeout: self.timeout,
            ..usual
        }
    }

    /// Returns how many were in the cache.
    fn for_library(
        &self,
        device: &Device,
        texts: &[Vec<u8>],
        mut show: impl FnMut(Outcome),
    ) -> u64 {
        let sources = self.files.iter().zip(texts).map(|(path, text)| {
            let source = Source::new(decode(text))
                .name(path.to_string_lossy())
                .include_dir(sources::beside(path));
            self.options.iter().fold(source, Source::option)
        });
        let pool = BuildPool::new(device).workers(self.limits().count);
        for build in pool.timeout(self.timeout).build(sources) {
            let name = self.files[build.index].display();
            let outcome = build.result.map_err(|error| match error {
                clamber::Error::Build { .. } | clamber::Error::Compiler { .. } => error.to_string(),
                _ => format!("cannot build {name}: {error}"),
            });
            show((build.index, outcome.map(|program| program.log().into())));
        }
        device.counters().cached_builds
    }

    /// Returns how many were in the cache.
    fn for_run(&self, device: &Device, texts: &[Vec<u8>], show: impl FnMut(Outcome)) -> u64 {
        let (cache, workers) = (Cache::from_environment(), Workers::new(self.limits()));
        let target = Target::local(DeviceKey::of(device.info()));
        let (next, cached) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let implied = Vendor::of(&target.device.platform).implied_options();
        let build = |text: &[u8], name: &str| {
            let job = Job {
                source: text.into(),
                options: self.options.as_deref().unwrap_or(implied).into(),
                directory: env::current_dir().unwrap_or_default(),
                ..Job::default()
            };
            let slot = cache
                .as_ref()
                .and_then(|it| Slot::of_job(it, &target.device, &job));
            let compiled = if let Some(stored) = slot.as_ref().and_then(|slot| slot.load()) {
                cached.fetch_add(1, Ordering::Relaxed);
                stored
            } else {
                let compiled = workers
                    .compile(&target, &job)
                    .map_err(|it| it.to_string())?;
                slot.inspect(|slot| slot.store(&compiled));
                compiled
            };
            let log = without_noise(&String::from_utf8_lossy(&compiled.log));
            let log = with_source_named(&log, name);
            match compiled.status {
                0 => Ok(log.trim().to_owned()),
                status => Err(format!("{}\n{}", Code(status), log.trim())),
            }
        };
        let (sender, outcomes) = mpsc::channel();
        thread::scope(|scope| {
            for sender in vec![sender; workers.capacity(&target).min(texts.len())] {
                let (next, build) = (&next, &build);
                scope.spawn(move || {
                    let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    for index in indices.take_while(|index| *index < texts.len()) {
                        let name = self.files[index].to_string_lossy();
                        let named = |cause| format!("cannot build {name}: {cause}");
                        let _ = sender.send((index, build(&texts[index], &name).map_err(named)));
                    }
                });
            }
            outcomes.into_iter().for_each(show);
        });
        cached.into_inner() as u64
    }
}
