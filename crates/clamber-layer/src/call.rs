//! The boundary with C: turns a Rust function into an entry of the dispatch table.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use opencl_sys::*;

use crate::check::Verdict;
use crate::driver::{Code, Handle, check, status_of};

/// Runs `work`, and gives `None` if it panics.
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A status, and the pointer that came with it if the function returns one.
type Reply = (cl_int, *mut c_void);

/// What a hook returns, so that it can leave with `?` when it meets an object that it does not know.
pub type Hooked = Option<()>;

/// One call that the program is making.
///
/// It reaches the driver once, unless its hook [answers](Self::answer) it: when the hook says, or
/// else after the hook has returned or panicked.
pub struct Call<'a> {
    /// The OpenCL function.
    pub name: &'static str,
    beneath: &'a dyn Fn() -> Reply,
    reply: Cell<Option<Reply>>,
    /// What the checker's hooks make of the call. Other tools leave it alone.
    pub verdict: Verdict,
}

/// Runs a call's hook, and whatever a tool does around every hook.
pub type Watch = fn(&Call, hook: &dyn Fn());

impl Call<'_> {
    fn run<E: Entry>(beneath: &dyn Fn() -> Reply, hook: impl Fn(&Call)) -> Reply {
        let call = Call {
            name: E::NAME,
            beneath,
            reply: Cell::new(None),
            verdict: Verdict::default(),
        };
        guard(|| E::WATCH(&call, &|| hook(&call)));
        call.reply()
    }

    fn reply(&self) -> Reply {
        let reply = self.reply.get().unwrap_or_else(self.beneath);
        self.reply.set(Some(reply));
        reply
    }

    /// Passes the call to the driver as it is. Gives the pointer that it returned, if any.
    pub fn forward(&self) -> Result<Handle, Code> {
        let (status, object) = self.reply();
        check(status).map(|()| Handle(object))
    }

    /// The pointer that the driver returned. A link that fails still returns its program.
    pub fn object(&self) -> Handle {
        Handle(self.reply().1)
    }

    /// Returns success without troubling the driver.
    pub fn answer(&self) {
        self.answer_status(Ok(()));
    }

    /// Returns this in place of the driver's status.
    pub fn answer_status(&self, result: Result<(), Code>) {
        self.answer_with(status_of(result), Handle(null_mut()));
    }

    /// Returns these in place of the driver's status and object.
    pub fn answer_with(&self, status: cl_int, object: Handle) {
        self.reply.set(Some((status, object.0)));
    }
}

/// One function of the dispatch table.
pub trait Entry {
    type Function: Signature;
    const NAME: &'static str;
    const HOOK: Option<<Self::Function as Signature>::Hook>;
    const WATCH: Watch;
    fn beneath() -> Option<Self::Function>;
}

/// Covers functions of a dispatch table: `entries! { table; clFinish: clFinish_t => hook, }`.
///
/// A [`Watch`] may follow the table, after a comma. Without one, a hook that panics is passed over.
macro_rules! entries {
    (@hook) => { None };
    (@hook $hook:expr) => { Some($hook) };
    ($table:ident; $($entries:tt)*) => { entries!($table, |_, hook| hook(); $($entries)*) };
    ($table:ident, $watch:expr; $($name:ident: $alias:ty $(=> $hook:expr)?,)*) => {$({
        use $crate::call::{Entry, Nullable, Signature, Watch};

        struct This;

        impl Entry for This {
            type Function = <$alias as Nullable>::Present;
            const NAME: &'static str = stringify!($name);
            const HOOK: Option<<Self::Function as Signature>::Hook> = entries!(@hook $($hook)?);
            const WATCH: Watch = $watch;

            fn beneath() -> Option<Self::Function> {
                $crate::driver::beneath()?.$name
            }
        }

        if This::beneath().is_some() {
            $table.$name = Some(Signature::covering::<This>());
        }
    })*};
}

pub(crate) use entries;

/// Names the function pointer inside one of `opencl_sys`'s `Option<fn>` aliases.
pub trait Nullable {
    type Present;
}

impl<F> Nullable for Option<F> {
    type Present = F;
}

/// The type of an OpenCL function that can fail.
pub trait Signature: Sized {
    /// Takes the call and its arguments, less any pointer for the status.
    ///
    /// A hook may assume of its pointers what the OpenCL specification demands of the program.
    type Hook;

    /// A function of this type that runs `E`'s hook.
    fn covering<E: Entry<Function = Self>>() -> Self;
}

macro_rules! signatures {
    () => {};
    ($_name:ident: $_type:ident $(, $name:ident: $type:ident)*) => {
        impl<$($type: Copy),*> Signature for unsafe extern "C" fn($($type),*) -> cl_int {
            type Hook = unsafe fn(&Call, $($type),*) -> Hooked;

            fn covering<E: Entry<Function = Self>>() -> Self {
                unsafe extern "C" fn entry<E, $($type: Copy),*>($($name: $type),*) -> cl_int
                where
                    E: Entry<Function = unsafe extern "C" fn($($type),*) -> cl_int>,
                {
                    let beneath = || match E::beneath() {
                        // SAFETY: these are the program's own arguments.
                        Some(function) => (unsafe { function($($name),*) }, null_mut()),
                        None => (CL_INVALID_OPERATION, null_mut()),
                    };
                    let hook = |call: &Call| {
                        // SAFETY: as above.
                        E::HOOK.and_then(|hook| unsafe { hook(call, $($name),*) });
                    };
                    Call::run::<E>(&beneath, hook).0
                }
                entry::<E, $($type),*>
            }
        }

        impl<$($type: Copy),*> Signature
            for unsafe extern "C" fn($($type,)* *mut cl_int) -> *mut c_void
        {
            type Hook = unsafe fn(&Call, $($type),*) -> Hooked;

            fn covering<E: Entry<Function = Self>>() -> Self {
                unsafe extern "C" fn entry<E, $($type: Copy),*>(
                    $($name: $type,)*
                    status_out: *mut cl_int,
                ) -> *mut c_void
                where
                    E: Entry<Function = unsafe extern "C" fn($($type,)* *mut cl_int) -> *mut c_void>,
                {
                    let beneath = || {
                        let Some(function) = E::beneath() else {
                            return (CL_INVALID_OPERATION, null_mut());
                        };
                        let mut status = CL_SUCCESS;
                        // SAFETY: these are the program's own arguments.
                        let object = unsafe { function($($name,)* &mut status) };
                        (status, object)
                    };
                    let hook = |call: &Call| {
                        // SAFETY: as above.
                        E::HOOK.and_then(|hook| unsafe { hook(call, $($name),*) });
                    };
                    let (status, object) = Call::run::<E>(&beneath, hook);
                    if !status_out.is_null() {
                        // SAFETY: the program gave this pointer for the status.
                        unsafe { status_out.write(status) };
                    }
                    object
                }
                entry::<E, $($type),*>
            }
        }

        signatures!($($name: $type),*);
    };
}

signatures!(
    a: A, b: B, c: C, d: D, f: F, g: G, h: H, i: I, j: J, k: K, l: L, m: M, n: N, o: O, p: P
);
