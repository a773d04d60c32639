//! The calls that build programs: which are left to the driver, and which to an [`Order`].

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::Arc;

use clamber_build::service::Event;
use clamber_driver::note_compiler_settings;
use opencl_sys::*;

use super::objects::{Hold, Outcome};
use super::order::Order;
use super::twin::Twin;
use super::{background, launcher};
use crate::call::{Call, Hooked};
use crate::driver::{self, BuildCallback, Code, Handle, call};

/// The arguments that a build and a compilation share.
#[derive(Clone, Copy)]
struct Request {
    count: cl_uint,
    devices: *const cl_device_id,
    notify: BuildCallback,
    data: *mut c_void,
}

impl Request {
    fn is_well_formed(self) -> bool {
        (self.count == 0) == self.devices.is_null()
            && (self.notify.is_some() || self.data.is_null())
    }

    /// Lets the driver refuse to rebuild a program that has kernels, as it would have natively.
    ///
    /// # Safety
    /// The request must hold the arguments of the current call.
    unsafe fn try_on(self, program: &Hold, outcome: &Outcome) -> Result<(), Code> {
        thread_local!(static NOTIFIED: Cell<bool> = const { Cell::new(false) });
        extern "C" fn note(_: cl_program, _: *mut c_void) {
            NOTIFIED.set(true);
        }
        let Outcome::Twinned(twin) = outcome else {
            return Ok(());
        };
        if !twin.has_kernels() {
            return Ok(());
        }
        let Self {
            count,
            devices,
            notify,
            data,
        } = self;
        let options = twin.order.options.as_deref().map_or(null(), CStr::as_ptr);
        let note: BuildCallback = notify.and(Some(note));
        NOTIFIED.set(false);
        // SAFETY: the twin is alive, and the rest is the caller's promise.
        unsafe {
            let result = call!(clBuildProgram(
                twin.handle().0,
                count,
                devices,
                options,
                note,
                data
            ));
            if let (Err(_), true, Some(notify)) = (result, NOTIFIED.get(), notify) {
                notify(program.handle().0, data);
            }
            result
        }
    }
}

/// Hands a program over to the driver, in the state that it would have had there.
fn make_native(program: &Hold, outcome: &Outcome) {
    match outcome {
        Outcome::Native => return,
        Outcome::Twinned(twin) => drop(twin.order.build(program.handle())),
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
) -> Hooked {
    note_compiler_settings();
    let program = Hold::on(program)?;
    let request = Request {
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
    let order = loop {
        let outcome = program.outcome();
        // SAFETY: as above.
        if let refusal @ Err(_) = unsafe { request.try_on(&program, &outcome) } {
            call.answer_status(refusal);
            return None;
        }
        let order = Order::new(program.handle(), listed, options).filter(|order| match &outcome {
            _ if !request.is_well_formed() => false,
            Outcome::Unbuilt => true,
            Outcome::Twinned(twin) => order.replaces(&twin.order),
            // The driver is not to be given a source that has crashed its compiler.
            Outcome::Lost(..) => true,
            Outcome::Native => false,
        });
        let Some(order) = order.map(Arc::new) else {
            make_native(&program, &outcome);
            launcher::count(Event::Native);
            return None;
        };
        if program.begin(&order, !is_deferred) {
            break order;
        }
    };
    let data = Handle(data);
    let call_back = move |program: Handle| {
        let data = data;
        // SAFETY: this is the program's function and its data, and the handle is alive.
        notify.inspect(|notify| unsafe { notify(program.0, data.0) });
    };
    if is_deferred {
        call.answer();
        background::defer(move || {
            let outcome = program.outcome();
            background::with_driver(|| {
                drop(outcome);
                call_back(program.handle());
                drop(program);
            });
        });
    } else {
        call.answer_status(program.carry_out(&order));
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
) -> Hooked {
    note_compiler_settings();
    let program = Hold::on(program)?;
    let outcome = program.outcome();
    let request = Request {
        count,
        devices,
        notify,
        data,
    };
    let is_allowed = |twin: &Twin| twin.order.vendor().compiles_over_kernels();
    let verdict = match &outcome {
        Outcome::Twinned(twin) if is_allowed(twin) => Ok(()),
        // SAFETY: these are the call's arguments.
        _ => unsafe { request.try_on(&program, &outcome) },
    };
    match verdict {
        Ok(()) => make_native(&program, &outcome),
        refusal => call.answer_status(refusal),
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
) -> Hooked {
    note_compiler_settings();
    // SAFETY: these are the call's arguments.
    let inputs = unsafe { driver::array(inputs, count) };
    let twins = Vec::from_iter(inputs.iter().map(|&input| Hold::on(input)?.twin()));
    twins.iter().any(Option::is_some).then_some(())?;
    let inputs = inputs.iter().zip(&twins);
    let inputs = inputs.map(|(&input, twin)| twin.as_ref().map_or(input, |it| it.handle().0));
    let inputs = Vec::from_iter(inputs);
    let link = driver::beneath()?.clLinkProgram?;
    let mut status = CL_SUCCESS;
    // SAFETY: as above, and the twins are alive.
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
    call.answer_with(status, Handle(linked));
    Some(())
}
