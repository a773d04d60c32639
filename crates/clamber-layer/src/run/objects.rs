//! The record of each source program, and the waiting for its build.

use std::sync::{Arc, Condvar, PoisonError};

use opencl_sys::*;

use super::order::Order;
use super::twin::Twin;
use super::{background, shared};
use crate::call::{Call, Hooked};
use crate::driver::{Class, Code, Handle, Owned};

/// What a program's last build came to.
#[derive(Clone)]
pub enum Outcome {
    Unbuilt,
    Twinned(Arc<Twin>),
    /// The compiler crashed or was stopped. The text is the build's log.
    Lost(Arc<Order>, Arc<str>),
    /// The driver has built the program's own handle, and knows all there is to know.
    Native,
}

pub struct Program {
    /// Keeps the address from being reused while this record is under it.
    _reference: Owned,
    /// The application's references, and each [`Hold`].
    holds: usize,
    outcome: Outcome,
    work: Option<Work>,
}

/// A build that has not ended.
struct Work {
    order: Arc<Order>,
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

pub fn adopt(handle: Handle) -> Hooked {
    let program = Program {
        _reference: Owned::retain(handle, Class::Program).ok()?,
        holds: 1,
        outcome: Outcome::Unbuilt,
        work: None,
    };
    shared::lock().programs.insert(handle.0.addr(), program);
    Some(())
}

pub fn retain_program(call: &Call, program: cl_program) -> Hooked {
    call.forward().ok()?;
    Hold::on(program).map(std::mem::forget)
}

pub fn release_program(call: &Call, program: cl_program) -> Hooked {
    let hold = Hold::on(program)?;
    call.forward().ok()?;
    drop(Hold(hold.0));
    Some(())
}

/// Keeps a program and its record alive.
pub struct Hold(Handle);

impl Hold {
    /// `None` unless it is a source program.
    pub fn on(program: cl_program) -> Option<Self> {
        shared::lock().programs.get_mut(&program.addr())?.holds += 1;
        Some(Self(Handle(program)))
    }

    pub fn handle(&self) -> Handle {
        self.0
    }

    fn key(&self) -> usize {
        self.0.0.addr()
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
                    let order = work.order.clone();
                    drop(shared);
                    let _ = self.carry_out(&order);
                    shared = shared::lock();
                }
            }
        }
    }

    /// The twin, once any build has ended.
    pub fn twin(&self) -> Option<Arc<Twin>> {
        match self.outcome() {
            Outcome::Twinned(twin) => Some(twin),
            _ => None,
        }
    }

    /// Makes `order` the build in progress, unless there is one. If it `is_taken`, the caller must
    /// [carry it out](Self::carry_out).
    pub fn begin(&self, order: &Arc<Order>, is_taken: bool) -> bool {
        let mut shared = shared::lock();
        let program = shared.programs.get_mut(&self.key());
        let Some(program) = program.filter(|program| program.work.is_none()) else {
            return false;
        };
        program.work = Some(Work {
            order: order.clone(),
            is_taken,
            ended: Arc::default(),
        });
        true
    }

    /// Does the build that this thread has taken, and gives the result of `clBuildProgram`.
    pub fn carry_out(&self, order: &Arc<Order>) -> Result<(), Code> {
        let (outcome, result) = order.carry_out(self.0);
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
