//! Queries that show a fault, hand out a binary, or tell the program that a command has ended.

use clamber_intercept::decode::Query;
use clamber_intercept::driver::{Handle, InfoQuery};
use opencl_sys::*;

use crate::check::command::{clocks_of, note_end};
use crate::check::objects::{Program, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, sources, uploads};
use crate::device::Device;

pub fn answer(call: &Call, query: &Query<Checker>) -> Option<()> {
    match query.object {
        InfoQuery::Program(program) => {
            let (binaries, program) = (query.binaries()?, objects().programs.live(program)?);
            for (device, binary) in binaries {
                // A source that is unknown or cannot be read leaves its gap when the binary is
                // used.
                let device = Device::new(device);
                let _ = sources::read(&program, &device);
                let _ = (program.sources).remember_binary(Program::site(&program, &device), binary);
            }
            Some(())
        }
        InfoQuery::Event(event) => {
            let is_status = query.name == CL_EVENT_COMMAND_EXECUTION_STATUS;
            match query.answer().filter(|_| is_status)? {
                CL_COMPLETE => polled_end(event),
                // It has failed, or what it waits for has ended.
                ..=CL_RUNNING => clocks_of(&[event]).iter().for_each(uploads::settle),
                _ => {}
            }
            Some(())
        }
        InfoQuery::Times(event) => {
            call.forward_or(|code| {
                (code == CL_PROFILING_INFO_NOT_AVAILABLE).then_some(())?;
                let queue = InfoQuery::Queue(InfoQuery::Event(event).parent()?);
                let properties: u64 = queue.value(CL_QUEUE_PROPERTIES)?;
                Some(explain::profiling(
                    properties & CL_QUEUE_PROFILING_ENABLE != 0,
                ))
            })?;
            // Times exist only for a command that is complete.
            polled_end(event);
            Some(())
        }
        // A failure could be taken for harmless probing, though the program's buffer is short.
        object => call.forward_or(|code| {
            let room = query.room().filter(|_| code == CL_INVALID_VALUE)?;
            explain::short_answer(query.name, room, object.size(query.name)?)
        }),
    }
}

/// A query may come from a callback, so it does not wait for results.
fn polled_end(event: Handle) {
    clocks_of(&[event]).iter().for_each(note_end);
}
