//! What the checker does at each of the program's calls.

mod events;
mod kernels;
mod memory;
mod programs;
mod queries;
mod transfers;

use clamber_intercept::Request;
use clamber_intercept::decode::Work;
pub use kernels::describe_argument;
pub use memory::describe_buffer;

use super::command::{self, Command};
use super::objects::distrust_written_maps;
use super::verdict::Call;
use super::{Checker, launch, launcher, ordering};

pub fn handle(call: &Call, request: Request<Checker>) -> Option<()> {
    match request {
        Request::NewMemory(new) => memory::create(call, new),
        Request::Build(build) => programs::build(call, build),
        Request::NewKernels { program, name } => kernels::create(call, &program?, name),
        Request::SetArgument {
            kernel,
            index,
            size,
            has_value,
            ..
        } => kernels::set_argument(call, kernel, index, size, has_value),
        Request::Enqueue(command) => enqueue(command),
        Request::Finish(queue) => events::finish(call, &queue),
        Request::Wait(waits) => events::wait(call, waits),
        Request::NewUserEvent => events::create_user_event(call),
        Request::SetEventStatus(event, status) => events::set_status(event, status),
        Request::EventCallback(callback) => events::set_callback(callback),
        Request::Query(query) => queries::answer(call, query),
        Request::UnseenCommands => unseen_commands(),
        _ => None,
    }
}

fn enqueue(command: &Command) -> Option<()> {
    match &command.work {
        Work::Launch(launch) => launch::enqueue(command, launch),
        Work::Read(place, host) => transfers::with_host(command, place, false, host),
        Work::Write(place, host) => transfers::with_host(command, place, true, host),
        Work::Copy(from, to) => transfers::copy(command, from, to),
        Work::Fill(place, width) => transfers::fill(command, place, *width),
        Work::Map(place, flags, _) => transfers::map(command, place, *flags),
        Work::Unmap(Some(memory), mapping) => transfers::unmap(command, memory, mapping.as_ref()),
        Work::Native(buffers) => {
            command::run(command, &[], |_| None)?;
            buffers.iter().for_each(|buffer| buffer.assume_written());
            let reason = "it is a function of the host, not OpenCL C";
            launcher::send([launcher::unchecked("<native kernel>", reason)]);
            Some(())
        }
        _ => command::run(command, &[], |_| None),
    }
}

fn unseen_commands() -> Option<()> {
    let reason = "its commands were recorded by an extension that the checker cannot see into";
    launcher::send([launcher::unchecked("<command buffer>", reason)]);
    distrust_written_maps();
    // It may put any earlier command before any later one.
    let timeline = &mut ordering::history().timeline;
    timeline.end(&timeline.all());
    Some(())
}
