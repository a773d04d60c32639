//! The boundary with C: turns a Rust function into an entry of the dispatch table.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use opencl_sys::*;

use crate::driver::{Code, Handle, Key, check, status_of};

/// Runs `work`, and gives `None` if it panics.
pub fn guard<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A status, and the pointer that came with it if the function returns one.
type Reply = (cl_int, *mut c_void);

/// What stands in for a call's last arguments, counted from the end.
#[derive(Default)]
struct Replacements([Cell<Option<MaybeUninit<u64>>>; 5]);

impl Replacements {
    /// `left` counts the arguments from this one on.
    fn apply<T: Copy>(&self, left: &mut usize, argument: T) -> T {
        *left -= 1;
        match self.0.get(*left).and_then(Cell::get) {
            // SAFETY: whoever put it there has promised that it is of this type.
            Some(bits) => unsafe { bits.as_ptr().cast::<T>().read() },
            None => argument,
        }
    }
}

/// One call that the program is making.
///
/// It reaches the driver once, unless its hook [answers](Self::answer) it: when the hook says, or
/// else after the hook has returned or panicked.
pub struct Call<'a, S = ()> {
    /// The OpenCL function.
    pub name: &'static str,
    /// What the interceptor keeps for the length of the call.
    pub state: S,
    /// As the program gave them, less any pointer for the status.
    pub(crate) arguments: &'a [usize],
    /// The address of the function that it goes to.
    function: usize,
    next: &'a dyn Fn(&Replacements) -> Reply,
    replacements: Replacements,
    /// The place for a count that the program did not ask for.
    count: Cell<cl_uint>,
    reply: Cell<Option<Reply>>,
}

/// What runs around every hook of a dispatch table.
pub trait Interceptor {
    type State: Default;

    fn around(_call: &Call<Self::State>, hook: &dyn Fn()) {
        hook();
    }
}

fn run<E: Entry>(
    arguments: &[usize],
    next: &dyn Fn(&Replacements) -> Reply,
    hook: &dyn Fn(&Call<State<E>>),
) -> Reply {
    let call = Call {
        name: E::NAME,
        state: Default::default(),
        arguments,
        function: E::next().map_or(0, word_of),
        next,
        replacements: Replacements::default(),
        count: Cell::new(0),
        reply: Cell::new(None),
    };
    guard(|| E::Interceptor::around(&call, &|| hook(&call)));
    call.reply()
}

impl<S> Call<'_, S> {
    fn reply(&self) -> Reply {
        let reply = (self.reply.get()).unwrap_or_else(|| (self.next)(&self.replacements));
        self.reply.set(Some(reply));
        reply
    }

    /// Passes the call to the driver, unless it has been answered.
    pub fn forward(&self) -> Result<(), Code> {
        check(self.reply().0)
    }

    pub fn is_answered(&self) -> bool {
        self.reply.get().is_some()
    }

    /// Forwards the call, and gives the object that it has made.
    pub fn created(&self) -> Option<Key> {
        self.forward().ok().map(|()| Key(self.pointer().addr()))
    }

    /// The same as a handle.
    ///
    /// # Safety
    /// The function must be one that returns an object.
    pub unsafe fn object(&self) -> Option<Handle<'_>> {
        // SAFETY: the program has not yet got its reference to release.
        (self.forward().ok()).map(|()| unsafe { Handle::from_raw(self.pointer()) })
    }

    /// Forwards the call, and gives the pointer that it has returned even if it failed.
    pub(crate) fn pointer(&self) -> *mut c_void {
        self.reply().1
    }

    /// Returns this in place of the driver's status.
    pub fn answer(&self, result: Result<(), Code>) {
        self.answer_with(status_of(result), null_mut());
    }

    /// Returns these in place of the driver's status and object.
    pub fn answer_with(&self, status: cl_int, object: *mut c_void) {
        self.reply.set(Some((status, object)));
    }

    /// # Safety
    /// The value must have the last argument's type, and be valid as that until the call is
    /// forwarded.
    pub(crate) unsafe fn replace_last<T: Copy>(&self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.replace_from_end(0, value) };
    }

    /// Replaces the argument that has `after` others after it.
    ///
    /// # Safety
    /// As for [`replace_last`](Self::replace_last).
    pub(crate) unsafe fn replace_from_end<T: Copy>(&self, after: usize, value: T) {
        self.replacements.0[after].set(Some(bits_of(value)));
    }

    /// Gives a call that has a place for objects a place for their number too.
    ///
    /// # Safety
    /// Those must be its last two parameters.
    pub(crate) unsafe fn provide_count(&self) {
        if matches!(self.arguments, [.., list, 0] if *list != 0) {
            // SAFETY: the caller's promise. The place lasts as long as the call.
            unsafe { self.replace_last(self.count.as_ptr()) };
        }
    }

    /// The number that the driver has stored through argument `at`, or in the place provided.
    ///
    /// # Safety
    /// The argument must be the place for such a number, and the call must have succeeded.
    pub(crate) unsafe fn count(&self, at: usize) -> cl_uint {
        // SAFETY: the caller's promise.
        let given = unsafe { (self.arguments[at] as *const cl_uint).as_ref() };
        given.map_or(self.count.get(), |it| *it)
    }

    /// The function that the call goes to.
    ///
    /// # Safety
    /// `F` must be a function pointer that fits it.
    pub(crate) unsafe fn function<F>(&self) -> Option<F> {
        // SAFETY: the caller's promise.
        (self.function != 0).then(|| unsafe { std::mem::transmute_copy(&self.function) })
    }

    /// Forgets a call that has failed with replaced arguments, so that the program's own is made.
    pub(crate) fn take_back(&self) {
        self.replacements.0.iter().for_each(|it| it.set(None));
        self.reply.set(None);
    }
}

fn bits_of<T: Copy>(value: T) -> MaybeUninit<u64> {
    const { assert!(size_of::<T>() <= 8) };
    let mut bits = MaybeUninit::<u64>::uninit();
    // SAFETY: there is room for it.
    unsafe { bits.as_mut_ptr().cast::<T>().write(value) };
    bits
}

/// An argument, which is a number or a pointer, as a word.
fn word_of<T: Copy>(value: T) -> usize {
    const { assert!(matches!(size_of::<T>(), 4 | 8)) };
    let bits = bits_of(value);
    // SAFETY: that many bytes are set, since no such type has padding.
    unsafe {
        match size_of::<T>() {
            4 => bits.as_ptr().cast::<u32>().read() as usize,
            _ => bits.assume_init() as usize,
        }
    }
}

/// One function of the dispatch table.
pub trait Entry {
    type Interceptor: Interceptor;
    type Function: Signature;
    const NAME: &'static str;
    const HOOK: Option<<Self::Function as Signature>::Hook<State<Self>>>;
    fn next() -> Option<Self::Function>;
}

pub type State<E> = <<E as Entry>::Interceptor as Interceptor>::State;

/// Hooks functions of a dispatch table: `entries! { table, T: Bound; clFinish: clFinish_t => hook,
/// }`.
///
/// `T` is the [`Interceptor`], of which the hooks may assume the bound.
#[macro_export]
macro_rules! entries {
    (@hook) => { None };
    (@hook $hook:expr) => { Some($hook) };
    ($table:ident, $type:ident: $bound:path; $($name:ident: $alias:ty $(=> $hook:expr)?,)*) => {$({
        use $crate::call::{Entry, Nullable, Signature, State};

        struct This<T>(T);

        impl<$type: $bound> Entry for This<$type> {
            type Interceptor = $type;
            type Function = <$alias as Nullable>::Present;
            const NAME: &'static str = stringify!($name);
            const HOOK: Option<<Self::Function as Signature>::Hook<State<Self>>> =
                $crate::entries!(@hook $($hook)?);

            fn next() -> Option<Self::Function> {
                $crate::driver::next_dispatch()?.$name
            }
        }

        if This::<$type>::next().is_some() {
            $table.$name = Some(Signature::hooked::<This<$type>>());
        }
    })*};
}

/// Names the function pointer inside one of `opencl_sys`'s `Option<fn>` aliases.
pub trait Nullable {
    type Present;
}

impl<F> Nullable for Option<F> {
    type Present = F;
}

/// The type of an OpenCL function that can fail.
pub trait Signature: Copy {
    /// Takes the call and its arguments, less any pointer for the status.
    ///
    /// A hook may assume of its pointers what the OpenCL specification demands of the program.
    type Hook<S>;

    /// A function of this type that runs `E`'s hook.
    fn hooked<E: Entry<Function = Self>>() -> Self;
}

macro_rules! signatures {
    () => {};
    ($_name:ident: $_type:ident $(, $name:ident: $type:ident)*) => {
        impl<$($type: Copy),*> Signature for unsafe extern "C" fn($($type),*) -> cl_int {
            type Hook<S> = unsafe fn(&Call<S>, $($type),*) -> Option<()>;

            fn hooked<E: Entry<Function = Self>>() -> Self {
                unsafe extern "C" fn entry<E, $($type: Copy),*>($($name: $type),*) -> cl_int
                where
                    E: Entry<Function = unsafe extern "C" fn($($type),*) -> cl_int>,
                {
                    let next = |_replacements: &Replacements| {
                        let Some(function) = E::next() else {
                            return (CL_INVALID_OPERATION, null_mut());
                        };
                        let _left = &mut <[&str]>::len(&[$(stringify!($name)),*]);
                        // SAFETY: these are the program's own arguments, or stand in for them.
                        (unsafe { function($(_replacements.apply(_left, $name)),*) }, null_mut())
                    };
                    let hook = |call: &Call<State<E>>| {
                        // SAFETY: as above.
                        E::HOOK.and_then(|hook| unsafe { hook(call, $($name),*) });
                    };
                    run::<E>(&[$(word_of($name)),*], &next, &hook).0
                }
                entry::<E, $($type),*>
            }
        }

        impl<$($type: Copy),*> Signature
            for unsafe extern "C" fn($($type,)* *mut cl_int) -> *mut c_void
        {
            type Hook<S> = unsafe fn(&Call<S>, $($type),*) -> Option<()>;

            fn hooked<E: Entry<Function = Self>>() -> Self {
                unsafe extern "C" fn entry<E, $($type: Copy),*>(
                    $($name: $type,)*
                    status_out: *mut cl_int,
                ) -> *mut c_void
                where
                    E: Entry<Function = unsafe extern "C" fn($($type,)* *mut cl_int) -> *mut c_void>,
                {
                    let next = |_replacements: &Replacements| {
                        let Some(function) = E::next() else {
                            return (CL_INVALID_OPERATION, null_mut());
                        };
                        let mut status = CL_SUCCESS;
                        let _left = &mut <[&str]>::len(&[$(stringify!($name)),*]);
                        // SAFETY: these are the program's own arguments, or stand in for them.
                        let object = unsafe {
                            function($(_replacements.apply(_left, $name),)* &mut status)
                        };
                        (status, object)
                    };
                    let hook = |call: &Call<State<E>>| {
                        // SAFETY: as above.
                        E::HOOK.and_then(|hook| unsafe { hook(call, $($name),*) });
                    };
                    let (status, object) = run::<E>(&[$(word_of($name)),*], &next, &hook);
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

type SvmAlloc = unsafe extern "C" fn(cl_context, cl_svm_mem_flags, usize, cl_uint) -> *mut c_void;
type SvmFree = unsafe extern "C" fn(cl_context, *mut c_void);

/// It has no status, so a null pointer stands for `CL_INVALID_OPERATION`.
impl Signature for SvmAlloc {
    type Hook<S> = unsafe fn(&Call<S>, cl_context, cl_svm_mem_flags, usize, cl_uint) -> Option<()>;

    fn hooked<E: Entry<Function = Self>>() -> Self {
        unsafe extern "C" fn entry<E: Entry<Function = SvmAlloc>>(
            context: cl_context,
            flags: cl_svm_mem_flags,
            size: usize,
            alignment: cl_uint,
        ) -> *mut c_void {
            // SAFETY: these are the program's own arguments.
            let allocate = |next: SvmAlloc| unsafe { next(context, flags, size, alignment) };
            let next = |_: &Replacements| match E::next().map(allocate) {
                Some(start) if !start.is_null() => (CL_SUCCESS, start),
                _ => (CL_INVALID_OPERATION, null_mut()),
            };
            let hook = |call: &Call<State<E>>| {
                // SAFETY: as above.
                E::HOOK.and_then(|hook| unsafe { hook(call, context, flags, size, alignment) });
            };
            let words = [word_of(context), word_of(flags), size, word_of(alignment)];
            run::<E>(&words, &next, &hook).1
        }
        entry::<E>
    }
}

impl Signature for SvmFree {
    type Hook<S> = unsafe fn(&Call<S>, cl_context, *mut c_void) -> Option<()>;

    fn hooked<E: Entry<Function = Self>>() -> Self {
        unsafe extern "C" fn entry<E: Entry<Function = SvmFree>>(
            context: cl_context,
            start: *mut c_void,
        ) {
            let next = |_: &Replacements| {
                // SAFETY: these are the program's own arguments.
                E::next().inspect(|next| unsafe { next(context, start) });
                (CL_SUCCESS, null_mut())
            };
            let hook = |call: &Call<State<E>>| {
                // SAFETY: as above.
                E::HOOK.and_then(|hook| unsafe { hook(call, context, start) });
            };
            run::<E>(&[word_of(context), word_of(start)], &next, &hook);
        }
        entry::<E>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    thread_local!(static FORWARDED: Cell<usize> = const { Cell::new(0) });

    /// A function whose argument tells its hook what to do, and which the driver returns.
    struct Echo;

    impl Interceptor for Echo {
        type State = ();
    }

    impl Entry for Echo {
        type Interceptor = Self;
        type Function = unsafe extern "C" fn(cl_int) -> cl_int;
        const NAME: &'static str = "echo";
        const HOOK: Option<unsafe fn(&Call, cl_int) -> Option<()>> = Some(|call, action| {
            match action {
                1 => panic!("before the driver"),
                2 => drop(call.forward().or(call.forward())),
                3 => assert!(call.forward().is_ok(), "after the driver"),
                4 => call.answer(Err(Code(-4))),
                // SAFETY: the last argument is such a number.
                5 => unsafe { call.replace_last::<cl_int>(50) },
                _ => {}
            }
            None
        });

        fn next() -> Option<Self::Function> {
            extern "C" fn driver(argument: cl_int) -> cl_int {
                FORWARDED.set(FORWARDED.get() + 1);
                argument
            }
            Some(driver)
        }
    }

    #[test]
    fn a_call_reaches_the_driver_once_unless_it_is_answered() {
        let function: <Echo as Entry>::Function = Signature::hooked::<Echo>();
        // SAFETY: the function takes any number.
        let outcomes =
            [0, 1, 2, 3, 4, 5].map(|action| (unsafe { function(action) }, FORWARDED.take()));
        assert_eq!(outcomes, [(0, 1), (1, 1), (2, 1), (3, 1), (-4, 0), (50, 1)]);
    }
}
