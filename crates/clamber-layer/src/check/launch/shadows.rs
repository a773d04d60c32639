//! The shadow memory that the queues of one context and device share.
//!
//! A launch gets a shadow whose last user has ended, or is certain to end before the launch starts.
//! So sharing adds no order between the program's commands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use clamber_instrument::{Epoch, ShadowAge, ShadowUse};
use clamber_intercept::driver::{self, Class, Code, Owned};
use clamber_intercept::launch::{Hidden, Zeros};
use opencl_sys::CL_COMPLETE;
use parking_lot::Mutex;

use super::pending;
use crate::check::command::{self, Command};
use crate::check::ordering::{self, Clock, Timestamp};

/// Beyond this many bytes, the host would rather wait for a shadow than allocate another. It is also
/// the most that is kept idle beside the largest shadow.
const BUDGET: u64 = 64 << 20;

/// How long the host does wait. A launch may depend on it in ways that the layer cannot see.
const MAX_WAIT: Duration = Duration::from_secs(10);

struct Shadow {
    memory: Zeros,
    capacity: u64,
    age: ShadowAge,
    /// The last launch to have it, until that is seen to have ended.
    user: Option<User>,
}

struct User {
    event: Owned,
    queue: u64,
    stamp: Arc<Timestamp>,
}

impl User {
    /// Whether its queue runs it before a command.
    fn is_ahead_of(&self, command: &Command) -> bool {
        self.queue == command.queue.number && command.queue.is_in_order()
    }

    /// Whether a command, which waits for these clocks, is certain to follow it.
    fn precedes(&self, command: &Command, waits: &[Clock]) -> bool {
        let timeline = &ordering::history().timeline;
        let mut clocks = waits.iter().chain(timeline.floor_of(command.queue.number));
        timeline.is_exact() && clocks.any(|it| it.includes(&self.stamp))
    }

    fn is_blocked(&self) -> bool {
        ordering::history().timeline.is_blocked(&self.stamp)
    }
}

#[derive(Default)]
struct Pool {
    /// From the smallest to the largest.
    shadows: Vec<Shadow>,
    /// The capacities of those that are out on a [`Lease`].
    leased: Vec<u64>,
}

/// What has left the pool. It is released outside the lock, since that calls the driver.
type Released = (Vec<Shadow>, Vec<User>);

impl Pool {
    /// Forgets the users that have ended. After a failure, nothing is known of what a shadow holds.
    fn refresh(&mut self) -> Released {
        let mut ended = Vec::new();
        let spoiled = self.shadows.extract_if(.., |shadow| {
            let status = shadow.user.as_ref().map(|it| driver::status(&it.event));
            ended.extend(shadow.user.take_if(|_| status == Some(CL_COMPLETE)));
            status.is_some_and(|it| it < CL_COMPLETE)
        });
        (spoiled.collect(), ended)
    }

    /// Takes out the smallest shadow of at least this size that a command can have.
    fn take(&mut self, bytes: u64, command: &Command, waits: &[Clock]) -> Option<Shadow> {
        let precedes = |user: &User| user.is_ahead_of(command) || user.precedes(command, waits);
        let suits = |it: &Shadow| it.capacity >= bytes && it.user.as_ref().is_none_or(precedes);
        let found = self.shadows.iter().position(suits)?;
        Some(self.shadows.remove(found))
    }

    /// Whether a shadow of at least this size will come free with nothing more from the program.
    fn expects(&self, bytes: u64) -> bool {
        let will_end = |it: &&Shadow| it.user.as_ref().is_some_and(|user| !user.is_blocked());
        let ending = self.shadows.iter().filter(will_end).map(|it| &it.capacity);
        ending.chain(&self.leased).any(|&it| it >= bytes)
    }

    fn bytes(&self) -> u64 {
        let capacities = self.shadows.iter().map(|it| &it.capacity);
        capacities.chain(&self.leased).sum()
    }

    fn end_lease(&mut self, capacity: u64) {
        if let Some(found) = self.leased.iter().position(|&it| it == capacity) {
            self.leased.swap_remove(found);
        }
    }
}

/// The shadows of one context and device.
#[derive(Default)]
pub struct Shadows(Mutex<Pool>);

impl Shadows {
    /// Lends a shadow to a launch that is about to be enqueued. Fails if there is no memory for one.
    pub fn lease(&self, command: &Command, needs: ShadowUse) -> Result<Lease<'_>, Code> {
        let (queue, bytes) = (&command.queue, needs.bytes);
        let waits = command::clocks_of(command.waits.events);
        let (start, mut has_failed) = (Instant::now(), false);
        loop {
            let mut pool = self.0.lock();
            let mut released = pool.refresh();
            if let Some(shadow) = pool.take(bytes, command, &waits) {
                pool.leased.push(shadow.capacity);
                drop(pool);
                return Ok(Lease::new(self, shadow, None, needs));
            }
            // A new one can do whatever these could.
            (released.0).extend(pool.shadows.extract_if(.., |it| it.user.is_none()));
            let should_wait = match has_failed {
                true => pool.expects(0),
                false => pool.bytes() + bytes > BUDGET && pool.expects(bytes),
            };
            if should_wait && start.elapsed() < MAX_WAIT && pending::can_wait() {
                drop((pool, released));
                std::thread::sleep(pending::POLL_INTERVAL);
                continue;
            }
            pool.leased.push(bytes);
            drop((pool, released));
            match queue.zeros(bytes) {
                Ok((memory, filled)) => {
                    let shadow = Shadow {
                        memory,
                        capacity: bytes,
                        age: ShadowAge::default(),
                        user: None,
                    };
                    return Ok(Lease::new(self, shadow, filled, needs));
                }
                Err(code) => {
                    self.0.lock().end_lease(bytes);
                    if std::mem::replace(&mut has_failed, true) {
                        return Err(code);
                    }
                }
            }
        }
    }

    /// Frees the idle shadows that exceed the budget, after a launch has ended.
    pub fn trim(&self) {
        let mut pool = self.0.lock();
        let (mut released, mut kept) = (pool.refresh(), 0);
        let lesser = ..pool.shadows.len().saturating_sub(1);
        released.0.extend(pool.shadows.extract_if(lesser, |it| {
            kept += if it.user.is_none() { it.capacity } else { 0 };
            it.user.is_none() && kept > BUDGET
        }));
        drop(pool);
    }
}

/// A shadow that one launch has to itself while it is enqueued. If the launch fails, the shadow is
/// freed, since memory may be what ran out.
pub struct Lease<'a> {
    claim: Claim<'a>,
    shadow: Shadow,
    /// The command that zeroes a new one.
    filled: Option<Owned>,
    pub epoch: Epoch,
}

/// An entry in a pool's list of leases.
struct Claim<'a>(&'a Shadows, u64);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.0.lock().end_lease(self.1);
    }
}

impl<'a> Lease<'a> {
    fn new(from: &'a Shadows, mut shadow: Shadow, filled: Option<Owned>, needs: ShadowUse) -> Self {
        Self {
            claim: Claim(from, shadow.capacity),
            epoch: shadow.age.advance(needs),
            shadow,
            filled,
        }
    }

    /// The launch waits for the last user too. It does so already, unless threads have enqueued in
    /// another order than the timeline saw.
    pub fn argument(&self, command: &Command) -> Hidden<'_> {
        let user = (self.shadow.user.as_ref()).filter(|it| !it.is_ahead_of(command));
        Hidden::Reused {
            memory: &self.shadow.memory,
            after: user.map(|it| &it.event).or(self.filled.as_ref()),
            cleared: self.epoch.cleared,
        }
    }

    /// Puts the shadow back, as that of a launch that has been enqueued.
    pub fn end(mut self, command: &Command, event: &Owned, stamp: &Arc<Timestamp>) {
        let Ok(event) = Owned::retain(event.handle(), Class::Event) else {
            return;
        };
        let _last = self.shadow.user.replace(User {
            event,
            queue: command.queue.number,
            stamp: stamp.clone(),
        });
        let shadows = &mut self.claim.0.0.lock().shadows;
        let place = shadows.partition_point(|it| it.capacity < self.shadow.capacity);
        shadows.insert(place, self.shadow);
    }
}
