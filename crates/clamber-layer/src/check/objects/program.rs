//! Programs, and the kernels that have been rewritten from them.

use std::ops::Deref;
use std::sync::Arc;

use clamber_intercept::driver::{self, Handle, InfoQuery, Owned};
use clamber_intercept::objects::{self as core, Live, Memo, Origin};

use super::Context;
use crate::check::launch::{Level, Rewritten};
use crate::device::Device;
use crate::sources::{Site, Sources};

type Rewriting = Result<Arc<Rewritten>, String>;

/// What the checker has made of one build.
#[derive(Default)]
pub struct Rewritings {
    pub rewritten: Memo<(driver::Device, Arc<str>, Level), Rewriting>,
    pub variables: Memo<driver::Device, Result<Option<Arc<Owned>>, String>>,
}

/// One of the program's `cl_program`s.
pub struct Program {
    core: core::Program,
    /// Whether it holds the kernels of Clamber's own library.
    pub is_own: bool,
    pub sources: Sources<Rewritings>,
    pub context: Arc<Context>,
}

impl Deref for Program {
    type Target = core::Program;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Program {
    pub fn new(core: core::Program, handle: Handle, origin: Origin) -> Option<Self> {
        let source = core.source.as_ref();
        Some(Self {
            is_own: source.is_some_and(|it| it.contains("#define CLAMBER_OWN_KERNELS_")),
            context: Context::of(InfoQuery::Program(handle).parent()?)?,
            sources: Sources::new(handle, origin),
            core,
        })
    }

    pub fn site<'a>(program: &'a Live<Self>, device: &'a Device) -> Site<'a> {
        Site {
            program: program.handle,
            context: program.context.handle(),
            device,
        }
    }
}
