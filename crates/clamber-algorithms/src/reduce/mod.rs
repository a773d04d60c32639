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

/// The sum of the pieces of an array so far. It stays on the device, with its rounding error.
#[derive(Debug)]
pub struct Total<T>(
    /// As `store_total` in `total.cl` writes it, or empty before the first piece.
    pub(crate) Buffer<T>,
);

impl<T: Number> Total<T> {
    pub(crate) const LEN: usize = 3;

    /// The sum of nothing.
    pub fn new(engine: &Engine) -> Result<Self> {
        engine.null().map(Self)
    }

    /// Waits for the sum.
    pub fn get(&self) -> Result<T> {
        match self.0.is_empty() {
            true => Ok(T::zeroed()),
            false => self.0.get(Self::LEN - 1),
        }
    }
}

/// The first smallest or largest element in the pieces of an array so far.
pub(crate) struct Extreme {
    smallest: bool,
    /// The elements so far.
    len: usize,
    /// The winner's index and bits.
    winner: Buffer<u64>,
}

impl Extreme {
    pub fn new(engine: &Engine, smallest: bool) -> Result<Self> {
        Ok(Self {
            smallest,
            len: 0,
            winner: engine.scratch(2)?,
        })
    }

    pub fn get<T: Number>(&self) -> Result<Option<(usize, T)>> {
        let winner = (self.len > 0).then(|| self.winner.to_vec()).transpose()?;
        Ok(winner.map(|winner| (winner[0] as usize, T::from_word(winner[1]))))
    }
}

impl Engine {
    /// See [`sum`].
    pub fn sum<T: Number>(&self, values: &Buffer<T>) -> Result<T> {
        let mut total = Total::new(self)?;
        self.add(values, &mut total)?;
        total.get()
    }

    /// Adds the next piece of an array to `total`.
    pub fn add<T: Number>(&self, values: &Buffer<T>, total: &mut Total<T>) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let (chunks, totals) = self.sum_chunks(values)?;
        let mut result = self.scratch::<T>(Total::<T>::LEN)?;
        let finish = self.sum_program::<T>().build()?.get("sum_finish")?;
        let launch = finish.groups(1).arg(&totals).arg(chunks.count as u32);
        // SAFETY: `totals` holds one total per chunk, and each of the others is a total or null.
        unsafe { launch.arg(&total.0).arg(&mut result).run()? };
        total.0 = result;
        Ok(())
    }

    /// The sum of integers in 64 bits, as NumPy takes it. A negative one wraps.
    pub fn wide_sum<T: Number + Ord>(&self, values: &Buffer<T>) -> Result<u64> {
        let mut total = Total::new(self)?;
        self.add_wide(values, &mut total)?;
        total.get()
    }

    /// As [`Self::add`], for [`Self::wide_sum`].
    pub fn add_wide<T: Number + Ord>(
        &self,
        values: &Buffer<T>,
        total: &mut Total<u64>,
    ) -> Result<()> {
        if values.is_empty() {
            return Ok(());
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
        self.add(&totals, total)
    }

    pub(crate) fn sum_program<T: Number>(&self) -> ProgramBuilder<'_> {
        self.stream_program::<T>(self.tuning.stream_group)
            .file(cl!("reduce/total.cl"))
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
        let mut extreme = Extreme::new(self, smallest)?;
        self.challenge(values, &mut extreme)?;
        extreme.get()
    }

    /// Takes the next piece of an array into `extreme`.
    pub(crate) fn challenge<T: Number>(
        &self,
        values: &Buffer<T>,
        extreme: &mut Extreme,
    ) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let kernels = self
            .stream_program::<T>(self.tuning.stream_group)
            .flag("SMALLEST", extreme.smallest)
            .flag("NAN_WINS", true)
            .file(cl!("ranked.cl"))
            .file(cl!("reduce/extreme.cl"))
            .build()?;
        let chunks = self.stream_chunks(values.len());
        let mut winners = self.scratch::<u64>(2 * chunks.count)?;

        let contest = kernels.get("extreme_chunks")?;
        let launch = contest.groups(chunks.count).arg(values);
        let launch = launch.arg(values.len() as u64).arg(chunks.len);
        // SAFETY: reads stop at the length, and each group writes its own two words.
        unsafe { launch.arg(&mut winners).run()? };

        let finish = kernels.get("extreme_finish")?;
        let launch = finish.groups(1).arg(values).arg(&winners);
        let launch = launch.arg(chunks.count as u32).arg(extreme.len as u64);
        // SAFETY: the overall winner is an element of `values`, and two words are written.
        unsafe { launch.arg(&mut extreme.winner).run()? };
        extreme.len += values.len();
        Ok(())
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
