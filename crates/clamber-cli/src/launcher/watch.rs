//! Follows a command and all of its processes to their end.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use clamber_channel::{self as channel, Receiver};
use nix::sys::prctl::set_child_subreaper;

use super::interrupts::Interrupts;
use super::{Attachment, Child, Ending, Event, Tool};

/// How long processes that outlive the command are waited for. They may be servers.
const GRACE: Duration = Duration::from_secs(2);
const GRACE_STEP: Duration = Duration::from_millis(10);

/// What a tool does with a running command.
pub trait Observer {
    fn receive(&mut self, event: channel::Event);

    /// Whether the device has work of the command's that has not ended.
    fn is_busy(&self) -> bool;

    /// Yes or no for each process that has asked something since the last call.
    fn take_answers(&mut self) -> Vec<(u64, bool)> {
        Vec::new()
    }

    /// Called many times a second.
    fn tick(&mut self) {}

    /// The command has been sent a signal that usually ends a program.
    fn asked_to_stop(&mut self) {}

    /// The command has outlived a request to stop. The next one will kill it if `may_kill`.
    fn outlived_request(&mut self, may_kill: bool);
}

pub struct Watch(Receiver);

impl Watch {
    /// Prepares to receive messages from `command`, which has not been started.
    pub fn new(tool: Tool, attachment: &Attachment, command: &mut Command) -> io::Result<Self> {
        // A daemon then stays among this process's descendants. Where a sandbox forbids this, a
        // daemon is still known from the moment that it connects.
        let _ = set_child_subreaper(true);
        let receiver = Receiver::start(tool.0, Some(attachment.directory()))?;
        command.envs([receiver.variable()]);
        Ok(Self(receiver))
    }

    /// Says how the command ended, and when the last of its processes that used OpenCL did.
    pub fn follow(
        mut self,
        mut child: Child,
        observer: &mut impl Observer,
    ) -> io::Result<(Ending, Instant)> {
        let mut interrupts = Interrupts::default();
        let (ending, ended) = loop {
            let (event, now) = (child.next_event()?, Instant::now());
            self.0.drain(|event| observer.receive(event));
            for (process, is_yes) in observer.take_answers() {
                self.0.answer(process, is_yes);
            }
            match event {
                Event::Ended(ending) => break (ending, now),
                Event::AskedToStop => {
                    observer.asked_to_stop();
                    interrupts.receive(&mut child, observer.is_busy())?;
                }
                Event::Nothing => observer.tick(),
            }
            if let Some(may_kill) = interrupts.outlived(|| observer.is_busy()) {
                observer.outlived_request(may_kill);
            }
            child.reap_orphans();
        };

        let mut last_heard = ended;
        let mut receive = |event: channel::Event| {
            if matches!(event, channel::Event::Message(..)) {
                last_heard = Instant::now();
            }
            observer.receive(event);
        };
        let mut survivors = self.0.survivors();
        while !survivors.is_empty() && ended.elapsed() < GRACE {
            std::thread::sleep(GRACE_STEP);
            self.0.drain(&mut receive);
            survivors = self.0.survivors();
        }
        child.reap_orphans();
        for survivor in survivors {
            receive(channel::Event::Gap(survivor.to_string()));
        }
        self.0.finish(&mut receive);
        Ok((ending, last_heard))
    }
}
