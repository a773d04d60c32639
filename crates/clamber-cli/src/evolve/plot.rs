//! A picture of the front, and of how the best formula fits.

use std::error::Error;
use std::ops::Range;

use clamber::evolve::{Entry, Loss, Model, Notation, Part, Score};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::files::Rows;
use super::report::{part_name, show_r2};
use crate::failure::{Failure, Result};
use crate::output::kind::FIT_CAPTION;

const SIZE: (u32, u32) = (1100, 560);
const FONT: &str = "sans-serif";

/// More would only hide each other, and make the file large.
const POINTS_PER_PART: usize = 1000;

/// Okabe and Ito's colours, which stay apart under colour blindness.
const PARTS: [(Part, RGBColor); 3] = [
    (Part::Train, RGBColor(0, 114, 178)),
    (Part::Validation, RGBColor(230, 159, 0)),
    (Part::Test, RGBColor(0, 158, 115)),
];
const GRID: RGBColor = RGBColor(230, 230, 230);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

pub fn draw(model: &Model, rows: &Rows) -> Result<String> {
    let mut svg = String::new();
    let drawn = draw_on(SVGBackend::with_string(&mut svg, SIZE).into(), model, rows);
    drawn.map_err(|error| Failure::System(format!("cannot draw the plot: {error}")))?;
    Ok(svg)
}

fn draw_on(area: Area, model: &Model, rows: &Rows) -> Drawn {
    area.fill(&WHITE)?;
    let formula = model.export(&model.best().formula, Notation::Sympy);
    let title = format!("{} = {formula}", label(model.target(), 40));
    let charts = area
        .margin(12, 0, 0, 0)
        .titled(&label(&title, 125), (FONT, 18))?;
    let (left, right) = charts.split_horizontally(SIZE.0 / 2);
    draw_front(&left, model)?;
    draw_fit(&right, model, rows)?;
    Ok(area.present()?)
}

fn score(entry: &Entry, part: Part) -> Option<Score> {
    match part {
        Part::Train => Some(entry.train),
        Part::Validation => entry.validation,
        _ => entry.test,
    }
}

fn chart<'a, 'b, 'c>(area: &'a Area<'c>, caption: &str) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(area);
    builder.caption(caption, (FONT, 16)).margin(18);
    builder.x_label_area_size(45).y_label_area_size(75);
    builder
}

fn draw_front(area: &Area, model: &Model) -> Drawn {
    let front = model.front();
    // An exact fit has no logarithm, and a wild one on unseen rows would flatten the rest.
    let highest = front[0].train.loss.max(f64::MIN_POSITIVE).log10();
    let point = |entry: &Entry, part| {
        let height = score(entry, part)?.loss.log10();
        Some((
            entry.formula.size(),
            height.clamp(highest - 32.0, highest + 1.0),
        ))
    };
    let line = |part| front.iter().filter_map(move |entry| point(entry, part));
    let heights = PARTS.iter().flat_map(|&(part, _)| line(part));
    let heights = padded(extent(heights.map(|(_, height)| height)), 0.2);
    let sizes = 0..front[front.len() - 1].formula.size() + 1;

    let mut chart = chart(area, "The front").build_cartesian_2d(sizes, heights)?;
    (chart.configure_mesh())
        .x_desc("size")
        .y_desc(match model.loss() {
            Loss::Absolute => "mean absolute error",
            _ => "mean squared error",
        })
        .y_label_formatter(&|height| format!("{:.1e}", 10f64.powf(*height)))
        .label_style((FONT, 14))
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .draw()?;
    for (part, colour) in PARTS {
        if line(part).next().is_some() {
            let series = LineSeries::new(line(part), colour.filled().stroke_width(2));
            (chart.draw_series(series.point_size(3))?)
                .label(part_name(part))
                .legend(move |at| Circle::new(at, 4, colour.filled()));
        }
    }
    let ring = |at| Circle::new(at, 8, BLACK.stroke_width(2));
    (chart.draw_series(point(model.best(), Part::Train).map(ring))?)
        .label("best")
        .legend(|at| Circle::new(at, 5, BLACK.stroke_width(2)));
    Ok((chart.configure_series_labels())
        .position(SeriesLabelPosition::UpperRight)
        .label_font((FONT, 14))
        .legend_area_size(12)
        .draw()?)
}

fn draw_fit(area: &Area, model: &Model, rows: &Rows) -> Drawn {
    let actual = &rows.dataset.target.values;
    let used = (0..actual.len()).filter(|&row| rows.parts[row] != Part::Unused);
    let Range { start, end } = extent(used.map(|row| actual[row]));
    // The axes take only values of a moderate size, and a span well above their rounding.
    let origin = if end - start < 1e-4 * start.abs() {
        start
    } else {
        0.0
    };
    let (start, end) = (start - origin, end - origin);
    let power = match start.abs().max(end.abs()).log10().floor() as i32 {
        -2..=5 => 0,
        power => power.max(-300),
    };
    let unit = 10f64.powi(power);
    let place = |value: f64| (value - origin) / unit;
    let range = padded(start / unit..end / unit, 1e-9);
    let mut quantity = label(model.target(), 30);
    if origin != 0.0 {
        quantity += &format!(
            " {} {:?}",
            if origin < 0.0 { '+' } else { '-' },
            origin.abs()
        );
    }
    if power != 0 {
        quantity += &format!(", in units of 1e{power}");
    }
    let axis = |what| format!("{what} {quantity}");

    let mut chart = chart(area, FIT_CAPTION).build_cartesian_2d(range.clone(), range.clone())?;
    (chart.configure_mesh())
        .x_desc(axis("actual"))
        .y_desc(axis("predicted"))
        .x_labels(7)
        .y_labels(7)
        .label_style((FONT, 14))
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .draw()?;
    let diagonal = [range.start, range.end].map(|at| (at, at));
    chart.draw_series(LineSeries::new(diagonal, BLACK.mix(0.5)))?;
    for (part, colour) in PARTS {
        let Some(score) = score(model.best(), part) else {
            continue;
        };
        let own = (0..actual.len()).filter(|&row| rows.parts[row] == part);
        let stride = own.clone().count().div_ceil(POINTS_PER_PART).max(1);
        let points = own.step_by(stride).map(|row| {
            let predicted = place(rows.predicted[row]).clamp(range.start, range.end);
            Circle::new((place(actual[row]), predicted), 2, colour.mix(0.6).filled())
        });
        (chart.draw_series(points)?)
            .label(format!("{}, R² {}", part_name(part), show_r2(score.r2)))
            .legend(move |at| Circle::new(at, 4, colour.filled()));
    }
    Ok((chart.configure_series_labels())
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 14))
        .legend_area_size(12)
        .draw()?)
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    values.fold(f64::MAX..f64::MIN, |range, value| {
        range.start.min(value)..range.end.max(value)
    })
}

fn padded(range: Range<f64>, least: f64) -> Range<f64> {
    let margin = (0.06 * (range.end - range.start)).max(least);
    range.start - margin..range.end + margin
}

/// At most `longest` characters that XML allows. Plotters escapes the markup among them.
fn label(text: &str, longest: usize) -> String {
    let is_barred = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    let text = text.replace(is_barred, " ");
    match text.char_indices().nth(longest) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
