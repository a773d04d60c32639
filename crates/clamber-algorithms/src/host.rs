//! The primitives on slices in host memory, which pass through the device in pieces.

use clamber_runtime::{Buffer, Device, Element, Result, internal};

use crate::reduce::Extreme;
use crate::{Engine, Number, Total};

/// [`sum`](crate::sum) of a slice.
pub fn sum<T: Number>(device: &Device, values: &[T]) -> Result<T> {
    Engine::new(device).sum_slice(values)
}

/// [`min`](crate::min) of a slice.
pub fn min<T: Number>(device: &Device, values: &[T]) -> Result<Option<T>> {
    Ok(argmin(device, values)?.map(|(_, value)| value))
}

/// [`max`](crate::max) of a slice.
pub fn max<T: Number>(device: &Device, values: &[T]) -> Result<Option<T>> {
    Ok(argmax(device, values)?.map(|(_, value)| value))
}

/// [`argmin`](crate::argmin) of a slice.
pub fn argmin<T: Number>(device: &Device, values: &[T]) -> Result<Option<(usize, T)>> {
    Engine::new(device).extreme_of_slice(values, true)
}

/// [`argmax`](crate::argmax) of a slice.
pub fn argmax<T: Number>(device: &Device, values: &[T]) -> Result<Option<(usize, T)>> {
    Engine::new(device).extreme_of_slice(values, false)
}

/// [`reduce`](crate::reduce()) of a slice.
pub fn reduce<T: Element>(device: &Device, values: &[T], identity: T, operator: &str) -> Result<T> {
    let engine = Engine::new(device);
    let mut partial = Vec::new();
    engine.for_each_piece(values, |piece| {
        partial.push(engine.reduce(piece, identity, operator)?);
        Ok(())
    })?;
    match partial[..] {
        [whole] => Ok(whole),
        _ => engine.reduce(&device.upload(&partial)?, identity, operator),
    }
}

/// [`inclusive_scan`](crate::inclusive_scan) of a slice.
pub fn inclusive_scan<T: Number>(device: &Device, values: &[T]) -> Result<Vec<T>> {
    Engine::new(device).scan_slice(values, true)
}

/// [`exclusive_scan`](crate::exclusive_scan) of a slice.
pub fn exclusive_scan<T: Number>(device: &Device, values: &[T]) -> Result<Vec<T>> {
    Engine::new(device).scan_slice(values, false)
}

/// [`sort`](crate::sort()) of a slice, which must fit in one buffer.
pub fn sort<K: Number>(device: &Device, keys: &mut [K]) -> Result<()> {
    // SAFETY: the buffer is dropped here, and the kernels for a CPU move single keys.
    let mut buffer = unsafe { internal::lend_mut(device, keys)? };
    crate::sort(&mut buffer)?;
    buffer.read(0, keys)
}

impl Engine {
    /// See [`sum`].
    pub fn sum_slice<T: Number>(&self, values: &[T]) -> Result<T> {
        let mut total = Total::new(self)?;
        self.for_each_piece(values, |piece| self.add(piece, &mut total))?;
        total.get()
    }

    /// See [`argmin`] and [`argmax`].
    pub fn extreme_of_slice<T: Number>(
        &self,
        values: &[T],
        smallest: bool,
    ) -> Result<Option<(usize, T)>> {
        let mut extreme = Extreme::new(self, smallest)?;
        self.for_each_piece(values, |piece| self.challenge(piece, &mut extreme))?;
        extreme.get()
    }

    /// See [`inclusive_scan`] and [`exclusive_scan`].
    pub fn scan_slice<T: Number>(&self, values: &[T], inclusive: bool) -> Result<Vec<T>> {
        let (mut all, mut total) = (Vec::with_capacity(values.len()), Total::new(self)?);
        let scan = |piece: &_, sums: &mut _| self.scan_piece(piece, sums, inclusive, &mut total);
        // SAFETY: a scan writes every sum, transfers nothing, and on a CPU takes any alignment.
        unsafe {
            internal::append_with(&mut all, values.len(), |room| {
                internal::stream(&self.device, values, room, scan)
            })?;
        }
        Ok(all)
    }

    fn for_each_piece<T: Element>(
        &self,
        values: &[T],
        mut reduce: impl FnMut(&Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: a reduction reads back one element at most, and on a CPU takes any alignment.
        unsafe { internal::stream::<T, T>(&self.device, values, &mut [], |piece, _| reduce(piece)) }
    }
}
