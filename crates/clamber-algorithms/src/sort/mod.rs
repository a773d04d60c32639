//! Stable radix sort, eight bits a pass.

mod serial;
mod tiled;

use clamber_runtime::{Buffer, Result, internal};

use crate::builder::{ProgramBuilder, cl};
use crate::{Engine, Number};

const DIGITS: usize = 256;

/// Sorts `keys` into ascending order, with NaN last. Equal keys keep their order.
pub fn sort<K: Number>(keys: &mut Buffer<K>) -> Result<()> {
    Engine::new(keys.device()).sort(keys)
}

/// Sorts `keys` as [`sort`] does, and moves each of `values` along with its key.
pub fn sort_pairs<K: Number, V: Number>(
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
) -> Result<()> {
    Engine::new(keys.device()).sort_pairs(keys, values)
}

/// Keys and their values, which are empty when keys are sorted alone.
struct Pairs<'a, K: Number, V: Number> {
    keys: &'a mut Buffer<K>,
    values: &'a mut Buffer<V>,
}

/// The bytes of a key that decide the order.
#[derive(Clone, Copy)]
pub(crate) struct KeyBytes {
    pub first_bit: u32,
    pub count: usize,
}

impl KeyBytes {
    /// Enough bytes for the lowest `bits` bits.
    pub fn lowest(bits: u32) -> Self {
        let count = bits.div_ceil(8) as usize;
        Self {
            first_bit: 0,
            count,
        }
    }

    fn shift(self, pass: usize) -> u32 {
        self.first_bit + 8 * pass as u32
    }
}

impl Engine {
    /// See [`sort`].
    pub fn sort<K: Number>(&self, keys: &mut Buffer<K>) -> Result<()> {
        let bytes = KeyBytes::lowest(8 * size_of::<K>() as u32);
        self.sort_by(keys, &mut self.null::<u32>()?, bytes)
    }

    /// See [`sort_pairs`].
    pub fn sort_pairs<K: Number, V: Number>(
        &self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
    ) -> Result<()> {
        internal::same_device(keys.device(), values.device())?;
        internal::same_length("values", keys.len(), values.len())?;
        self.sort_by(keys, values, KeyBytes::lowest(8 * size_of::<K>() as u32))
    }

    /// Sorts by some bytes of the keys. `values` is as long as `keys`, or empty.
    ///
    /// An odd number of bytes leaves the result in other allocations. Whole keys have an even
    /// number, so users' buffers keep their handles.
    pub(crate) fn sort_by<K: Number, V: Number>(
        &self,
        keys: &mut Buffer<K>,
        values: &mut Buffer<V>,
        bytes: KeyBytes,
    ) -> Result<()> {
        if keys.len() < 2 || bytes.count == 0 {
            return Ok(());
        }
        let mut spare_keys = self.scratch::<K>(keys.len())?;
        let mut spare_values = self.scratch::<V>(values.len())?;
        let from = Pairs { keys, values };
        let to = Pairs {
            keys: &mut spare_keys,
            values: &mut spare_values,
        };
        match self.tuning.tiled {
            true => tiled::sort(self, from, to, bytes)?,
            false => serial::sort(self, from, to, bytes)?,
        }
        if bytes.count % 2 == 1 {
            std::mem::swap(keys, &mut spare_keys);
            std::mem::swap(values, &mut spare_values);
        }
        Ok(())
    }
}

impl<K: Number, V: Number> Pairs<'_, K, V> {
    fn program<'e>(&self, engine: &'e Engine, group: usize) -> ProgramBuilder<'e> {
        engine
            .program(group)
            .number::<K>()
            .define("V", V::C_NAME)
            .flag("PAIRS", !self.values.is_empty())
            .file(cl!("sort/digit.cl"))
    }
}
