//! Receives the checker's messages from this process and from those that it starts.

use std::sync::Mutex;

use clamber_channel::{Address, Event, Receiver, Sender};
use clamber_locate::Locator;
use clamber_report::Message;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

const TOOL: &str = "check";

#[pyclass(module = "clamber._native")]
pub struct Inbox {
    receiver: Receiver,
    /// Python may move an object between threads.
    locator: Mutex<Locator>,
    /// To the checker that this process itself runs under.
    onward: Option<Sender>,
}

#[pymethods]
impl Inbox {
    /// With `relays`, each message is also passed on to the checker in the environment.
    #[new]
    fn new(relays: bool) -> PyResult<Self> {
        let receiver = Receiver::start(TOOL, None)?;
        let connect = || {
            let sender = Address::from_environment(TOOL).and_then(|it| Sender::connect(&it));
            sender.ok_or(PyOSError::new_err(
                "the enclosing checker cannot be reached",
            ))
        };
        let onward = relays.then(connect).transpose()?;
        Ok(Self {
            receiver,
            locator: Mutex::default(),
            onward,
        })
    }

    /// The name and the value of the environment variable that leads here.
    #[getter]
    fn variable(&self) -> (&str, &str) {
        self.receiver.variable()
    }

    /// The new messages, placed and as JSON. With `is_last`, they end with a gap for each process that never
    /// connected, or that uses OpenCL and is still running.
    fn take(&mut self, is_last: bool) -> Vec<String> {
        let mut gaps = Vec::new();
        if is_last {
            let survivors = self.receiver.survivors().into_iter();
            gaps.extend(survivors.filter(|it| it.is_sender).map(|it| it.to_string()));
            gaps.extend(self.receiver.unconnected());
        }
        let mut messages = Vec::new();
        self.receiver.drain(|event| match event {
            Event::Message(_, json) => messages.push(String::from_utf8_lossy(json).into_owned()),
            Event::Gap(reason) => gaps.push(reason),
            Event::Ended(_) => {}
        });
        let gaps = gaps.into_iter().map(Message::gap);
        messages.extend(gaps.flat_map(|gap| serde_json::to_string(&gap)));
        if let Some(onward) = &mut self.onward {
            messages.iter().for_each(|it| onward.send(it.as_bytes()));
        }
        let locator = self.locator.get_mut().unwrap_or_else(|it| it.into_inner());
        let placed =
            (messages.iter()).filter_map(|it| locator.place(Message::decode(it.as_bytes())));
        placed.flat_map(|it| serde_json::to_string(&it)).collect()
    }
}
