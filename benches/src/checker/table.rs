//! Prints a row for each workload, and a column for each way of running it.

use super::workloads::Workload;

/// One way of running the workloads.
pub struct Column {
    pub title: String,
    /// For each workload; `None` where it passed a time limit.
    pub seconds: Vec<Option<f64>>,
}

const WIDTH: usize = 24;

/// Times, each with its ratio to the first column's, and then the ratios' geometric mean and worst.
pub fn print(workloads: &[Workload], columns: &[Column]) {
    let ratio = |column: &Column, row: usize| Some(column.seconds[row]? / columns[0].seconds[row]?);
    print_row("", columns.iter().map(|it| it.title.clone()));
    for (row, workload) in workloads.iter().enumerate() {
        let cell = |(index, column): (usize, &Column)| {
            let Some(seconds) = column.seconds[row] else {
                return "over the time limit".to_owned();
            };
            let ratio = ratio(column, row).filter(|_| index > 0);
            let ratio = ratio.map(|it| format!(" {it:>8.2}x"));
            format!("{:.3} ms{}", seconds * 1e3, ratio.unwrap_or_default())
        };
        print_row(&workload.name(), columns.iter().enumerate().map(cell));
    }

    let rows = |is_in: fn(Workload) -> bool| {
        Vec::from_iter((0..workloads.len()).filter(|&row| is_in(workloads[row])))
    };
    let mut sets = vec![rows(Workload::is_of_the_ten), rows(Workload::is_kernel)];
    sets.dedup();
    for rows in sets.iter().filter(|it| it.len() > 1 && columns.len() > 1) {
        let summarize = |title: &str, summary: fn(&[f64]) -> f64| {
            let cells = columns[1..].iter().map(|column| {
                let ratios = rows.iter().map(|&row| ratio(column, row));
                let ratios = ratios.collect::<Option<Vec<_>>>();
                ratios.map_or("unknown".to_owned(), |it| format!("{:.2}x", summary(&it)))
            });
            let title = format!("{title} of {}", rows.len());
            print_row(&title, [String::new()].into_iter().chain(cells));
        };
        summarize("geomean", |ratios| {
            (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp()
        });
        summarize("worst", |it| it.iter().copied().fold(0.0, f64::max));
    }
}

pub fn print_row(title: &str, cells: impl Iterator<Item = String>) {
    let cells: String = cells.map(|cell| format!("{cell:>WIDTH$}")).collect();
    println!("{title:<16}{cells}");
}
