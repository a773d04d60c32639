//! The options that say how a table is read, which every command with one shares.

use clamber_formats::{Decimal, Separator, TableOptions};
use clap::ValueEnum;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a table")]
pub struct TableArguments {
    /// What separates the fields [default: detected]
    #[arg(long, value_enum, ignore_case = true)]
    separator: Option<SeparatorName>,

    /// The first row below any title names the columns
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is data
    #[arg(long)]
    no_header: bool,

    /// Pass over the first N lines, blank ones and comments included
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip_rows: u64,

    /// Leave out the last N rows. With 0, a row that looks like a total is data
    #[arg(long, value_name = "N")]
    skip_footer: Option<usize>,

    /// The decimal mark. Once it is named, numbers may have thousands separators
    #[arg(long, value_enum, ignore_case = true, value_name = "MARK")]
    decimal: Option<DecimalMark>,

    /// A word or number that stands for a missing value, as NA does. May be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// Lines that begin with #, % or // are comments, even if they could be rows
    #[arg(long, conflicts_with = "no_comments")]
    comments: bool,

    /// Such lines are rows
    #[arg(long)]
    no_comments: bool,

    /// Round integers that a double cannot hold, which are otherwise an error
    #[arg(long)]
    round_integers: bool,

    /// The sheet of a workbook [default: the only one with a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SeparatorName {
    #[value(alias = ",")]
    Comma,
    #[value(alias = ";")]
    Semicolon,
    #[value(aliases = ["\t", "\\t"])]
    Tab,
    #[value(alias = "|")]
    Bar,
    #[value(alias = " ")]
    Space,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalMark {
    #[value(aliases = [".", "dot"])]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl TableArguments {
    pub fn options(&self) -> TableOptions {
        TableOptions {
            separator: self.separator.map(|mark| match mark {
                SeparatorName::Comma => Separator::Comma,
                SeparatorName::Semicolon => Separator::Semicolon,
                SeparatorName::Tab => Separator::Tab,
                SeparatorName::Bar => Separator::Bar,
                SeparatorName::Space => Separator::Whitespace,
            }),
            header: (self.header || self.no_header).then_some(self.header),
            skip_rows: self.skip_rows,
            skip_footer: self.skip_footer,
            decimal: self.decimal.map(|mark| match mark {
                DecimalMark::Point => Decimal::Point,
                DecimalMark::Comma => Decimal::Comma,
            }),
            missing: self.missing.clone(),
            comments: (self.comments || self.no_comments).then_some(self.comments),
            round_integers: self.round_integers,
            sheet: self.sheet.clone(),
        }
    }
}
