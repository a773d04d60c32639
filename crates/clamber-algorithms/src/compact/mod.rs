//! Keeping some elements of a buffer, in order.

use clamber_runtime::{Buffer, Element, Result, internal};

use crate::Engine;
use crate::builder::{ProgramBuilder, cl};

/// The elements of `values` whose flag in `keep` is not zero, in order.
pub fn compact<T: Element>(values: &Buffer<T>, keep: &Buffer<u8>) -> Result<Buffer<T>> {
    Engine::new(values.device()).compact(values, keep)
}

/// The elements of `values` that satisfy `predicate`, in order.
///
/// `predicate` is OpenCL C over `x`: an expression such as `x > 0`, or statements that `return`.
/// It is compiled as written, so it must not come from an untrusted source.
pub fn filter<T: Element>(values: &Buffer<T>, predicate: &str) -> Result<Buffer<T>> {
    Engine::new(values.device()).filter(values, predicate)
}

impl Engine {
    /// See [`compact`].
    pub fn compact<T: Element>(&self, values: &Buffer<T>, keep: &Buffer<u8>) -> Result<Buffer<T>> {
        internal::same_device(values.device(), keep.device())?;
        internal::same_length("flags", values.len(), keep.len())?;
        let builder = self.program(self.tuning.stream_group).item::<T>();
        self.keep_chosen(builder.flag("BY_FLAGS", true), values, keep)
    }

    /// See [`filter`].
    pub fn filter<T: Element>(&self, values: &Buffer<T>, predicate: &str) -> Result<Buffer<T>> {
        let signature = format!("bool clamber_predicate({} x)", T::type_name());
        let builder = self
            .program(self.tuning.stream_group)
            .user_function::<T>(&signature, "predicate", predicate)
            .flag("BY_FLAGS", false);
        self.keep_chosen(builder, values, &self.null()?)
    }

    fn keep_chosen<T: Element>(
        &self,
        builder: ProgramBuilder<'_>,
        values: &Buffer<T>,
        flags: &Buffer<u8>,
    ) -> Result<Buffer<T>> {
        let batches = self.tuning.compact_batches;
        let builder = builder.define("BATCHES", batches);
        let kernels = builder.file(cl!("compact/compact.cl")).build()?;
        if values.is_empty() {
            return self.null();
        }
        let len = values.len() as u64;
        let tile = batches * 4 * kernels.group();
        let tiles = values.len().div_ceil(tile);

        let mut counts = self.scratch::<u64>(tiles)?;
        let count = kernels.get("clamber_count_kept")?;
        let launch = count.groups(tiles).arg(values).arg(flags).arg(len);
        // SAFETY: reads stop at the length, which any flags share; each group writes one count.
        unsafe { launch.arg(&mut counts).run()? };

        let ends = self.inclusive_scan(&counts)?;
        let mut kept = self.scratch::<T>(ends.get(tiles - 1)? as usize)?;
        let mover = kernels.get("clamber_move_kept")?;
        let launch = mover.groups(tiles).arg(values).arg(flags).arg(len);
        // SAFETY: as above, and each tile writes below its end, the last of which sizes `kept`.
        unsafe { launch.arg(&ends).arg(&mut kept).run()? };
        Ok(kept)
    }
}
