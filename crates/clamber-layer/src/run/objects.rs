//! The record of each source program, and the waiting for its build.

use std::sync::{Arc, Condvar, PoisonError};

use clamber_intercept::call::Call;
use clamber_intercept::driver::{Class, Code, Handle, Owned};
use opencl_sys::*;

use super::binary_program::BinaryProgram;
use super::request::BuildRequest;
use super::{background, shared};

/// What a program's last build came to.
#[derive(Clone)]
pub enum Outcome {
    Unbuilt,
    Loaded(Arc<BinaryProgram>),
    /// The compiler crashed or was stopped. The text is the build's log.
    Lost(Arc<BuildRequest>, Arc<str>),
    /// The driver has built the program's own handle, and knows all there is to know.
    Native,
}

pub struct Program {
    /// Keeps the address from being reused while this record is under it.
    reference: Owned,
    /// The application's references, and each [`Hold`].
    holds: usize,
    outcome: Outcome,
    work: Option<Work>,
}

/// A build that has not ended.
struct Work {
    request: Arc<BuildRequest>,
    is_taken: bool,
    ended: Arc<Condvar>,
}

impl Program {
    /// The thread that had taken the build is gone, so another may.
    pub fn disown_work(&mut self) {
        if let Some(work) = &mut self.work {
            work.is_taken = false;
        }
    }
}

pub fn adopt(handle: Handle) -> Option<()> {
    let program = Program {
        reference: Owned::retain(handle, Class::Program).ok()?,
        holds: 1,
        outcome: Outcome::Unbuilt,
        work: None,
    };
    shared::lock().programs.insert(handle.key().0, program);
    Some(())
}

pub fn retain_program(call: &Call, program: cl_program) -> Option<()> {
    call.forward().ok()?;
    Hold::on(program).map(std::mem::forget)
}

pub fn release_program(call: &Call, program: cl_program) -> Option<()> {
    let hold = Hold::on(program)?;
    call.forward().ok()?;
    drop(Hold(hold.0));
    Some(())
}

/// Keeps a program and its record alive.
pub struct Hold(Handle<'static>);

impl Hold {
    /// `None` unless it is a source program.
    pub fn on(program: cl_program) -> Option<Self> {
        let mut shared = shared::lock();
        let record = shared.programs.get_mut(&program.addr())?;
        record.holds += 1;
        // SAFETY: the record's reference lasts for as long as any hold, which only lends the
        // handle.
        Some(Self(unsafe { Handle::from_raw(record.reference.raw()) }))
    }

    pub fn handle(&self) -> Handle<'_> {
        self.0
    }

    fn key(&self) -> usize {
        self.0.key().0
    }

    /// Waits for any build. One that no thread has taken yet is done here, since all the
    /// background threads might be in callbacks that wait for this one.
    pub fn outcome(&self) -> Outcome {
        let mut shared = shared::lock();
        loop {
            let Some(program) = shared.programs.get_mut(&self.key()) else {
                return Outcome::Native;
            };
            match &mut program.work {
                None => return program.outcome.clone(),
                Some(work) if work.is_taken => {
                    let ended = work.ended.clone();
                    shared = ended.wait(shared).unwrap_or_else(PoisonError::into_inner);
                }
                Some(work) => {
                    work.is_taken = true;
                    let request = work.request.clone();
                    drop(shared);
                    let _ = self.carry_out(&request);
                    shared = shared::lock();
                }
            }
        }
    }

    /// The binary program, once any build has ended.
    pub fn loaded(&self) -> Option<Arc<BinaryProgram>> {
        match self.outcome() {
            Outcome::Loaded(loaded) => Some(loaded),
            _ => None,
        }
    }

    /// Makes `request` the build in progress, unless there is one. If it `is_taken`, the caller
    /// must [carry it out](Self::carry_out).
    pub fn begin(&self, request: &Arc<BuildRequest>, is_taken: bool) -> bool {
        let mut shared = shared::lock();
        let program = shared.programs.get_mut(&self.key());
        let Some(program) = program.filter(|program| program.work.is_none()) else {
            return false;
        };
        program.work = Some(Work {
            request: request.clone(),
            is_taken,
            ended: Arc::default(),
        });
        true
    }

    /// Does the build that this thread has taken, and gives the result of `clBuildProgram`.
    pub fn carry_out(&self, request: &Arc<BuildRequest>) -> Result<(), Code> {
        let (outcome, result) = request.carry_out(self.0);
        self.conclude(outcome);
        result
    }

    /// Records an outcome, and wakes whoever waits for one.
    pub fn conclude(&self, mut outcome: Outcome) {
        if let Some(program) = shared::lock().programs.get_mut(&self.key()) {
            std::mem::swap(&mut program.outcome, &mut outcome);
            if let Some(work) = program.work.take() {
                work.ended.notify_all();
            }
        }
        background::with_driver(|| drop(outcome));
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut shared = shared::lock();
        let Some(program) = shared.programs.get_mut(&self.key()) else {
            return;
        };
        program.holds -= 1;
        if program.holds == 0 {
            let program = shared.programs.remove(&self.key());
            drop(shared);
            drop(program);
        }
    }
}
