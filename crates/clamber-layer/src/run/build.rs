//! The calls that build programs: which are left to the driver, and which to a [`BuildRequest`].

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Arc;

use clamber_build::service::Event;
use clamber_driver::note_compiler_settings;
use clamber_intercept::call::Call;
use clamber_intercept::driver::{self, BuildCallback, Code, Handle, call};
use opencl_sys::*;

use super::binary_program::BinaryProgram;
use super::objects::{Hold, Outcome};
use super::request::BuildRequest;
use super::{background, launcher};

/// The arguments that a build and a compilation share.
#[derive(Clone, Copy)]
struct Arguments {
    count: cl_uint,
    devices: *const cl_device_id,
    notify: BuildCallback,
    data: *mut c_void,
}

impl Arguments {
    fn is_well_formed(self) -> bool {
        (self.count == 0) == self.devices.is_null()
            && (self.notify.is_some() || self.data.is_null())
    }

    /// Lets the driver refuse to rebuild a program that has kernels, as it would have natively.
    ///
    /// # Safety
    /// These must be the arguments of the current call.
    unsafe fn try_on(self, program: &Hold, outcome: &Outcome) -> Result<(), Code> {
        thread_local!(static NOTIFIED: Cell<bool> = const { Cell::new(false) });
        extern "C" fn note(_: cl_program, _: *mut c_void) {
            NOTIFIED.set(true);
        }
        let Outcome::Loaded(loaded) = outcome else {
            return Ok(());
        };
        if !loaded.has_kernels() {
            return Ok(());
        }
        let Self {
            count,
            devices,
            notify,
            data,
        } = self;
        let options = loaded
            .request
            .options
            .as_deref()
            .map_or(null(), CStr::as_ptr);
        let note: BuildCallback = notify.and(Some(note));
        NOTIFIED.set(false);
        // SAFETY: the binary program is alive, and the rest is the caller's promise.
        unsafe {
            let result = call!(clBuildProgram(
                loaded.handle().raw(),
                count,
                devices,
                options,
                note,
                data
            ));
            if let (Err(_), true, Some(notify)) = (result, NOTIFIED.get(), notify) {
                notify(program.handle().raw(), data);
            }
            result
        }
    }
}

/// Hands a program over to the driver, in the state that it would have had there.
fn make_native(program: &Hold, outcome: &Outcome) {
    match outcome {
        Outcome::Native => return,
        Outcome::Loaded(loaded) => drop(loaded.request.build(program.handle())),
        Outcome::Unbuilt | Outcome::Lost(..) => {}
    }
    program.conclude(Outcome::Native);
}

pub unsafe fn build(
    call: &Call,
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: BuildCallback,
    data: *mut c_void,
) -> Option<()> {
    note_compiler_settings();
    let program = Hold::on(program)?;
    let arguments = Arguments {
        count,
        devices,
        notify,
        data,
    };
    // SAFETY: these are the call's arguments.
    let (listed, options) = unsafe {
        let options = (!options.is_null()).then(|| CStr::from_ptr(options));
        (driver::array(devices.cast(), count), options)
    };
    let is_deferred = notify.is_some() && background::is_open();
    // It goes round again only if another thread has just begun to build the same program.
    let request = loop {
        let outcome = program.outcome();
        // SAFETY: as above.
        if let refusal @ Err(_) = unsafe { arguments.try_on(&program, &outcome) } {
            call.answer(refusal);
            return None;
        }
        let request =
            BuildRequest::new(program.handle(), listed, options).filter(|request| match &outcome {
                _ if !arguments.is_well_formed() => false,
                Outcome::Unbuilt => true,
                Outcome::Loaded(loaded) => request.replaces(&loaded.request),
                // The driver is not to be given a source that has crashed its compiler.
                Outcome::Lost(..) => true,
                Outcome::Native => false,
            });
        let Some(request) = request.map(Arc::new) else {
            make_native(&program, &outcome);
            launcher::count(Event::Native);
            return None;
        };
        if program.begin(&request, !is_deferred) {
            break request;
        }
    };
    let data = data.expose_provenance();
    let call_back = move |program: Handle| {
        // SAFETY: this is the program's function and its data, and the handle is alive.
        notify.inspect(|notify| unsafe { notify(program.raw(), data as _) });
    };
    if is_deferred {
        call.answer(Ok(()));
        background::defer(move || {
            let outcome = program.outcome();
            background::with_driver(|| {
                drop(outcome);
                call_back(program.handle());
                drop(program);
            });
        });
    } else {
        call.answer(program.carry_out(&request));
        call_back(program.handle());
    }
    Some(())
}

pub unsafe fn compile(
    call: &Call,
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    _: *const c_char,
    _: cl_uint,
    _: *const cl_program,
    _: *mut *const c_char,
    notify: BuildCallback,
    data: *mut c_void,
) -> Option<()> {
    note_compiler_settings();
    let program = Hold::on(program)?;
    let outcome = program.outcome();
    let arguments = Arguments {
        count,
        devices,
        notify,
        data,
    };
    let is_allowed = |loaded: &BinaryProgram| loaded.request.vendor().compiles_over_kernels();
    let verdict = match &outcome {
        Outcome::Loaded(loaded) if is_allowed(loaded) => Ok(()),
        // SAFETY: these are the call's arguments.
        _ => unsafe { arguments.try_on(&program, &outcome) },
    };
    match verdict {
        Ok(()) => make_native(&program, &outcome),
        refusal => call.answer(refusal),
    }
    Some(())
}

/// Gives the driver the executables that it would have been given, to take or to refuse.
pub unsafe fn link(
    call: &Call,
    context: cl_context,
    device_count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    count: cl_uint,
    inputs: *const cl_program,
    notify: BuildCallback,
    data: *mut c_void,
) -> Option<()> {
    note_compiler_settings();
    // SAFETY: these are the call's arguments.
    let inputs = unsafe { driver::array(inputs, count) };
    let all_loaded = Vec::from_iter(inputs.iter().map(|&input| Hold::on(input)?.loaded()));
    all_loaded.iter().any(Option::is_some).then_some(())?;
    let inputs = inputs.iter().zip(&all_loaded);
    let inputs =
        inputs.map(|(&input, loaded)| loaded.as_ref().map_or(input, |it| it.handle().raw()));
    let inputs = Vec::from_iter(inputs);
    let link = driver::next_dispatch()?.clLinkProgram?;
    let mut status = CL_SUCCESS;
    // SAFETY: as above, and the binary programs are alive.
    let linked = unsafe {
        link(
            context,
            device_count,
            devices,
            options,
            count,
            inputs.as_ptr(),
            notify,
            data,
            &mut status,
        )
    };
    call.answer_with(status, linked);
    Some(())
}
