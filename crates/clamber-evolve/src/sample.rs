//! Some of a table's rows, and the units that keep them within single precision.

use crate::Data;

/// A change of units: `outer = origin + scale * inner`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    pub origin: f64,
    pub scale: f64,
}

impl Unit {
    pub fn to_inner(self, outer: f64) -> f64 {
        (outer - self.origin) / self.scale
    }
}

/// Copies of some rows, whose weights add up to 1.
#[derive(Clone)]
pub(crate) struct Sample {
    pub columns: Vec<Vec<f64>>,
    pub target: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Sample {
    /// None of `rows` may be weightless.
    pub fn of(data: &Data, rows: &[usize]) -> Self {
        let rows = Vec::from_iter(rows.iter().map(|&row| (row, data.weight(row))));
        Self::weighted(data, &rows)
    }

    /// Each row comes with the weight that it is to have.
    pub fn weighted(data: &Data, rows: &[(usize, f64)]) -> Self {
        let pick = |values: &Vec<f64>| Vec::from_iter(rows.iter().map(|&(row, _)| values[row]));
        let mut weights = Vec::from_iter(rows.iter().map(|&(_, weight)| weight));
        let total = weights.iter().sum::<f64>();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self {
            columns: data.columns.iter().map(pick).collect(),
            target: pick(&data.target),
            weights,
        }
    }

    pub fn len(&self) -> usize {
        self.target.len()
    }

    /// The weighted mean of something of each row.
    pub fn mean(&self, of: impl Fn(usize) -> f64) -> f64 {
        (self.weights.iter().enumerate())
            .map(|(row, weight)| weight * of(row))
            .sum()
    }

    /// The mean and the standard deviation, which is exactly 0 for equal values.
    pub fn spread(&self, values: &[f64]) -> Unit {
        let origin = values[0] + self.mean(|row| values[row] - values[0]);
        let scale = self.mean(|row| (values[row] - origin).powi(2)).sqrt();
        Unit { origin, scale }
    }

    /// Gives the target a mean of 0 and, unless it is constant, a variance of 1.
    pub fn standardise_target(&mut self) -> Unit {
        let mut unit = self.spread(&self.target);
        if unit.scale == 0.0 {
            unit.scale = 1.0;
        }
        (self.target.iter_mut()).for_each(|value| *value = unit.to_inner(*value));
        unit
    }

    /// Moves each input whose differences single precision would lose, such as a date, and scales
    /// each whose powers it could not hold, such as a star's mass. The rest stay as they are, since
    /// undoing a change may lengthen a formula.
    pub fn condition_inputs(&mut self) -> Vec<Unit> {
        let units = Vec::from_iter(self.columns.iter().map(|column| {
            let spread = self.spread(column);
            let is_far = spread.origin.abs() > 1e4 * spread.scale;
            let origin = if is_far { column[0] } else { 0.0 };
            let sizes = column.iter().map(|value| (value - origin).abs());
            let decades = Vec::from_iter(sizes.filter(|&size| size > 0.0).map(f64::log10));
            let decade = (decades.iter().sum::<f64>() / decades.len().max(1) as f64).round();
            let scale = 10f64.powi(if decade.abs() > 4.0 { decade as i32 } else { 0 });
            Unit { origin, scale }
        }));
        for (column, unit) in self.columns.iter_mut().zip(&units) {
            (column.iter_mut()).for_each(|value| *value = unit.to_inner(*value));
        }
        units
    }
}
