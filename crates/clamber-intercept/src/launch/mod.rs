//! Runs another kernel in place of the program's, with hidden arguments, and reads its record back.

mod range;
mod readback;
mod record;
mod zeros;

use std::ptr::null;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
pub use range::NdRange;
pub use readback::Readback;
pub use record::{Loan, RecordPool};
pub use zeros::Zeros;

use crate::Tool;
use crate::decode::{Command, Work};
use crate::driver::{self, Class, Code, Handle, InfoQuery, Owned, call, programs};
use crate::objects::{Argument, ExecInfo, Pointer, PointerSetter};

/// An argument that a substitute has after the program's. It must suit its parameter.
pub enum Hidden<'a> {
    Value(&'a [u8]),
    /// So many bytes of local memory.
    Local(usize),
    Buffer(Option<&'a Owned>),
    /// A buffer that holds these bytes, for this launch alone.
    Table(&'a [u8]),
    /// A buffer that launches take turns with.
    Reused {
        memory: &'a Zeros,
        /// The command that used it last, unless the queue's order covers that.
        after: Option<&'a Owned>,
        /// How many bytes at its start are set to zero first.
        cleared: u64,
    },
    /// The buffer of the launch's record, which starts as zeros.
    Record,
}

/// A launch that the driver has accepted.
pub struct PendingLaunch {
    event: Owned,
    /// The read of its record, if it has one.
    fetched: Result<Option<Owned>, Code>,
    /// Taken when it is completed.
    record: Mutex<Option<Option<Loan>>>,
}

/// Sets an argument to some bytes, or with `None` to a size alone.
fn set(kernel: &Owned, index: usize, size: usize, bytes: Option<&[u8]>) -> Result<(), Code> {
    let value = bytes.map_or(null(), |it| it[..size].as_ptr().cast());
    // SAFETY: the kernel is alive and the caller's alone, and the pointer is null or has the size.
    unsafe { call!(clSetKernelArg(kernel.raw(), index as cl_uint, size, value)) }
}

fn set_buffer(kernel: &Owned, index: usize, buffer: Option<&Owned>) -> Result<(), Code> {
    let bytes = buffer.map(|it| it.raw().expose_provenance().to_ne_bytes());
    set(
        kernel,
        index,
        size_of::<cl_mem>(),
        bytes.as_ref().map(|it| &it[..]),
    )
}

/// A pointer to memory that the driver has freed becomes null.
fn set_pointer<T: Tool>(
    kernel: &Owned,
    index: usize,
    pointer: &Pointer<T>,
    PointerSetter(set): PointerSetter,
) -> Result<(), Code> {
    let address = if pointer.is_gone() {
        0
    } else {
        pointer.address
    };
    // SAFETY: the kernel is alive and the caller's alone, and the driver took this address before.
    driver::check(unsafe { set(kernel.raw(), index as cl_uint, address) })
}

/// A copy of a kernel for one launch, since nothing takes such settings off a kernel again.
fn with_exec_info<T: Tool>(kernel: &Owned, all: &[Arc<ExecInfo<T>>]) -> Result<Owned, Code> {
    let query = InfoQuery::Kernel(kernel.handle());
    let program = query.parent().ok_or(Code(CL_INVALID_KERNEL))?;
    let name = query.text(CL_KERNEL_FUNCTION_NAME);
    let copy = programs::kernel(program, clamber_driver::name_as_written(&name))?;
    for info in all {
        // A list may have outlived some of its memory.
        let left = info.pointers.iter().filter(|it| !it.is_gone());
        let left = Vec::from_iter(left.map(|it| it.address));
        let (size, value) = match ExecInfo::<T>::LISTS.contains(&info.name) {
            true if left.is_empty() => continue,
            true => (size_of_val(&left[..]), left.as_ptr().cast()),
            false => (info.bytes.len(), info.bytes.as_ptr().cast()),
        };
        // SAFETY: the kernel is alive, and the value has that size.
        driver::check(unsafe { (info.function)(copy.raw(), info.name, size, value) })?;
    }
    Ok(copy)
}

/// Runs one work-item of a kernel whose one argument is a buffer of zeros, and gives the buffer
/// and what the kernel has left there.
pub fn run_once(pool: &RecordPool, kernel: Owned, size: usize) -> Result<(Owned, Vec<u8>), Code> {
    let buffer = driver::buffer(pool.context()?, CL_MEM_READ_WRITE, size as u64)?;
    driver::fill(pool.queue(), &buffer, 0..size as u64, 0, &[])?;
    set_buffer(&kernel, 0, Some(&buffer))?;
    NdRange::ONE.enqueue(pool.queue(), &kernel, &[])?;
    driver::read(pool.queue(), &buffer, size).map(|bytes| (buffer, bytes))
}

impl<T: Tool> Command<'_, T> {
    /// Answers a launch by enqueuing `kernel` with the program's `arguments` and then the `hidden`
    /// ones. None of this blocks. On failure the kernel is not enqueued, and the call not answered.
    pub fn substitute(
        &self,
        kernel: &Mutex<Owned>,
        arguments: &[Argument<T>],
        hidden: &[Hidden],
        loan: Loan,
    ) -> Result<PendingLaunch, Code> {
        let (Work::Launch(launch), false) = (&self.work, self.call.is_answered()) else {
            return Err(Code(CL_INVALID_OPERATION));
        };
        let (shared_kernel, queue, record) = (kernel.lock(), self.queue.handle, &loan.record);
        let exec_info = (launch.kernel.as_ref()).map(|it| it.setup.lock().exec_info.clone());
        let own_kernel = exec_info.filter(|it| !it.is_empty());
        let own_kernel = own_kernel
            .map(|it| with_exec_info(&shared_kernel, &it))
            .transpose()?;
        let kernel = own_kernel.as_ref().unwrap_or(&shared_kernel);
        for (index, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Bytes { bytes, .. } => set(kernel, index, bytes.len(), Some(bytes)),
                Argument::Size(size) => set(kernel, index, *size, None),
                Argument::Pointer(pointer, setter) => set_pointer(kernel, index, pointer, *setter),
                Argument::Unset => Err(Code(CL_INVALID_KERNEL_ARGS)),
            }?;
        }
        let mut tables = Vec::new();
        let added = self.added_waits.borrow();
        let mut waits: Vec<Handle> = self.waits.events.to_vec();
        waits.extend(added.events.iter().map(Owned::handle));
        let mut fills = Vec::new();
        for (index, hidden) in (arguments.len()..).zip(hidden) {
            match *hidden {
                Hidden::Value(bytes) => set(kernel, index, bytes.len(), Some(bytes)),
                Hidden::Local(size) => set(kernel, index, size, None),
                Hidden::Buffer(buffer) => set_buffer(kernel, index, buffer),
                Hidden::Table(bytes) => {
                    let context = InfoQuery::Queue(queue).parent();
                    tables.push(driver::buffer_of(
                        context.ok_or(Code(CL_INVALID_CONTEXT))?,
                        bytes,
                    )?);
                    set_buffer(kernel, index, tables.last())
                }
                Hidden::Record => set_buffer(kernel, index, Some(&record.buffer)),
                Hidden::Reused {
                    memory,
                    after,
                    cleared,
                } => {
                    let after = after.map(Owned::handle);
                    if cleared > 0 {
                        let sides = NdRange::padded(launch.range.global, 1);
                        let items = sides.into_iter().fold(1, u64::saturating_mul);
                        fills.push(memory.clear(queue, cleared, items, after.as_slice())?);
                    }
                    waits.extend(after);
                    set_buffer(kernel, index, Some(&memory.buffer))
                }
            }?;
        }
        if let Some((buffer, size)) = record.dirty() {
            fills.push(driver::fill(queue, buffer, 0..size, 0, &[])?);
        }
        if !self.queue.is_in_order() {
            waits.extend(fills.iter().map(Owned::handle));
        }
        let event = launch.range.enqueue(queue, kernel, &waits)?;
        drop(shared_kernel);

        // The kernel is on its way, so nothing from here on may send it again.
        self.call.answer(Ok(()));
        // SAFETY: the program gave this pointer for the event, which comes with a reference. The
        // record is left alone until its read has ended.
        let fetched = unsafe {
            if let Some(out) = self.event_out.and_then(|it| it.as_mut()) {
                std::mem::forget(Owned::retain(event.handle(), Class::Event));
                *out = event.raw();
            }
            record.fetch(queue, &event).map(Some)
        };
        let record = Mutex::new(Some(Some(loan)));
        Ok(PendingLaunch {
            event,
            fetched,
            record,
        })
    }
}

impl PendingLaunch {
    /// A launch of the program's own kernel, whose record is empty.
    pub fn without_record(event: Owned) -> Self {
        Self {
            event,
            fetched: Ok(None),
            record: Mutex::new(Some(None)),
        }
    }

    /// The event of the kernel.
    pub fn event(&self) -> &Owned {
        &self.event
    }

    /// The event of the read of its record, or of the kernel if there is none.
    pub fn last_event(&self) -> &Owned {
        self.fetched.iter().flatten().next().unwrap_or(&self.event)
    }

    /// Returns whether it has ended. The first call to find so gives `look` the record, or why
    /// there is none, and any other waits for that. A record of zeros is given as empty. It then goes
    /// back to its pool.
    pub fn complete(&self, look: impl FnOnce(Result<&[u8], Code>)) -> bool {
        let status = driver::status(self.last_event());
        if status > CL_COMPLETE {
            return false;
        }
        let mut slot = self.record.lock();
        if let Some(mut loan) = slot.take() {
            let outcome = self
                .fetched
                .as_ref()
                .map_err(|code| *code)
                .and(driver::check(status));
            look(
                outcome
                    .map(|()| (loan.as_mut()).map_or(&[][..], |it| it.record.contents(&it.pool))),
            );
            drop(slot);
            if let Some(Loan { record, pool }) = loan.filter(|_| outcome.is_ok()) {
                pool.give_back(record);
            }
        }
        true
    }
}

impl Drop for PendingLaunch {
    fn drop(&mut self) {
        // The driver may yet write to a record that was never completed.
        let loan = self.record.get_mut().take().flatten();
        std::mem::forget(loan.map(|it| it.record));
    }
}
