//! A run's outcome as text: tables of where the time went, and then the advice.

use clamber_report::{Style, counted, harmless};

use crate::profile::{KernelTotals, Outcome, Profile};
use crate::units::{bytes, sides, time};

/// The report has them all.
const MOST_KERNEL_ROWS: usize = 30;

const UNKNOWN: &str = "-";

impl Outcome {
    /// The text for a terminal, ending in a line feed.
    pub fn to_text(&self, style: Style) -> String {
        let profile = &self.profile;
        let mut parts = vec![
            profile.heading(),
            profile.host_table(),
            profile.transfer_table(),
            profile.kernel_table(),
        ];
        parts.retain(|part| !part.is_empty());
        parts.extend(self.report.findings.iter().map(|it| it.to_text(style)));
        let mut text = parts.join("\n") + "\n";
        for gap in &self.report.unchecked {
            text += &format!("note: {}\n", harmless(&gap.reason));
        }
        text + &match self.report.findings.len() as u64 {
            0 => "clamber: no advice\n".to_owned(),
            count => format!("clamber: {} of advice\n", counted(count, "piece", "pieces")),
        }
    }
}

impl Profile {
    fn heading(&self) -> String {
        let mut heading = format!("Profile: {} of wall time", time(self.wall_seconds));
        if self.processes > 1 {
            heading += &format!(" in {} processes", self.processes);
        }
        if !self.devices.is_empty() {
            heading += &format!(", on {}", harmless(&self.devices.join(" and ")));
        }
        heading + "\n"
    }

    fn share(&self, seconds: f64) -> String {
        format!("{:.1}%", 100.0 * seconds / self.wall_seconds.max(1e-9))
    }

    fn host_table(&self) -> String {
        let (set_up, builds) = (self.set_up, self.builds);
        let calls = [
            ("set-up", set_up.count, set_up.seconds),
            ("builds", builds.count, builds.seconds),
            ("enqueueing", self.enqueueing.count, self.enqueueing.seconds),
            ("waiting", self.waiting.count, self.waiting.seconds),
        ];
        let row = |name: &str, count, it| vec![name.to_owned(), count, time(it), self.share(it)];
        let mut rows = Vec::from(calls.map(|(name, count, it)| row(name, count.to_string(), it)));
        // Threads can together spend more time in calls than the run took.
        let rest = self.wall_seconds - calls.iter().map(|call| call.2).sum::<f64>();
        if rest > 0.0 {
            rows.push(row("everything else", String::new(), rest));
        }
        table(&["Host", "calls", "time", "of wall"], rows)
    }

    fn transfer_table(&self) -> String {
        let rows = self.transfers.iter().map(|it| {
            let rate = it.bytes_per_second.map(|rate| bytes(rate as u64) + "/s");
            vec![
                it.operation.name().to_owned(),
                it.count.to_string(),
                bytes(it.bytes),
                time_if((it.timed > 0).then_some(it.seconds)),
                rate.unwrap_or_else(|| UNKNOWN.to_owned()),
            ]
        });
        let titles = ["Transfers", "count", "bytes", "time", "rate"];
        table(&titles, rows.collect())
    }

    fn kernel_table(&self) -> String {
        let (shown, rest) = (self.kernels).split_at(self.kernels.len().min(MOST_KERNEL_ROWS));
        let mut titles = vec!["Kernels", "range", "group", "count", "total", "mean"];
        titles.extend(["of wall", "device"]);
        titles.truncate(titles.len() - usize::from(self.devices.len() < 2));
        let mut rows = Vec::from_iter(shown.iter().map(|it| self.kernel_row(it)));
        if !rest.is_empty() {
            let count: u64 = rest.iter().map(|it| it.count).sum();
            let seconds = rest.iter().map(|it| it.seconds).sum();
            let (name, blank) = (format!("({} more)", rest.len()), String::new);
            let figures = [
                count.to_string(),
                time(seconds),
                blank(),
                self.share(seconds),
            ];
            rows.push(
                [name, blank(), blank()]
                    .into_iter()
                    .chain(figures)
                    .collect(),
            );
        }
        table(&titles, rows)
    }

    fn kernel_row(&self, kernel: &KernelTotals) -> Vec<String> {
        let (range, group) = match (&kernel.global_size, &kernel.local_size) {
            (Some(global), Some(local)) => (sides(global), sides(local)),
            (Some(global), None) => (sides(global), "driver's".to_owned()),
            (None, _) => ("others".to_owned(), String::new()),
        };
        vec![
            harmless(&kernel.name),
            range,
            group,
            kernel.count.to_string(),
            time_if((kernel.timed > 0).then_some(kernel.seconds)),
            time_if(kernel.mean_seconds),
            self.share(kernel.seconds),
            harmless(&kernel.device),
        ]
    }
}

fn time_if(seconds: Option<f64>) -> String {
    seconds.map_or_else(|| UNKNOWN.to_owned(), time)
}

/// Names on the left and figures on the right, or nothing if there are no rows. Cells without a
/// title are left out.
fn table(titles: &[&str], mut rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    for row in &mut rows {
        row[0].insert_str(0, "  ");
    }
    rows.insert(0, titles.iter().map(|&title| title.to_owned()).collect());
    let width = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        let lengths = cells.map(|cell: &String| cell.chars().count());
        lengths.max().unwrap_or(0)
    };
    let widths = Vec::from_iter((0..titles.len()).map(width));
    let mut text = String::new();
    for row in &rows {
        let mut line = format!("{:<1$}", row[0], widths[0].clamp(17, 60));
        for (cell, &width) in row.iter().zip(&widths).skip(1) {
            line += &format!("  {cell:>0$}", width.min(80));
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}
