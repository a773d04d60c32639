//! Results of timed calls, reduced on the device to a number.
//!
//! Downloading and checking a gigabyte takes a thousand times longer than computing it, so the
//! host checks each distinct result once and recognises it afterwards by its fingerprint.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use clamber_runtime::{Buffer, DeviceKind, Element, Source, internal};

const CHECKSUM_WORK_ITEMS: usize = 1 << 16;

/// What a timed call returns.
pub trait Outcome {
    /// A hash of every bit of the result.
    fn fingerprint(&self) -> Result<u64>;

    /// Overwrites the result's device memory. A later run may be handed the same allocation, and
    /// must not pass on the strength of what was left there.
    fn spoil(&mut self) -> Result<()> {
        Ok(())
    }

    /// Anything to print beside the time.
    fn remark(&self) -> Option<String> {
        None
    }
}

/// A result that is already on the host.
pub struct Scalar<T>(pub T);

impl<T: Element> Outcome for Scalar<T> {
    fn fingerprint(&self) -> Result<u64> {
        Ok(hash(bytemuck::bytes_of(&self.0)))
    }
}

/// For buffers of 32- and 64-bit scalars.
impl<T: Element> Outcome for Buffer<T> {
    fn fingerprint(&self) -> Result<u64> {
        let device = self.device();
        let key = format!("bench checksum {}", T::type_name());
        let program = internal::program(device, &key, || {
            let as_bits = if size_of::<T>() == 8 {
                "as_ulong"
            } else {
                "as_uint"
            };
            Source::new(include_str!("checksum.cl"))
                .name("checksum.cl")
                .define("T", T::type_name())
                .define("AS_BITS", as_bits)
        })?;
        // A CPU reads fastest when each work-item has a run of its own, a GPU when they interleave.
        let count = self.len().div_ceil(CHECKSUM_WORK_ITEMS);
        let (spacing, step) = match device.info().kind {
            DeviceKind::Cpu => (count, 1),
            _ => (1, CHECKSUM_WORK_ITEMS),
        };
        let mut partials = device.zeros::<u64>(CHECKSUM_WORK_ITEMS)?;
        let kernel = program.kernel("checksum")?;
        let launch = kernel
            .launch(CHECKSUM_WORK_ITEMS)
            .arg(self)
            .arg(self.len() as u64)
            .arg(count as u64)
            .arg(spacing as u64)
            .arg(step as u64)
            .arg(&mut partials);
        // SAFETY: the kernel reads below the length it is given, and each work-item writes only its
        // own element of `partials`.
        unsafe { launch.run()? };
        Ok(partials.to_vec()?.into_iter().fold(0, u64::wrapping_add))
    }

    fn spoil(&mut self) -> Result<()> {
        let junk = bytemuck::pod_read_unaligned(&[0xa5; 8][..size_of::<T>()]);
        Ok(self.fill(junk)?)
    }
}

impl<A: Outcome, B: Outcome> Outcome for (A, B) {
    fn fingerprint(&self) -> Result<u64> {
        Ok(hash((self.0.fingerprint()?, self.1.fingerprint()?)))
    }

    fn spoil(&mut self) -> Result<()> {
        self.0.spoil()?;
        self.1.spoil()
    }

    fn remark(&self) -> Option<String> {
        self.0.remark().or_else(|| self.1.remark())
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
