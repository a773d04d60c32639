//! The workers that build a command's checked kernels.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use clamber_build::Limits;
use clamber_build::service::Settings;

use super::TOOL;
use crate::launcher::{Attachment, Pool, Server};
use crate::values;

const TIMEOUT: Duration = Duration::from_secs(300);

/// On a GPU a worker holds memory that the program and its shadows may need.
const IDLE_TIME: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Build at most this many checked kernels at once in workers; 0 builds all in the program,
    /// with no time limit
    /// [default: one for each core]
    #[arg(long, value_name = "N")]
    build_jobs: Option<usize>,

    /// Build every checked kernel in a worker, and give up on one after this long
    /// [default: 300, for those that go to a worker]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    #[arg(allow_negative_numbers = true)]
    build_timeout: Option<Duration>,
}

/// A pool that has been offered to a command. Without one, its processes build for themselves.
pub struct Builds(Option<(Pool, Limits)>);

impl Builds {
    pub fn offer(options: &Options, attachment: &Attachment, command: &mut Command) -> Self {
        let limits = Limits {
            count: (options.build_jobs).unwrap_or_else(|| Limits::default().count),
            timeout: options.build_timeout.unwrap_or(TIMEOUT),
            memory: u64::MAX,
        };
        let settings = Settings {
            directory: attachment.directory().to_owned(),
            workers: limits.count,
            has_timeout: options.build_timeout.is_some(),
            counts_builds: false,
        };
        // An enclosing checker's.
        command.env_remove(Settings::variable(TOOL.0));
        let pool = (limits.count > 0).then(|| Pool::new(TOOL, &settings, command).ok());
        Self(pool.flatten().map(|pool| (pool, limits)))
    }

    /// See [`Pool::serve`].
    pub fn serve(self) -> Option<Arc<Server>> {
        let (pool, limits) = self.0?;
        let server = pool.serve(limits).ok()?;
        let _ = server.clone().stop_idle_workers(IDLE_TIME);
        Some(server)
    }
}
