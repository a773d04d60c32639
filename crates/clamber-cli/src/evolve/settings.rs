//! The options that shape a search, and so belong to its checkpoint.

use std::path::Path;

use clamber::evolve::{Loss, Operator, Settings};
use clap::ValueEnum;

use crate::failure::{Failure, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SettingOptions {
    /// What the split of the rows and every random choice follow from [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// What formulas are made of [default: +,-,*,/,pow,sin,cos,exp,log,sqrt,square,tanh,abs]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(allow_hyphen_values = true)]
    operators: Vec<Operator>,

    /// The error to minimise [default: squared]
    #[arg(long, value_enum)]
    loss: Option<LossName>,

    /// The most operators, variables and constants in a formula, up to 250 [default: 60]
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,

    /// Trees in each generation [default: to suit the device]
    #[arg(long, value_name = "N")]
    population: Option<usize>,

    /// Groups that evolve apart and trade their best [default: to suit the population]
    #[arg(long, value_name = "N")]
    islands: Option<usize>,

    /// Do not fit each new tree's constants by their gradients
    #[arg(long)]
    no_fit_constants: bool,

    /// The share of the rows that choose the best formula [default: 0.15]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    validation: Option<f64>,

    /// The share of the rows that are only scored [default: 0.15]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    test: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LossName {
    /// The mean squared error
    #[value(alias = "mse")]
    Squared,
    /// The mean absolute error, which outliers sway less
    #[value(alias = "mae")]
    Absolute,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|it| (0.0..1.0).contains(it));
    share.ok_or("expected a share of at least 0 and below 1, such as 0.2")
}

impl SettingOptions {
    pub fn settings(&self) -> Settings {
        self.apply(Settings::new()).0
    }

    /// Fails if an option asks for something other than what a checkpoint has. One that agrees is
    /// welcome, so that adding `--resume` to the first command line is enough.
    pub fn check_agree(&self, stored: &Settings, checkpoint: &Path) -> Result<()> {
        let (_, changed) = self.apply(stored.clone());
        if changed.is_empty() {
            return Ok(());
        }
        Err(Failure::Input(format!(
            "{}: a resumed search keeps its settings, and this one began with others; leave out {}",
            checkpoint.display(),
            changed.join(" and ")
        )))
    }

    /// The settings with the options applied, and the options that changed them.
    fn apply(&self, settings: Settings) -> (Settings, Vec<&'static str>) {
        let operators = Some(&*self.operators).filter(|list| !list.is_empty());
        let loss = self.loss.map(|name| match name {
            LossName::Squared => Loss::Squared,
            LossName::Absolute => Loss::Absolute,
        });
        let fits = self.no_fit_constants.then_some(false);
        let Changes(settings, changed) = Changes(settings, Vec::new())
            .set("--seed", self.seed, Settings::seed)
            .set("--operators", operators, Settings::operators)
            .set("--loss", loss, Settings::loss)
            .set("--max-size", self.max_size, Settings::max_size)
            .set("--population", self.population, Settings::population)
            .set("--islands", self.islands, Settings::islands)
            .set("--no-fit-constants", fits, Settings::fit_constants)
            .set("--validation", self.validation, Settings::validation_share)
            .set("--test", self.test, Settings::test_share);
        (settings, changed)
    }
}

struct Changes(Settings, Vec<&'static str>);

impl Changes {
    fn set<T>(
        self,
        option: &'static str,
        value: Option<T>,
        set: fn(Settings, T) -> Settings,
    ) -> Self {
        let Some(value) = value else { return self };
        let Self(before, mut changed) = self;
        let after = set(before.clone(), value);
        changed.extend((after != before).then_some(option));
        Self(after, changed)
    }
}
