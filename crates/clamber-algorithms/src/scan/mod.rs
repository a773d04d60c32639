//! Prefix sums.

use clamber_runtime::{Buffer, Result};

use crate::builder::cl;
use crate::{Engine, Number, Total};

/// Running sums: element `i` is the sum of `values[..=i]`.
///
/// Integers wrap. Floats give the same bits on every run on one device.
pub fn inclusive_scan<T: Number>(values: &Buffer<T>) -> Result<Buffer<T>> {
    Engine::new(values.device()).inclusive_scan(values)
}

/// Running sums: element `i` is the sum of `values[..i]`, so the first is zero.
///
/// Integers wrap. Floats give the same bits on every run on one device.
pub fn exclusive_scan<T: Number>(values: &Buffer<T>) -> Result<Buffer<T>> {
    Engine::new(values.device()).exclusive_scan(values)
}

impl Engine {
    /// See [`inclusive_scan`].
    pub fn inclusive_scan<T: Number>(&self, values: &Buffer<T>) -> Result<Buffer<T>> {
        self.scan(values, true)
    }

    /// See [`exclusive_scan`].
    pub fn exclusive_scan<T: Number>(&self, values: &Buffer<T>) -> Result<Buffer<T>> {
        self.scan(values, false)
    }

    fn scan<T: Number>(&self, values: &Buffer<T>, inclusive: bool) -> Result<Buffer<T>> {
        let mut sums = self.scratch(values.len())?;
        self.scan_into(values, &mut sums, inclusive)?;
        Ok(sums)
    }

    /// Scans into a buffer of the caller's, which must be as long as `values`.
    pub fn scan_into<T: Number>(
        &self,
        values: &Buffer<T>,
        sums: &mut Buffer<T>,
        inclusive: bool,
    ) -> Result<()> {
        self.scan_piece(values, sums, inclusive, &mut Total::new(self)?)
    }

    /// Scans the next piece of an array. Its sums start from `total`, to which it is then added.
    pub fn scan_piece<T: Number>(
        &self,
        values: &Buffer<T>,
        sums: &mut Buffer<T>,
        inclusive: bool,
        total: &mut Total<T>,
    ) -> Result<()> {
        assert_eq!(values.len(), sums.len());
        if !values.is_empty() {
            total.0 = match self.tuning.tiled {
                true => self.scan_tiles(values, sums, inclusive, total)?,
                false => self.scan_chunks(values, sums, inclusive, total)?,
            };
        }
        Ok(())
    }

    fn scan_chunks<T: Number>(
        &self,
        values: &Buffer<T>,
        sums: &mut Buffer<T>,
        inclusive: bool,
        earlier: &Total<T>,
    ) -> Result<Buffer<T>> {
        let mut total = self.scratch(Total::<T>::LEN)?;
        let (chunks, totals) = self.sum_chunks(values)?;
        let builder = self.sum_program::<T>().file(cl!("scan/serial.cl"));
        let kernel = builder.build()?.get("scan_chunks")?;
        let launch = kernel.groups(chunks.count).arg(values);
        let launch = launch.arg(values.len() as u64).arg(chunks.len).arg(&totals);
        let launch = launch.arg(u32::from(inclusive)).arg(sums);
        // SAFETY: each group reads earlier chunks' totals, and writes its chunk up to the length.
        unsafe { launch.arg(&earlier.0).arg(&mut total).run()? };
        Ok(total)
    }

    fn scan_tiles<T: Number>(
        &self,
        values: &Buffer<T>,
        sums: &mut Buffer<T>,
        inclusive: bool,
        earlier: &Total<T>,
    ) -> Result<Buffer<T>> {
        let mut total = self.scratch(Total::<T>::LEN)?;
        let tuning = &self.tuning;
        let rows = tuning.scan_rows * 4 / size_of::<T>();
        let kernel = self
            .program(tuning.scan_group)
            // One work-item publishes each word of a sum.
            .smallest_group(4)
            .number::<T>()
            .define("ROWS", rows)
            .define("SPIN_LIMIT", tuning.spin_limit)
            .file(cl!("reduce/total.cl"))
            .file(cl!("scan/tiled.cl"))
            .build()?
            .get("scan_tiles")?;
        let tile = kernel.group() * tuning.width * rows;
        let tiles = values.len().div_ceil(tile);
        // Four levels, each with a 64th of the slots below it and one spare.
        let slots = tiles + tiles / 63 + 4;
        let mut status = self.device.zeros::<u32>(slots * size_of::<T>() / 2)?;
        let launch = kernel.groups(tiles).arg(values).arg(values.len() as u64);
        let launch = launch.arg(&mut status).arg(u32::from(inclusive));
        // SAFETY: the last tile stops at the length, and the status array has a slot for every
        // node.
        unsafe { launch.arg(sums).arg(&earlier.0).arg(&mut total).run()? };
        Ok(total)
    }
}
