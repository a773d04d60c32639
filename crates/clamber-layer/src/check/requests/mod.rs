//! What the checker does at each of the program's calls.

mod arguments;
mod events;
mod host;
mod kernels;
mod memory;
mod programs;
mod queries;
mod shared;
mod transfers;

use clamber_intercept::Request;
use clamber_intercept::decode::{Launch, Work};
use clamber_report::Check;
pub use kernels::describe_argument;
pub use memory::describe_buffer;

use super::command::{self, Command};
use super::lifetimes::{self, quarantine};
use super::objects::{distrust_written_maps, note_users};
use super::verdict::Call;
use super::{Checker, launch, launcher, ordering, uploads};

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
            as_handle,
        } => {
            let value = as_handle.filter(|_| launcher::wants(Check::Api));
            (value.and_then(|it| arguments::vet_object(call, kernel, index, it)))
                .or_else(|| kernels::set_argument(call, kernel, index, size, has_value))
        }
        Request::SetPointer {
            kernel,
            index,
            pointer,
        } if launcher::wants(Check::Api) => arguments::vet_pointer(call, kernel, index, pointer),
        Request::NewShared(new) => shared::allocate(call, new),
        Request::Free(free) => shared::free(call, free),
        // Some drivers finish a queue as it is released, and a destructor follows its commands.
        Request::MayFinish => {
            uploads::settle_all();
            None
        }
        Request::LastRelease(_) => quarantine::has_destructors().then(uploads::settle_all),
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
    let call = command.call;
    if launcher::wants(Check::Api) {
        events::vet_waits(call, command.waits, command.blocks);
        match &command.work {
            Work::Launch(Launch {
                kernel: Some(kernel),
                ..
            }) => arguments::vet_launch(command, kernel),
            work => host::vet_storage(call, work),
        }
    }
    (!call.is_answered()).then_some(())?;
    match command.work {
        Work::Launch(_) => lifetimes::note_launch(),
        Work::Read(..) | Work::Copy(..) | Work::Native(_) => lifetimes::next_round(),
        _ => {}
    }
    let targets = uploads::before(command);
    submit(command);
    call.forward().ok()?;
    let stamp = call.state.stamp.take()?;
    note_users(command, &stamp);
    uploads::after(command, &stamp, targets);
    Some(())
}

fn submit(command: &Command) -> Option<()> {
    match &command.work {
        Work::Shared(work) => shared::enqueue(command, work),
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
    let all = ordering::history().timeline.guess_all();
    command::note_end(&all);
    Some(())
}
