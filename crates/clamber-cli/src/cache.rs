//! `clamber cache`.

use std::io;

use clamber_cache::{Cache, NAMESPACES};
use clamber_report::counted;
use indicatif::BinaryBytes;

use crate::failure::{Failure, Result};
use crate::findings;
use crate::output::Output;

const AFTER_HELP: &str = "\
CLAMBER_CACHE_DIR moves the cache. CLAMBER_CACHE_SIZE, such as 200MB, sets its limit, and 0 turns it off.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    #[arg(default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Print where the cache is, and what it holds
    Show,
    /// Remove every entry. That is safe while programs use it
    Clear,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    Cache::configured_limit().map_err(Failure::Input)?;
    let no_home = || Failure::System("there is no home directory; set CLAMBER_CACHE_DIR".into());
    let cache = Cache::from_environment().ok_or_else(no_home)?;
    let (verb, text) = match arguments.action {
        Action::Show => ("read", show(&cache)),
        Action::Clear => ("clear", clear(&cache)),
    };
    let root = cache.root().display();
    let text = text.map_err(|error| Failure::System(format!("cannot {verb} {root}: {error}")))?;
    findings::write(Output::stdout(), &text)
}

fn show(cache: &Cache) -> io::Result<String> {
    let mut text = format!("{}\n", cache.root().display());
    let mut total = 0;
    for namespace in &NAMESPACES {
        let usage = cache.usage(namespace)?;
        total += usage.bytes;
        let entries = counted(usage.entries, "entry", "entries");
        let bytes = BinaryBytes(usage.bytes).to_string();
        text += &format!("  {:<34}{entries:>15}{bytes:>13}\n", namespace.contents);
    }
    let [total, limit] = [total, cache.limit()].map(BinaryBytes);
    Ok(format!("{text}{total} of at most {limit}\n"))
}

fn clear(cache: &Cache) -> io::Result<String> {
    let removed = cache.clear()?;
    let entries = counted(removed.entries, "entry", "entries");
    Ok(format!(
        "removed {entries}, {}\n",
        BinaryBytes(removed.bytes)
    ))
}
