//! Reductions of a buffer to one value.

use clamber_runtime::{Buffer, Element, Result};

use crate::builder::{ProgramBuilder, cl};
use crate::engine::Chunks;
use crate::{Engine, Number};

/// The sum of `values`, zero if there are none.
///
/// Integers wrap. Floats are added with compensation, as if in twice their precision, and give
/// the same bits on every run on one device.
pub fn sum<T: Number>(values: &Buffer<T>) -> Result<T> {
    Engine::new(values.device()).sum(values)
}

/// The smallest of `values`; NaN if there is one.
pub fn min<T: Number>(values: &Buffer<T>) -> Result<Option<T>> {
    Engine::new(values.device()).min(values)
}

/// The largest of `values`; NaN if there is one.
pub fn max<T: Number>(values: &Buffer<T>) -> Result<Option<T>> {
    Engine::new(values.device()).max(values)
}

/// The index and value of the first smallest element, or of the first NaN.
pub fn argmin<T: Number>(values: &Buffer<T>) -> Result<Option<(usize, T)>> {
    Engine::new(values.device()).argmin(values)
}

/// The index and value of the first largest element, or of the first NaN.
pub fn argmax<T: Number>(values: &Buffer<T>) -> Result<Option<(usize, T)>> {
    Engine::new(values.device()).argmax(values)
}

/// Combines `values`, in order, with an operator of your own.
///
/// `operator` is OpenCL C over `a` and `b`: an expression such as `a ^ b`, or statements that
/// `return`. It must be associative, need not commute, and must leave a value unchanged when the
/// other is `identity`. It is compiled as written, so it must not come from an untrusted source.
pub fn reduce<T: Element>(values: &Buffer<T>, identity: T, operator: &str) -> Result<T> {
    Engine::new(values.device()).reduce(values, identity, operator)
}

impl Engine {
    /// See [`sum`].
    pub fn sum<T: Number>(&self, values: &Buffer<T>) -> Result<T> {
        if values.is_empty() {
            return Ok(T::zeroed());
        }
        let (chunks, totals) = self.sum_chunks(values)?;
        let mut result = self.scratch::<T>(1)?;
        let finish = self.sum_program::<T>().build()?.get("sum_finish")?;
        let launch = finish.groups(1).arg(&totals).arg(chunks.count as u32);
        // SAFETY: `totals` holds one total per chunk, and one element is written.
        unsafe { launch.arg(&mut result).run()? };
        result.get(0)
    }

    /// The sum of integers in 64 bits, as NumPy takes it. A negative one wraps.
    pub fn wide_sum<T: Number + Ord>(&self, values: &Buffer<T>) -> Result<u64> {
        if values.is_empty() {
            return Ok(0);
        }
        let chunks = self.stream_chunks(values.len());
        let mut totals = self.scratch::<u64>(chunks.count)?;
        let builder = self.stream_program::<T>(self.tuning.stream_group);
        let kernels = builder.file(cl!("reduce/wide_sum.cl")).build()?;
        let kernel = kernels.get("wide_sum_chunks")?;
        let launch = kernel.groups(chunks.count).arg(values);
        let launch = launch.arg(values.len() as u64).arg(chunks.len);
        // SAFETY: reads stop at the length, and each group writes its own element.
        unsafe { launch.arg(&mut totals).run()? };
        self.sum(&totals)
    }

    pub(crate) fn sum_program<T: Number>(&self) -> ProgramBuilder<'_> {
        self.stream_program::<T>(self.tuning.stream_group)
            .file(cl!("reduce/sum.cl"))
    }

    /// Each chunk's sum, followed by its rounding error.
    pub(crate) fn sum_chunks<T: Number>(&self, values: &Buffer<T>) -> Result<(Chunks, Buffer<T>)> {
        let chunks = self.stream_chunks(values.len());
        let mut totals = self.scratch::<T>(2 * chunks.count)?;
        let kernel = self.sum_program::<T>().build()?.get("sum_chunks")?;
        let launch = kernel.groups(chunks.count).arg(values);
        let launch = launch.arg(values.len() as u64).arg(chunks.len);
        // SAFETY: reads stop at the length, and each group writes its own two elements.
        unsafe { launch.arg(&mut totals).run()? };
        Ok((chunks, totals))
    }

    /// See [`min`].
    pub fn min<T: Number>(&self, values: &Buffer<T>) -> Result<Option<T>> {
        Ok(self.argmin(values)?.map(|(_, value)| value))
    }

    /// See [`max`].
    pub fn max<T: Number>(&self, values: &Buffer<T>) -> Result<Option<T>> {
        Ok(self.argmax(values)?.map(|(_, value)| value))
    }

    /// See [`argmin`].
    pub fn argmin<T: Number>(&self, values: &Buffer<T>) -> Result<Option<(usize, T)>> {
        self.extreme(values, true)
    }

    /// See [`argmax`].
    pub fn argmax<T: Number>(&self, values: &Buffer<T>) -> Result<Option<(usize, T)>> {
        self.extreme(values, false)
    }

    fn extreme<T: Number>(&self, values: &Buffer<T>, smallest: bool) -> Result<Option<(usize, T)>> {
        if values.is_empty() {
            return Ok(None);
        }
        let kernels = self
            .stream_program::<T>(self.tuning.stream_group)
            .flag("SMALLEST", smallest)
            .flag("NAN_WINS", true)
            .file(cl!("ranked.cl"))
            .file(cl!("reduce/extreme.cl"))
            .build()?;
        let chunks = self.stream_chunks(values.len());
        let mut winners = self.scratch::<u64>(2 * chunks.count)?;
        let mut result = self.scratch::<u64>(2)?;

        let contest = kernels.get("extreme_chunks")?;
        let launch = contest.groups(chunks.count).arg(values);
        let launch = launch.arg(values.len() as u64).arg(chunks.len);
        // SAFETY: reads stop at the length, and each group writes its own two words.
        unsafe { launch.arg(&mut winners).run()? };

        let finish = kernels.get("extreme_finish")?;
        let launch = finish.groups(1).arg(values).arg(&winners);
        // SAFETY: the overall winner is an element of `values`, and two words are written.
        unsafe { launch.arg(chunks.count as u32).arg(&mut result).run()? };
        let result = result.to_vec()?;
        Ok(Some((result[0] as usize, T::from_word(result[1]))))
    }

    /// See [`reduce`].
    pub fn reduce<T: Element>(&self, values: &Buffer<T>, identity: T, operator: &str) -> Result<T> {
        const LOCAL_BYTES: usize = 16 << 10;
        let size = size_of::<T>().max(1);
        let group = (1 << (LOCAL_BYTES / size).max(1).ilog2()).min(self.tuning.stream_group);
        // On a GPU, a work-item's run is one cache line.
        let run = match self.tuning.tiled {
            true => (64 / size).max(2),
            false => 4096,
        };
        let name = T::type_name();
        let signature = format!("{name} clamber_operator({name} a, {name} b)");
        let kernel = self
            .program(group)
            .user_function::<T>(&signature, "operator", operator)
            .define("RUN", run)
            .file(cl!("reduce/fold.cl"))
            .build()?
            .get("clamber_fold")?;
        if values.is_empty() {
            return Ok(identity);
        }
        let fold = |input: &Buffer<T>| -> Result<Buffer<T>> {
            let groups = input.len().div_ceil(kernel.group() * run);
            let mut output = self.scratch::<T>(groups)?;
            let launch = kernel.groups(groups).arg(input).arg(input.len() as u64);
            // SAFETY: reads stop at the length, each group writes one element, and the operator
            // is given values, not pointers.
            unsafe { launch.arg(identity).arg(&mut output).run()? };
            Ok(output)
        };
        let mut level = fold(values)?;
        while level.len() > 1 {
            level = fold(&level)?;
        }
        level.get(0)
    }
}
