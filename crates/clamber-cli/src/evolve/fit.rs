//! R² of rows that come one at a time.

#[derive(Default)]
pub struct Fit {
    weight: f64,
    mean: f64,
    /// The weighted sum of squares about the mean, kept by West's update, which cancels nothing.
    spread: f64,
    residual: f64,
}

impl Fit {
    /// `weight` must be above zero.
    pub fn add(&mut self, actual: f64, predicted: f64, weight: f64) {
        let before = actual - self.mean;
        self.weight += weight;
        self.mean += before * (weight / self.weight);
        self.spread += weight * before * (actual - self.mean);
        self.residual += weight * (actual - predicted).powi(2);
    }

    /// None if the actual values are all the same.
    pub fn r2(&self) -> Option<f64> {
        Some(1.0 - self.residual / self.spread).filter(|r2| r2.is_finite())
    }
}
