//! The lives of the program's objects.
//!
//! `ledger` counts the program's references. `handles` refuses a call that is given anything but a
//! live object of the right sort, `quarantine` keeps addresses from being reused at once, and
//! `leaks` finds what is never released.

mod handles;
mod leaks;
mod ledger;
mod names;
pub mod quarantine;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use clamber_intercept::decode::{Given, Handles, Usage};
use clamber_intercept::driver::{Class, Code, Handle, InfoQuery, Key};
use clamber_intercept::objects::Sharing;
use clamber_intercept::process::PerProcess;
use clamber_report::{Check, Message};
pub use handles::{Fault, fault_of};
use leaks::Occasion;
pub use leaks::{next_round, note_launch};
pub use ledger::Object;
use ledger::{Ledger, Life, Name, Release};
use names::RANGE;
pub use names::{noun, with_article};
use opencl_sys::*;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::objects::{Memory, objects};
use super::verdict::Call;
use super::{Checker, launcher};
use crate::call_site::CallSite;

#[derive(Default)]
struct Books {
    ledger: Ledger,
    sites: leaks::Sites,
}

/// A forked child starts with none, so its parent's objects are neither judged nor its leaks.
fn books() -> MutexGuard<'static, Books> {
    static BOOKS: PerProcess<Mutex<Books>> = PerProcess::new();
    BOOKS.get().lock()
}

/// Whether objects, or shared memory, may come from calls that the layer does not see.
static HAS_UNSEEN_OBJECTS: AtomicBool = AtomicBool::new(false);
static HAS_UNSEEN_MEMORY: AtomicBool = AtomicBool::new(false);

pub fn unseen_function(name: &str) {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    HAS_UNSEEN_OBJECTS.fetch_or(has(&["Create", "Import", "Enqueue"]), Ordering::Relaxed);
    HAS_UNSEEN_MEMORY.fetch_or(has(&["Alloc", "Import"]), Ordering::Relaxed);
}

pub fn expect_unseen_objects() {
    HAS_UNSEEN_OBJECTS.store(true, Ordering::Relaxed);
}

pub fn expect_unseen_memory() {
    HAS_UNSEEN_MEMORY.store(true, Ordering::Relaxed);
}

pub fn has_unseen_memory() -> bool {
    HAS_UNSEEN_MEMORY.load(Ordering::Relaxed)
}

/// The latest object with a handle.
pub fn object(handle: Key) -> Option<Arc<Object>> {
    books().ledger.get(Name::Handle(handle)).cloned()
}

/// The shared range that last held an address and has been freed. This is slow.
pub fn freed_range(address: usize) -> Option<Arc<Object>> {
    books().ledger.freed_range(address).cloned()
}

/// Keeps an object usable while the result lasts, for a callback that is given it.
pub fn keep_alive(handle: Key) -> impl Send + use<> {
    object(handle).and_then(|it| it.life.upgrade())
}

/// Runs around the decoding of each call.
pub fn admit(call: &Call, handles: &Handles<Checker>, decode: &dyn Fn()) {
    let (known, mut given) = (books(), SmallVec::<[_; 4]>::new());
    for it in handles.given() {
        given.push((it, known.ledger.get(Name::Handle(it.handle.key())).cloned()));
    }
    drop(known);
    if launcher::wants(Check::Api) && handles::refuse_faults(call, &given) {
        return;
    }
    for (given, object) in &given {
        match (given.usage, object) {
            (Usage::Released, Some(object)) if object.class == given.class => {
                let goes_on = release(call, given, object);
                if !goes_on {
                    return;
                }
            }
            (_, Some(object)) => object.note_use(),
            _ => {}
        }
    }
    prepare_quarantine(call.name);
    decode();
    match (call.forward(), given.first()) {
        (Ok(()), Some((given, _))) if given.usage == Usage::Retained => {
            books().ledger.retain(Name::Handle(given.handle.key()));
        }
        (Err(Code(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY)), _) => {
            report_leaks(|_| true, Occasion::Pressure);
        }
        _ => {}
    }
    handles.each_made(|class, handle| {
        let owners = given.iter().filter_map(|(_, it)| it.as_deref());
        enter(call, class, handle, &SmallVec::<[_; 4]>::from_iter(owners));
    });
}

/// Frees the quarantine before a call that would notice what is in it.
fn prepare_quarantine(function: &str) {
    match function {
        "clSetMemObjectDestructorCallback"
        | "clSetContextDestructorCallback"
        | "clSetProgramReleaseCallback" => quarantine::expect_destructors(),
        // A program that has kernels cannot be built, and the queries tell of references.
        "clBuildProgram"
        | "clCompileProgram"
        | "clGetProgramInfo"
        | "clGetContextInfo"
        | "clGetCommandQueueInfo" => quarantine::free_objects(),
        _ => {}
    }
}

/// Counts a release, before the driver can hand the handle out again. False if it is refused.
fn release(call: &Call, given: &Given, object: &Object) -> bool {
    let (key, class) = (given.handle.key(), given.class);
    let mut books = books();
    let outcome = books.ledger.release(Name::Handle(key));
    let has_context = (object.context).is_some_and(|it| books.ledger.holds(Name::Handle(it)));
    drop(books);
    match outcome {
        Release::Partial => return true,
        Release::Excess => return !handles::refuse_release(call, given, object),
        Release::Last => object.note_release(),
    }
    let is_slight = match class {
        Class::Event | Class::Kernel | Class::Sampler => true,
        Class::Memory => !object.is_imported() && quarantine::is_slight(key),
        _ => false,
    };
    if is_slight && has_context && launcher::wants(Check::Api) {
        quarantine::keep(given.handle, class);
    } else if class != Class::Program {
        quarantine::free_objects();
    }
    if class == Class::Context {
        quarantine::free_ranges(|it| it.memory.context == key);
    }
    true
}

impl Object {
    pub fn note_use(&self) {
        self.creation.as_ref().inspect(|it| it.note_use());
    }

    fn note_release(&self) {
        let site = CallSite::here();
        *self.released_at.lock() = site;
        self.creation.as_ref().inspect(|it| it.note_release());
    }

    /// Whether it stands for an object of OpenGL or EGL.
    fn is_imported(&self) -> bool {
        (self.creation.as_ref()).is_some_and(|it| it.function().starts_with("clCreateFrom"))
    }
}

/// Whether an object of one class keeps one of another alive, if it was made from that.
fn depends(class: Class, on: Class) -> bool {
    use Class::*;
    matches!(
        (class, on),
        (Device | Context | Queue | Program, Device)
            | (Queue | Memory | Sampler | Program | Event, Context)
            | (Memory, Memory)
            | (Kernel, Program)
            | (Event, Queue)
    )
}

/// What is known of an object that is being entered.
struct New {
    name: Name,
    class: Class,
    noun: &'static str,
    bytes: u64,
    device_bytes: u64,
    identity: Option<u64>,
}

/// Enters an object that a call has made from the `given` ones.
fn enter(call: &Call, class: Class, handle: Handle, given: &[&Object]) {
    let (key, hasher) = (handle.key(), BuildHasherDefault::<DefaultHasher>::new());
    let mut new = New {
        name: Name::Handle(key),
        class,
        noun: noun(class),
        bytes: 0,
        device_bytes: 0,
        identity: None,
    };
    let memory = (class == Class::Memory)
        .then(|| objects().memory.get(key))
        .flatten();
    match class {
        _ if call.name.starts_with("clGet") => return enter_permanent(class, handle),
        // Its callback may already have retained or released it.
        _ if call.state.has_callback.get() => return books().ledger.forget(new.name),
        // The default device queue is made once.
        Class::Queue if books().ledger.holds(new.name) => return books().ledger.retain(new.name),
        Class::Program => {
            let source =
                |it: Arc<super::objects::Program>| Some(hasher.hash_one(it.source.as_ref()?));
            new.identity = objects()
                .programs
                .get(key)
                .and_then(source)
                .or(Some(key.0 as u64));
        }
        Class::Kernel => {
            let kernel = objects().kernels.get(key);
            new.identity = kernel.map(|it| hasher.hash_one((&it.name, Arc::as_ptr(&it.program))));
        }
        _ => {}
    }
    if let Some(memory) = &memory {
        new.noun = if memory.is_buffer { "buffer" } else { "image" };
        new.bytes = if memory.parent.is_some() {
            0
        } else {
            memory.size
        };
        new.device_bytes = if memory.backing.is_some() {
            0
        } else {
            new.bytes
        };
        // What is in quarantine may keep memory that the program needs now.
        if !quarantine::is_slight(key) {
            quarantine::free_objects();
        }
    }
    let object = enter_new(call, new, given);
    memory.inspect(|it| _ = it.object.set(object));
}

fn enter_permanent(class: Class, handle: Handle) {
    let platform = match class {
        Class::Device => InfoQuery::Device(handle).parent().map(Handle::key),
        _ => Some(handle.key()),
    };
    let life = Life::new(Vec::new(), 0);
    let object = Object {
        class,
        noun: noun(class),
        platform,
        context: None,
        creation: None,
        released_at: Mutex::default(),
        life: Arc::downgrade(&life),
    };
    let (ledger, name) = (&mut books().ledger, Name::Handle(handle.key()));
    if !ledger.holds(name) {
        ledger.enter(name, Arc::new(object), life);
    }
}

fn enter_new(call: &Call, new: New, given: &[&Object]) -> Arc<Object> {
    static PEAK: AtomicU64 = AtomicU64::new(0);
    let owners = given.iter().flat_map(|it| match it.life.upgrade() {
        // A kernel's copy keeps the same program alive.
        Some(life) if (new.class, it.class) == (Class::Kernel, Class::Kernel) => {
            life.owners.clone()
        }
        life => Vec::from_iter(life.filter(|_| depends(new.class, it.class))),
    });
    let (life, site) = (
        Life::new(owners.collect(), new.device_bytes),
        CallSite::here(),
    );
    let mut books = books();
    let creation = books.sites.create(site, call.name, new.bytes, new.identity);
    let is_urgent = creation.is_urgent();
    let live = || given.iter().filter(|it| it.is_alive());
    let object = Arc::new(Object {
        class: new.class,
        noun: new.noun,
        platform: live().find_map(|it| it.platform),
        context: match (new.class, new.name) {
            (Class::Context, Name::Handle(key)) => Some(key),
            _ => live().find_map(|it| it.context),
        },
        creation: Some(creation),
        released_at: Mutex::default(),
        life: Arc::downgrade(&life),
    });
    books.ledger.enter(new.name, object.clone(), life);
    drop(books);
    let bytes = Life::all_device_bytes();
    if new.device_bytes > 0 && PEAK.fetch_max(bytes, Ordering::Relaxed) < bytes {
        launcher::send([Message::PeakMemory { bytes }]);
    }
    if let Some(creation) = object.creation.as_ref().filter(|_| is_urgent) {
        report_leaks(|it| it.has_site_of(creation), Occasion::Pressure);
    }
    object
}

/// Enters a shared range that a call has allocated.
pub fn enter_range(call: &Call, range: &Memory) {
    let is_on_host = range.shared_range().map(|it| it.sharing) == Some(Sharing::UnifiedHost);
    let new = New {
        name: Name::Range(range.key.0),
        class: Class::Memory,
        noun: RANGE,
        bytes: range.size,
        device_bytes: if is_on_host { 0 } else { range.size },
        identity: None,
    };
    let context = object(range.context);
    let _ = (range.object).set(enter_new(call, new, context.as_deref().as_slice()));
}

/// Notes that this call frees a shared range.
pub fn free_range(range: &Memory) {
    let outcome = books().ledger.release(Name::Range(range.key.0));
    if let (Release::Last, Some(object)) = (outcome, range.object.get()) {
        object.note_release();
    }
}

fn report_leaks(choose: impl Fn(&leaks::Creation) -> bool, occasion: Occasion) {
    if launcher::wants(Check::Leaks) {
        let is_chosen = |it: &&Arc<Object>| it.creation.as_ref().is_some_and(&choose);
        let held = Vec::from_iter(books().ledger.held().filter(is_chosen).cloned());
        let findings = leaks::judge(&held, occasion);
        launcher::send(findings.into_iter().map(Message::Finding));
    }
}

/// Runs after the program's own destructors and exit handlers, which may release its objects.
pub fn exit() {
    let occasion = match launcher::settings().strict {
        true => Occasion::StrictExit,
        false => Occasion::Exit,
    };
    report_leaks(|_| true, occasion);
}
