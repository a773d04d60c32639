//! On systems other than Linux no worker starts, so every build happens in the calling process.

use std::sync::atomic::AtomicBool;

use super::{Limits, Target, WorkerError};
use crate::{Compiled, Job};

pub enum Worker {}

impl Worker {
    pub fn start(_: &Target, _: &Limits, _: &AtomicBool) -> Result<Self, WorkerError> {
        Err(WorkerError::Unavailable("workers need Linux".into()))
    }

    pub fn compile(
        &mut self,
        _: &Job,
        _: &Limits,
        _: &AtomicBool,
    ) -> Result<Compiled, WorkerError> {
        match *self {}
    }

    pub fn is_alive(&mut self) -> bool {
        match *self {}
    }

    pub fn is_reusable(&mut self, _: &Limits) -> bool {
        match *self {}
    }

    pub fn kill(&mut self) {}
}
