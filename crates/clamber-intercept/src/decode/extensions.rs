//! The functions of extensions, which a program calls by an address that it looks up.
//!
//! Each platform has its own address for a function, and each address that is hooked takes one of
//! that function's slots.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::handles::{CONTEXT, DEVICE, EVENT, KERNEL, QUEUE};
use super::shared::{self, Deallocator};
use super::table::{commands, decode, handle};
use super::{WaitList, command::enqueue, kernels, tell};
use crate::call::guard;
use crate::driver::{self, Key};
use crate::objects::Sharing::{UnifiedDevice, UnifiedHost, UnifiedShared};
use crate::{Request, Tool};

const SLOTS: usize = 4;

/// The drivers' addresses for one function.
struct Slots([AtomicPtr<c_void>; SLOTS]);

impl Slots {
    /// The slot that has this address, unless all have others.
    fn claim(&self, next: *mut c_void) -> Option<usize> {
        self.0.iter().position(|it| {
            let taken = it.compare_exchange(null_mut(), next, Ordering::AcqRel, Ordering::Acquire);
            taken.is_ok() || taken == Err(next)
        })
    }
}

/// A function that the program is looking up.
struct LookUp<'a> {
    name: &'a str,
    next: *mut c_void,
    /// What to hand out in place of the driver's.
    hook: Option<*mut c_void>,
}

/// As [`entries!`](crate::entries), for a [`LookUp`].
macro_rules! looked_up {
    ($look_up:ident, $type:ident: $bound:path; $($name:ident: $alias:ty => $hook:expr,)*) => {$(
        if $look_up.name == stringify!($name) {
            use crate::call::{Entry, Nullable, Signature, State};

            type Function = <$alias as Nullable>::Present;

            static NEXT: Slots = Slots([const { AtomicPtr::new(null_mut()) }; SLOTS]);

            struct This<T, const SLOT: usize>(T);

            const fn hook<$type: $bound>() -> <Function as Signature>::Hook<$type::State> {
                $hook
            }

            impl<$type: $bound, const SLOT: usize> Entry for This<$type, SLOT> {
                type Interceptor = $type;
                type Function = Function;
                const NAME: &'static str = stringify!($name);
                const HOOK: Option<<Function as Signature>::Hook<State<Self>>> =
                    Some(hook::<$type>());

                fn next() -> Option<Function> {
                    let next = NEXT.0[SLOT].load(Ordering::Acquire);
                    // SAFETY: the slot is empty, or holds the function of this name.
                    unsafe { std::mem::transmute::<*mut c_void, $alias>(next) }
                }
            }

            let hooks: [Function; SLOTS] = [
                Signature::hooked::<This<$type, 0>>(),
                Signature::hooked::<This<$type, 1>>(),
                Signature::hooked::<This<$type, 2>>(),
                Signature::hooked::<This<$type, 3>>(),
            ];
            $look_up.hook = NEXT.claim($look_up.next).map(|slot| hooks[slot] as *mut c_void);
        }
    )*};
}

#[allow(unused_unsafe, reason = "not every decoder needs it")]
fn find_hook<T: Tool>(it: &mut LookUp) {
    decode! {
        looked_up, it, call;

        clHostMemAllocINTEL: clHostMemAllocINTEL_t(context: CONTEXT, _, size, alignment)
            => shared::allocate::<T>(call, handle(context), (UnifiedHost, 0), size, alignment);
        clDeviceMemAllocINTEL: clDeviceMemAllocINTEL_t(
            context: CONTEXT, _: DEVICE, _, size, alignment
        )
            => shared::allocate::<T>(call, handle(context), (UnifiedDevice, 0), size, alignment);
        clSharedMemAllocINTEL: clSharedMemAllocINTEL_t(
            context: CONTEXT, _: DEVICE, _, size, alignment
        )
            => shared::allocate::<T>(call, handle(context), (UnifiedShared, 0), size, alignment);
        clMemFreeINTEL: clMemFreeINTEL_t(context: CONTEXT, start)
            => shared::free::<T>(call, handle(context), start, Deallocator::Unified(call.function()?));
        clMemBlockingFreeINTEL: clMemBlockingFreeINTEL_t(context: CONTEXT, start)
            => shared::free::<T>(call, handle(context), start, Deallocator::Blocking(call.function()?));
        clGetMemAllocInfoINTEL: clGetMemAllocInfoINTEL_t(_: CONTEXT, _, _, _, _, _) => None;

        clSetKernelArgMemPointerINTEL: clSetKernelArgMemPointerINTEL_t(it: KERNEL, index, pointer)
            => kernels::set_pointer::<T>(call, handle(it), index, pointer.expose_provenance());
        clSetKernelArgSVMPointerARM: clSetKernelArgSVMPointerARM_t(it: KERNEL, index, pointer)
            => kernels::set_pointer::<T>(call, handle(it), index, pointer.expose_provenance());
        clSetKernelArgDevicePointerEXT: clSetKernelArgDevicePointerEXT_t(it: KERNEL, index, address)
            => kernels::set_pointer::<T>(call, handle(it), index, address as usize);
        clSetKernelExecInfoARM: clSetKernelExecInfoARM_t(it: KERNEL, name, size, value)
            => kernels::set_exec_info::<T>(call, Key(it.addr()), name, size, value);

        clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t(
            _, _: QUEUE.list(), _, _, _: EVENT.list(), _: EVENT.out()
        )
            => tell::<T>(call, Request::UnseenCommands);
    }
    commands! {
        looked_up, it;

        clEnqueueMemcpyINTEL: clEnqueueMemcpyINTEL_t(blocks, to, from, size) if blocks
            => shared::copy(to, from, size);
        clEnqueueMemFillINTEL: clEnqueueMemFillINTEL_t(start, _, width, size)
            => shared::fill(start, width, size);
        clEnqueueMemsetINTEL: clEnqueueMemsetINTEL_t(start, _, size)
            => shared::fill(start, 1, size);
        clEnqueueMigrateMemINTEL: clEnqueueMigrateMemINTEL_t(start, size, _)
            => shared::hint(start, size);
        clEnqueueMemAdviseINTEL: clEnqueueMemAdviseINTEL_t(start, size, _)
            => shared::hint(start, size);
    }
}

/// The function to hand out for the driver's.
unsafe fn hand_out<T: Tool>(name: *const c_char, next: *mut c_void) -> *mut c_void {
    let find = || {
        // SAFETY: the name is null or a C string.
        let name = &unsafe { driver::string(name) };
        let hook = None;
        let mut look_up = LookUp { name, next, hook };
        find_hook::<T>(&mut look_up);
        if look_up.hook.is_none() {
            T::unseen_function(name);
        }
        look_up.hook
    };
    let hook = (!next.is_null()).then(|| guard(find)?).flatten();
    hook.unwrap_or(next)
}

unsafe extern "C" fn look_up_for<T: Tool>(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let next = driver::next_dispatch().and_then(|it| it.clGetExtensionFunctionAddressForPlatform);
    // SAFETY: these are the program's arguments.
    unsafe { hand_out::<T>(name, next.map_or(null_mut(), |it| it(platform, name))) }
}

unsafe extern "C" fn look_up<T: Tool>(name: *const c_char) -> *mut c_void {
    let next = driver::next_dispatch().and_then(|it| it.clGetExtensionFunctionAddress);
    // SAFETY: this is the program's argument.
    unsafe { hand_out::<T>(name, next.map_or(null_mut(), |it| it(name))) }
}

pub fn install<T: Tool>(table: &mut cl_icd_dispatch) {
    table.clGetExtensionFunctionAddressForPlatform = Some(look_up_for::<T>);
    table.clGetExtensionFunctionAddress = Some(look_up::<T>);
}
