//! Copies of a launch's input and output that stay on a GPU. With them a variant is restored and
//! verified without a transfer, which can take a hundred times as long as its kernel.

use clamber_capture::Launch;
use clamber_driver::{Kernel, Memory, Program, Result};

use crate::device::Device;
use crate::memories::Memories;

/// A launch with less memory is verified sooner than the kernel for that is built.
const WORTHWHILE_BYTES: u64 = 1 << 20;

const WORK_ITEMS: usize = 1 << 18;

/// For each memory, a copy if it is a buffer and the device has room.
pub struct Copies(Vec<Option<Memory>>);

impl Copies {
    /// Of the memories that `is_wanted` chooses by their indices, as they are now.
    pub fn take(device: &Device, memories: &Memories, is_wanted: impl Fn(usize) -> bool) -> Self {
        let copy = |(index, buffer): (usize, Option<(&Memory, usize)>)| {
            let (buffer, bytes) = buffer.filter(|_| is_wanted(index))?;
            let copy = Memory::new(&device.context, bytes).ok()?;
            device
                .queue
                .copy(buffer, &copy, 0, bytes)
                .ok()
                .map(|()| copy)
        };
        Self(memories.buffers().enumerate().map(copy).collect())
    }

    /// Puts one back, if it has been taken.
    pub fn restore(
        &self,
        device: &Device,
        memories: &Memories,
        index: usize,
    ) -> Option<Result<()>> {
        let (buffer, bytes) = memories.buffers().nth(index)??;
        Some(device.queue.copy(self.0[index].as_ref()?, buffer, 0, bytes))
    }
}

/// Finds the buffers that differ from their copies.
pub struct Comparer {
    kernel: Kernel,
    flags: Memory,
    _program: Program,
}

impl Comparer {
    /// `None` where the host compares as quickly.
    pub fn new(device: &Device, launch: &Launch) -> Option<Self> {
        (!device.info.shares_host_memory && launch.bytes() >= WORTHWHILE_BYTES).then_some(())?;
        Self::build(device, launch.memory.len()).ok()
    }

    fn build(device: &Device, memories: usize) -> Result<Self> {
        let mut program = Program::from_source(&device.context, include_str!("mirror.cl"))?;
        program.build(device.id, "")?;
        Ok(Self {
            kernel: program.kernel("differ")?,
            flags: Memory::new(&device.context, 4 * memories)?,
            _program: program,
        })
    }

    /// For each memory, whether it is known to equal its copy.
    pub fn equal(
        &mut self,
        device: &Device,
        memories: &Memories,
        copies: &Copies,
    ) -> Result<Vec<bool>> {
        let (queue, mut flags) = (&device.queue, vec![0; 4 * copies.0.len()]);
        queue.fill(&self.flags, &[0; 4], 0, flags.len())?;
        for (index, pair) in memories.buffers().zip(&copies.0).enumerate() {
            if let (Some((buffer, bytes)), Some(copy)) = pair {
                // SAFETY: the arguments suit the kernel, which stays within buffers of that size.
                unsafe {
                    self.kernel.set_memory(0, buffer.raw())?;
                    self.kernel.set_memory(1, copy.raw())?;
                    self.kernel.set_value(2, &(bytes as u64).to_ne_bytes())?;
                    self.kernel.set_memory(3, self.flags.raw())?;
                    self.kernel.set_value(4, &(index as u32).to_ne_bytes())?;
                    queue.launch_sizes(&self.kernel, [None, Some(&[WORK_ITEMS]), None])?;
                }
            }
        }
        queue.read(&self.flags, 0, &mut flags)?;
        Ok(copies
            .0
            .iter()
            .zip(flags.chunks(4))
            .map(|(copy, flag)| copy.is_some() && flag == [0; 4])
            .collect())
    }
}
