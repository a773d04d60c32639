//! The options that choose among a command's launches.

use clamber_report::Selection;
use clap::builder::NonEmptyStringValueParser;

#[derive(clap::Args)]
pub struct Launches {
    /// Take only the kernels whose names match, with * and ?; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    #[arg(value_delimiter = ',')]
    kernel: Vec<String>,

    /// Leave out the kernels whose names match; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    #[arg(value_delimiter = ',')]
    exclude_kernel: Vec<String>,

    /// Pass over each process's first N launches of the chosen kernels
    #[arg(long, value_name = "N", default_value_t = 0)]
    launch_skip: u64,

    /// Take the N launches after those
    #[arg(long, value_name = "N")]
    launch_count: Option<u64>,
}

impl Launches {
    pub fn selection(&self) -> Selection {
        Selection {
            kernels: self.kernel.clone(),
            excluded_kernels: self.exclude_kernel.clone(),
            launch_skip: self.launch_skip,
            launch_count: self.launch_count,
        }
    }
}
