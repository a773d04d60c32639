//! What a tool is told, and what it must provide.

use std::ops::Deref;

use opencl_sys::{cl_command_queue_properties, cl_int};

use crate::call::{Call, Interceptor};
use crate::decode::{
    Build, Command, EventCallback, Free, Handles, NewMemory, NewShared, Query, WaitList,
};
use crate::driver::{Handle, Key};
use crate::objects::{Kernel, Live, Memory, Objects, Origin, Pointer, Program, Queue};

/// One of the program's calls, decoded.
pub enum Request<'a, T: Tool> {
    /// A call that finds devices or makes a context.
    SetUp,
    /// The release of a context or a queue, in which some drivers finish its commands.
    MayFinish,
    NewMemory(&'a NewMemory<'a, T>),
    NewShared(&'a NewShared<'a, T>),
    Free(&'a Free<'a, T>),
    /// The program gives up its last reference to a memory object.
    LastRelease(&'a T::Memory),
    Build(&'a Build<'a, T>),
    /// The making of the kernel with a name, or else of all of a program's.
    NewKernels {
        program: Option<Live<'a, T::Program>>,
        name: Option<&'a str>,
    },
    SetArgument {
        kernel: &'a Live<'a, T::Kernel>,
        index: usize,
        size: usize,
        has_value: bool,
        /// The value, if it has the size of a handle. Only the parameter's type can tell whether
        /// it is meant as one.
        as_handle: Option<Handle<'a>>,
    },
    SetPointer {
        kernel: &'a Live<'a, T::Kernel>,
        index: usize,
        pointer: &'a Pointer<T>,
    },
    Enqueue(&'a Command<'a, T>),
    /// An extension is about to run commands that it has recorded.
    UnseenCommands,
    Finish(Live<'a, T::Queue>),
    Wait(WaitList<'a>),
    NewUserEvent,
    SetEventStatus(Key, cl_int),
    EventCallback(&'a EventCallback<'a, T>),
    /// The setting of a memory object's destructor, which the driver may call at any time.
    MemoryCallback,
    Query(&'a Query<'a, T>),
}

/// A tool that watches a program.
///
/// Its record of an object holds the core's, and whatever else the tool wants to know of it. The
/// core makes those records, and keeps them up to date once [`handle`](Self::handle) has returned.
pub trait Tool: Interceptor + Sized + 'static {
    type Queue: Deref<Target = Queue> + Send + Sync;
    type Memory: Deref<Target = Memory<Self>> + Send + Sync;
    type Program: Deref<Target = Program> + Send + Sync;
    type Kernel: Deref<Target = Kernel<Self>> + Send + Sync;
    /// Only the tool enters events. The core drops them as the program releases them.
    type Event: Send + Sync;
    /// What it keeps with each allocation, each mapping and each argument's value.
    type Allocation: Default + Send + Sync;
    type Mapping: Default + Clone + Send;
    type Argument: Default + Clone + Send;

    /// Properties that every queue gets without the program seeing them.
    const QUEUE_PROPERTIES: cl_command_queue_properties = 0;

    fn objects() -> &'static Objects<Self>;

    fn new_queue(queue: Queue, handle: Handle) -> Option<Self::Queue>;
    fn new_memory(memory: Memory<Self>) -> Self::Memory;
    fn new_program(program: Program, handle: Handle, origin: Origin) -> Option<Self::Program>;
    fn new_kernel(kernel: Kernel<Self>) -> Self::Kernel;

    /// Sees a call before the driver does. To see it afterwards too, forward it.
    fn handle(call: &Call<Self::State>, request: Request<Self>) -> Option<()>;

    /// Sees a call's objects before the core has touched any. `decode` leads to
    /// [`handle`](Self::handle), and must not be called if the call has been refused.
    fn admit(_call: &Call<Self::State>, _handles: &Handles<Self>, decode: &dyn Fn()) {
        decode();
    }

    /// The program has looked up a function of an extension, whose calls will not be seen.
    fn unseen_function(_name: &str) {}
}
