//! Typed arrays in device memory.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;

use clamber_driver::Memory;

use crate::pool::size_class;
use crate::transfer::{append_with, as_uninit, bytes_of_uninit};
use crate::{Device, Element, Error, Result};

/// The most that one fill command covers, so that a driver's 32-bit counter cannot wrap.
const FILL_CHUNK: usize = 1 << 30;

/// The longest pattern that OpenCL fills with.
const MAX_PATTERN: usize = 128;

/// An array of `T` in device memory. It stays there until it is read.
///
/// Reads wait for the commands issued before them. A buffer may be dropped while kernels that use
/// it are still running.
pub struct Buffer<T> {
    pub(crate) device: Device,
    /// OpenCL has no empty buffers, so an empty `Buffer` may have none.
    pub(crate) storage: Option<Storage>,
    pub(crate) len: usize,
    pub(crate) element: PhantomData<T>,
}

pub(crate) struct Storage {
    pub memory: Memory,
    pub capacity: usize,
    /// Whether code outside Clamber may hold the handle, which rules out reuse.
    pub is_shared: AtomicBool,
    pub is_read_only: bool,
    /// Where the host memory is that it wraps. Its lender waits for the buffer to be dropped.
    pub lent_address: Option<usize>,
}

impl Storage {
    /// At least `bytes`, with unspecified contents.
    pub fn allocate(device: &Device, bytes: usize) -> Result<Self> {
        let shared = &device.0;
        let limit = usize::try_from(shared.info.max_allocation).unwrap_or(usize::MAX);
        // The checker knows only an allocation's size, so spare room would hide overruns from it.
        let capacity = match shared.is_checked {
            true => bytes,
            false => size_class(bytes).min(limit).max(bytes),
        };
        let memory = match shared.pool.take(capacity) {
            Some(memory) => memory,
            None => {
                shared.metrics.allocations.add(1);
                shared.with_memory(|| Memory::new(&shared.context, capacity))?
            }
        };
        Ok(Self {
            memory,
            capacity,
            is_shared: false.into(),
            is_read_only: false,
            lent_address: None,
        })
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements. A kernel receives such a buffer as a null pointer.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds the buffer.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Shortens the buffer to at most `len` elements, keeping its allocation.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// `None` when empty.
    pub(crate) fn storage(&self) -> Option<&Storage> {
        self.storage.as_ref().filter(|_| self.len > 0)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The storage and byte offset of a range of elements, or `None` for an empty range.
    fn locate(&self, offset: usize, count: usize) -> Result<Option<(&Storage, usize)>> {
        if offset > self.len || count > self.len - offset {
            return Err(Error::OutOfBounds {
                offset,
                count,
                len: self.len,
            });
        }
        let storage = self.storage().filter(|_| count > 0);
        Ok(storage.map(|storage| (storage, offset * size_of::<T>())))
    }
}

impl<T: Element> Buffer<T> {
    pub(crate) fn unfilled(device: &Device, len: usize) -> Result<Self> {
        Self::with_storage(device, len, |bytes| Storage::allocate(device, bytes))
    }

    /// `make` is given a number of bytes that the device allows.
    pub(crate) fn with_storage(
        device: &Device,
        len: usize,
        make: impl FnOnce(usize) -> Result<Storage>,
    ) -> Result<Self> {
        let bytes = len as u128 * size_of::<T>() as u128;
        let limit = device.info().max_allocation.min(isize::MAX as u64);
        if bytes > limit.into() {
            return Err(Error::BufferTooLarge {
                device: device.info().name.clone(),
                bytes,
                limit,
            });
        }
        let storage = (bytes > 0).then(|| make(bytes as usize)).transpose()?;
        Ok(Self {
            device: device.clone(),
            storage,
            len,
            element: PhantomData,
        })
    }

    /// The same bytes as elements of another type.
    pub(crate) fn cast<U: Element>(mut self) -> Buffer<U> {
        Buffer {
            device: self.device.clone(),
            len: self.bytes().checked_div(size_of::<U>()).unwrap_or(0),
            storage: self.storage.take(),
            element: PhantomData,
        }
    }

    /// Downloads every element.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut data = Vec::with_capacity(self.len);
        self.append_to(&mut data)?;
        Ok(data)
    }

    pub(crate) fn append_to(&self, data: &mut Vec<T>) -> Result<()> {
        // SAFETY: a read that succeeds fills its target.
        unsafe { append_with(data, self.len, |room| self.read_uninit(0, room)) }
    }

    /// Downloads one element.
    pub fn get(&self, index: usize) -> Result<T> {
        let mut element = [T::zeroed()];
        self.read(index, &mut element)?;
        Ok(element[0])
    }

    /// Downloads `data.len()` elements, starting at `offset`.
    pub fn read(&self, offset: usize, data: &mut [T]) -> Result<()> {
        // SAFETY: a read writes only initialised bytes.
        self.read_uninit(offset, unsafe { as_uninit(data) })
    }

    pub(crate) fn read_uninit(&self, offset: usize, data: &mut [MaybeUninit<T>]) -> Result<()> {
        if let Some((storage, offset)) = self.locate(offset, data.len())? {
            let (shared, data) = (&self.device.0, bytes_of_uninit(data));
            shared.read(&storage.memory, offset, data)?;
            if storage.lent_address != Some(data.as_ptr().addr()) {
                shared.metrics.count_download(data.len());
            }
        }
        Ok(())
    }

    /// Uploads `data` to the elements starting at `offset`.
    pub fn write(&mut self, offset: usize, data: &[T]) -> Result<()> {
        if let Some((storage, offset)) = self.locate(offset, data.len())? {
            let shared = &self.device.0;
            shared.write(&storage.memory, offset, bytemuck::cast_slice(data))?;
            shared.metrics.count_upload(size_of_val(data));
        }
        Ok(())
    }

    /// Sets every element to `value`, on the device.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let Some(Storage { memory, .. }) = self.storage() else {
            return Ok(());
        };
        let (shared, bytes, value) = (&self.device.0, self.bytes(), bytemuck::bytes_of(&value));
        if let Some(pattern) = fill_pattern(value) {
            return (0..bytes).step_by(FILL_CHUNK).try_for_each(|offset| {
                let count = FILL_CHUNK.min(bytes - offset);
                shared.submit(|queue| queue.fill(memory, pattern, offset, count))
            });
        }
        shared.submit(|queue| queue.write(memory, 0, value))?;
        let mut filled = value.len();
        while filled < bytes {
            let count = filled.min(bytes - filled);
            shared.submit(|queue| queue.copy(memory, memory, filled, count))?;
            filled += count;
        }
        Ok(())
    }

    /// Copies the buffer, on the device.
    pub fn try_clone(&self) -> Result<Self> {
        let copy = Self::unfilled(&self.device, self.len)?;
        if let (Some(from), Some(to)) = (self.storage(), copy.storage()) {
            let shared = &self.device.0;
            shared.submit(|queue| queue.copy(&from.memory, &to.memory, 0, self.bytes()))?;
            shared.metrics.bytes_copied.add(self.bytes());
        }
        Ok(copy)
    }
}

/// A pattern that OpenCL accepts and that repeats to give `value`, if there is one.
fn fill_pattern(value: &[u8]) -> Option<&[u8]> {
    let pattern = &value[..MAX_PATTERN.min(1 << value.len().trailing_zeros())];
    value
        .chunks(pattern.len())
        .all(|chunk| chunk == pattern)
        .then_some(pattern)
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let Some(mut storage) = self.storage.take() else {
            return;
        };
        if storage.lent_address.is_some() {
            // A failure is for the next command to report.
            let _ = self.device.finish();
        } else if !*storage.is_shared.get_mut() {
            self.device.0.pool.give(storage.capacity, storage.memory);
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = std::any::type_name::<T>();
        write!(
            formatter,
            "Buffer<{element}> of {} on {}",
            self.len,
            self.device.info().name
        )
    }
}
