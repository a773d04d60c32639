//! What findings call each sort of object.

use clamber_intercept::driver::Class;

use super::Object;

pub const RANGE: &str = "shared allocation";

pub fn noun(class: Class) -> &'static str {
    match class {
        Class::Platform => "platform",
        Class::Device => "device",
        Class::Context => "context",
        Class::Queue => "queue",
        Class::Memory => "memory object",
        Class::Sampler => "sampler",
        Class::Program => "program",
        Class::Kernel => "kernel",
        Class::Event => "event",
    }
}

pub fn with_article(noun: &str) -> String {
    let article = if noun.starts_with(['e', 'i']) {
        "an"
    } else {
        "a"
    };
    format!("{article} {noun}")
}

pub fn releasing_function(object: &Object) -> &'static str {
    let is_unified = (object.creation.as_ref()).is_some_and(|it| it.function().ends_with("INTEL"));
    match object.class {
        Class::Memory if object.noun == RANGE && is_unified => "clMemBlockingFreeINTEL",
        Class::Memory if object.noun == RANGE => "clSVMFree",
        Class::Memory => "clReleaseMemObject",
        Class::Platform | Class::Device => "clReleaseDevice",
        Class::Context => "clReleaseContext",
        Class::Queue => "clReleaseCommandQueue",
        Class::Sampler => "clReleaseSampler",
        Class::Program => "clReleaseProgram",
        Class::Kernel => "clReleaseKernel",
        Class::Event => "clReleaseEvent",
    }
}
