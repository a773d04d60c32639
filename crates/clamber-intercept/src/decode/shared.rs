//! The allocation and freeing of shared virtual memory and of Intel's unified memory, and the
//! commands on them.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use super::events::{Wrapper, run_wrapped};
use super::{Call, Work, tell};
use crate::driver::{self, Class, Code, Handle, Owned};
use crate::objects::{Mapping, Pointer, SharedRanges, Sharing};
use crate::{Request, Tool};

/// A call that allocates a range.
pub struct NewShared<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub context: Handle<'a>,
    pub sharing: Sharing,
    pub flags: cl_svm_mem_flags,
    pub size: u64,
    pub alignment: cl_uint,
    made: OnceCell<Option<Arc<T::Memory>>>,
}

impl<T: Tool> NewShared<'_, T> {
    /// Forwards the call, and enters the range.
    pub fn made(&self) -> Option<&Arc<T::Memory>> {
        let enter = || {
            let start = self.call.created().filter(|it| it.0 != 0)?.0 as u64;
            let span = Some(start..start + self.size).filter(|it| !it.is_empty())?;
            Some(T::objects().enter_shared(self.context.key(), span, self.flags, self.sharing))
        };
        self.made.get_or_init(enter).as_ref()
    }
}

pub(super) fn allocate<'a, T: Tool>(
    call: &'a Call<'a, T>,
    context: Handle<'a>,
    (sharing, flags): (Sharing, cl_svm_mem_flags),
    size: usize,
    alignment: cl_uint,
) -> Option<()> {
    let request = NewShared {
        call,
        context,
        sharing,
        flags,
        size: size as u64,
        alignment,
        made: OnceCell::new(),
    };
    tell::<T>(call, Request::NewShared(&request));
    request.made().map(drop)
}

/// What the flags of `clSVMAlloc` ask for.
pub(super) fn svm(flags: cl_svm_mem_flags) -> (Sharing, cl_svm_mem_flags) {
    match flags & CL_MEM_SVM_FINE_GRAIN_BUFFER {
        0 => (Sharing::CoarseGrained, flags),
        _ => (Sharing::FineGrained, flags),
    }
}

type UnifiedFree = unsafe extern "C" fn(cl_context, *mut c_void) -> cl_int;

/// Which function frees a range.
#[derive(Clone, Copy)]
pub enum Deallocator {
    Svm,
    Unified(UnifiedFree),
    /// `clMemBlockingFreeINTEL`, which first waits for the commands that use the range.
    Blocking(UnifiedFree),
}

/// A call that frees a range.
pub struct Free<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub context: Handle<'a>,
    pub pointer: Pointer<T>,
    pub deallocator: Deallocator,
}

impl<T: Tool> Free<'_, T> {
    /// The range that starts at the pointer.
    fn range(&self) -> Option<&Arc<T::Memory>> {
        (self.pointer.memory.as_ref()).filter(|_| self.pointer.offset() == Some(0))
    }

    /// Passes the call to the driver.
    pub fn forward(&self) -> Result<(), Code> {
        if let Some(range) = self.range().filter(|_| !self.call.is_answered()) {
            T::objects().shared.remove(range);
        }
        self.call.forward()
    }

    /// Answers the call without waiting, and keeps it from the driver until the result is dropped.
    /// Does neither unless it frees a live range.
    pub fn postpone(&self) -> Option<Quarantined<T>> {
        let range = self.range().filter(|_| !self.call.is_answered())?;
        let kept = Quarantined::new(range, self.context, self.deallocator)?;
        self.call.answer(Ok(()));
        Some(kept)
    }
}

/// A range that the program has freed. The driver frees it when this is dropped.
pub struct Quarantined<T: Tool> {
    pub memory: Arc<T::Memory>,
    context: Owned,
    deallocator: Deallocator,
}

impl<T: Tool> Quarantined<T> {
    fn new(memory: &Arc<T::Memory>, context: Handle, deallocator: Deallocator) -> Option<Self> {
        let context = Owned::retain(context, Class::Context).ok()?;
        SharedRanges::<T>::quarantine(memory).then(|| Self {
            memory: memory.clone(),
            context,
            deallocator,
        })
    }
}

impl<T: Tool> Drop for Quarantined<T> {
    fn drop(&mut self) {
        T::objects().shared.remove(&self.memory);
        let (context, start) = (self.context.raw(), self.memory.span.start as *mut c_void);
        let svm_free = driver::next_dispatch().and_then(|it| it.clSVMFree);
        // SAFETY: this is the call that the program made, and the context is alive.
        unsafe {
            match self.deallocator {
                Deallocator::Unified(free) | Deallocator::Blocking(free) => {
                    _ = free(context, start)
                }
                Deallocator::Svm => _ = svm_free.map(|free| free(context, start)),
            }
        }
    }
}

pub(super) fn free<'a, T: Tool>(
    call: &'a Call<'a, T>,
    context: Handle<'a>,
    start: *mut c_void,
    deallocator: Deallocator,
) -> Option<()> {
    let request = Free {
        call,
        context,
        pointer: pointer(start),
        deallocator,
    };
    tell::<T>(call, Request::Free(&request));
    request.forward().ok()
}

/// Bytes at an address, which may also be ordinary memory of the host's.
pub struct Span<T: Tool> {
    pub pointer: Pointer<T>,
    pub bytes: u64,
}

impl<T: Tool> Span<T> {
    pub(super) fn new(start: *const c_void, bytes: usize) -> Self {
        let (pointer, bytes) = (pointer(start), bytes as u64);
        Self { pointer, bytes }
    }

    /// Its bytes in its range, which they may overrun.
    pub fn within(&self) -> Option<Range<u64>> {
        let offset = self.pointer.offset()?;
        Some(offset..offset.saturating_add(self.bytes))
    }
}

/// The address just past a range is not taken for it, since other memory may begin there.
fn pointer<T: Tool>(start: *const c_void) -> Pointer<T> {
    let address = start.expose_provenance();
    let memory = T::objects().shared.holding(address);
    Pointer { address, memory }
}

/// What a command does to memory that it is given by address.
pub enum SharedWork<T: Tool> {
    /// From the first to the second.
    Copy(Span<T>, Span<T>),
    /// With the size of its pattern.
    Fill(Span<T>, usize),
    Map(Span<T>, cl_map_flags),
    /// Only coarse-grained memory has mappings.
    Unmap(Pointer<T>, Option<Mapping<T>>),
    /// A migration, or advice.
    Hint(Vec<Span<T>>),
    Free(FreeList<T>),
    /// The program's own function is given the pointers.
    FreeByCallback(FreeCallback),
}

type Notify = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

/// What the driver frees when a command runs.
pub struct FreeList<T: Tool> {
    pub pointers: Vec<Pointer<T>>,
}

impl<T: Tool> FreeList<T> {
    /// Forwards the call with a function that frees nothing, and gives the ranges, if each pointer
    /// starts one from `clSVMAlloc`.
    pub fn postpone(&self, call: &Call<T>, context: Handle) -> Vec<Quarantined<T>> {
        extern "C" fn ignore(_: cl_command_queue, _: cl_uint, _: *mut *mut c_void, _: *mut c_void) {
        }
        let is_svm =
            |it: &&Arc<T::Memory>| it.shared_range().is_some_and(|it| !it.sharing.is_unified());
        let starts = self.pointers.iter().filter(|it| it.offset() == Some(0));
        let ranges = Vec::from_iter(starts.filter_map(|it| it.memory.as_ref()).filter(is_svm));
        if ranges.len() < self.pointers.len() || call.is_answered() {
            return Vec::new();
        }
        // SAFETY: the function comes before its data, the wait list and the event.
        unsafe { call.replace_from_end(4, Some(ignore as Notify)) };
        let keep = |range| Quarantined::new(range, context, Deallocator::Svm);
        let ranges = ranges.into_iter().filter(|_| call.forward().is_ok());
        ranges.filter_map(keep).collect()
    }
}

pub struct FreeCallback {
    function: Notify,
    data: *mut c_void,
}

impl FreeCallback {
    /// Forwards the call with a function that runs `wrapper`.
    pub fn wrap<S>(
        &self,
        call: &crate::call::Call<S>,
        wrapper: impl FnOnce(&dyn Fn()) + Send + 'static,
    ) -> Result<(), Code> {
        type Wrapped = (Wrapper, Notify, *mut c_void);
        unsafe extern "C" fn notify(
            queue: cl_command_queue,
            count: cl_uint,
            pointers: *mut *mut c_void,
            wrapped: *mut c_void,
        ) {
            // SAFETY: the box was leaked for this, the driver calls the function once, and the
            // one in the box and its data are the program's.
            unsafe {
                let (wrapper, function, data) = *Box::from_raw(wrapped.cast::<Wrapped>());
                run_wrapped(wrapper, || function(queue, count, pointers, data));
            }
        }
        let wrapped: *mut Wrapped =
            Box::into_raw(Box::new((Box::new(wrapper), self.function, self.data)));
        // SAFETY: the function and its data come before the wait list and the event. If the driver
        // refuses them, it does not take the box.
        unsafe {
            call.replace_from_end(3, wrapped);
            call.replace_from_end(4, Some(notify as Notify));
            call.forward().inspect_err(|_| drop(Box::from_raw(wrapped)))
        }
    }
}

pub(super) fn copy<'a, T: Tool>(to: *mut c_void, from: *const c_void, size: usize) -> Work<'a, T> {
    Work::Shared(SharedWork::Copy(Span::new(from, size), Span::new(to, size)))
}

pub(super) fn fill<'a, T: Tool>(start: *mut c_void, width: usize, size: usize) -> Work<'a, T> {
    Work::Shared(SharedWork::Fill(Span::new(start, size), width))
}

pub(super) fn map<'a, T: Tool>(start: *mut c_void, size: usize, flags: u64) -> Work<'a, T> {
    Work::Shared(SharedWork::Map(Span::new(start, size), flags))
}

pub(super) fn unmap<'a, T: Tool>(start: *mut c_void) -> Work<'a, T> {
    let pointer = pointer::<T>(start);
    let mapping = (pointer.memory.as_ref()).and_then(|it| it.take_mapping(pointer.address));
    Work::Shared(SharedWork::Unmap(pointer, mapping))
}

pub(super) fn hint<'a, T: Tool>(start: *const c_void, size: usize) -> Work<'a, T> {
    Work::Shared(SharedWork::Hint(vec![Span::new(start, size)]))
}

pub(super) unsafe fn migrate<'a, T: Tool>(
    count: cl_uint,
    starts: *const *const c_void,
    sizes: *const usize,
) -> Work<'a, T> {
    // SAFETY: each list is null or has this length.
    let (starts, sizes) = unsafe { (driver::array(starts, count), driver::array(sizes, count)) };
    let span = |(index, &start)| Span::new(start, sizes.get::<usize>(index).map_or(0, |it| *it));
    let spans = starts.iter().enumerate().map(span);
    Work::Shared(SharedWork::Hint(spans.collect()))
}

pub(super) unsafe fn free_later<'a, T: Tool>(
    count: cl_uint,
    starts: *mut *mut c_void,
    function: Option<Notify>,
    data: *mut c_void,
) -> Work<'a, T> {
    // SAFETY: the list is null or has this length.
    let starts = unsafe { driver::array(starts, count) };
    Work::Shared(match function {
        Some(function) => SharedWork::FreeByCallback(FreeCallback { function, data }),
        None => SharedWork::Free(FreeList {
            pointers: starts.iter().map(|&it| pointer(it)).collect(),
        }),
    })
}

impl<T: Tool> SharedWork<T> {
    /// Brings the records up to date, and forwards the call.
    pub(super) fn finish(self, call: &Call<T>, mapping_data: T::Mapping) -> Option<()> {
        let is_accepted = call.forward().is_ok();
        match self {
            Self::Map(span, flags) if is_accepted => {
                let (within, address) = (span.within()?, span.pointer.address);
                let memory = span.pointer.memory?;
                (memory.shared.as_ref()?.sharing == Sharing::CoarseGrained).then_some(())?;
                // Drivers do not count the maps of one address.
                memory.take_mapping(address);
                memory.allocation.mappings.lock().push(Mapping {
                    memory: memory.key,
                    address,
                    bytes: span.bytes,
                    offset: Some(within.start),
                    span: memory.span.clone(),
                    region: within.into(),
                    flags,
                    data: mapping_data,
                });
            }
            Self::Unmap(pointer, mapping) if !is_accepted => {
                pointer.memory?.allocation.mappings.lock().extend(mapping);
            }
            Self::Free(list) if is_accepted => {
                let ranges = list.pointers.iter().filter_map(|it| it.memory.as_ref());
                let unkept = ranges.filter(|it| !it.is_freed());
                unkept.for_each(|it| T::objects().shared.remove(it));
            }
            _ => {}
        }
        Some(())
    }
}
