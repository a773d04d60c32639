//! Which commands are certain to end before which others start.
//!
//! A queue's commands are split into chains, each in a fixed order: one chain for an in-order
//! queue, and as many as it needs for an out-of-order one. A [`Clock`] says how far along each
//! chain a command must wait. A chain is forgotten once the host has seen all of it end, because
//! whatever the host enqueues afterwards follows it anyway.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

/// Beyond this many chains, the oldest is taken to have ended. That can only hide a race.
const MAX_CHAINS: usize = 256;

/// A set of commands that includes whatever they wait for: the last one of each chain, in the
/// order of the chains.
#[derive(Clone, Debug, Default)]
pub struct Clock(SmallVec<[(u64, u64); 2]>);

impl Clock {
    fn find(&self, chain: u64) -> Result<usize, usize> {
        self.0.binary_search_by_key(&chain, |it| it.0)
    }

    fn reaches(&self, chain: u64, position: u64) -> bool {
        self.find(chain).is_ok_and(|at| self.0[at].1 >= position)
    }

    fn advance(&mut self, chain: u64, position: u64) {
        match self.find(chain) {
            Ok(at) => self.0[at].1 = position.max(self.0[at].1),
            Err(at) => self.0.insert(at, (chain, position)),
        }
    }

    /// Whether it has a command. Meaningful until that is seen to end.
    pub fn includes(&self, stamp: &Timestamp) -> bool {
        self.reaches(stamp.chain, stamp.position)
    }

    /// True only if it has all of another's commands.
    pub fn covers(&self, other: &Self) -> bool {
        (other.0.iter()).all(|&(chain, position)| self.reaches(chain, position))
    }
}

/// The place of one command, or user event, in the order.
#[derive(Clone, Debug)]
pub struct Timestamp {
    chain: u64,
    position: u64,
    /// It, and all that it waits for.
    pub clock: Clock,
}

impl Timestamp {
    /// Whether `later` is this or waits for it. Meaningful until this is seen to end.
    pub fn precedes(&self, later: &Self) -> bool {
        match self.chain == later.chain {
            true => self.position <= later.position,
            false => later.clock.includes(self),
        }
    }
}

/// What a command does to the order of an out-of-order queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// With no wait list, it waits for all earlier commands.
    Marker,
    /// A marker that all later commands wait for.
    Barrier,
}

/// Where a command is enqueued, and what it waits for.
pub struct Placement<'a> {
    pub queue: u64,
    pub in_order: bool,
    pub role: Role,
    pub waits: Vec<&'a Clock>,
}

struct Chain {
    queue: u64,
    length: u64,
    ended: u64,
}

#[derive(Default)]
struct QueueOrder {
    /// What every new command waits for.
    floor: Clock,
    all: Clock,
}

/// The commands that the host has not yet seen end.
#[derive(Default)]
pub struct Timeline {
    chains: BTreeMap<u64, Chain>,
    /// The user events that are not yet set. Each is a chain of one.
    unset_events: BTreeSet<u64>,
    queues: HashMap<u64, QueueOrder>,
    chains_made: u64,
    /// Whether commands have been taken to be ordered or ended without proof.
    has_guessed: bool,
}

impl Timeline {
    fn is_pending(&self, chain: u64, position: u64) -> bool {
        match self.chains.get(&chain) {
            Some(chain) => chain.ended < position,
            None => self.unset_events.contains(&chain),
        }
    }

    fn join<'a>(&self, clocks: impl IntoIterator<Item = &'a Clock>) -> Clock {
        let mut joined = Clock::default();
        for &(chain, position) in clocks.into_iter().flat_map(|clock| &clock.0) {
            if self.is_pending(chain, position) {
                joined.advance(chain, position);
            }
        }
        joined
    }

    /// Gives a new command its place.
    pub fn enqueue(&mut self, placement: Placement) -> Timestamp {
        let Placement { queue, role, .. } = placement;
        let mut order = self.queues.remove(&queue).unwrap_or_default();
        let waits_for_all = role != Role::Plain && placement.waits.is_empty();
        let earlier = if waits_for_all {
            &order.all
        } else {
            &order.floor
        };
        let mut clock = self.join(placement.waits.iter().copied().chain([earlier]));

        let ends_own_chain = |(id, position): &&(u64, u64)| {
            let chain = self.chains.get(id);
            chain.is_some_and(|chain| chain.queue == queue && chain.length == *position)
        };
        let chain = match clock.0.iter().find(ends_own_chain) {
            Some(&(chain, _)) => chain,
            None => self.new_chain(),
        };
        let extended = self.chains.entry(chain).or_insert(Chain {
            queue,
            length: 0,
            ended: 0,
        });
        extended.length += 1;
        let position = extended.length;
        clock.advance(chain, position);
        if self.chains.len() > MAX_CHAINS {
            self.chains.pop_first();
            self.has_guessed = true;
        }

        order.all = self.join([&order.all, &clock]);
        if placement.in_order || role == Role::Barrier {
            order.floor = clock.clone();
        }
        self.queues.insert(queue, order);
        Timestamp {
            chain,
            position,
            clock,
        }
    }

    fn new_chain(&mut self) -> u64 {
        self.chains_made += 1;
        self.chains_made
    }

    /// Gives a new user event its place.
    pub fn new_user_event(&mut self) -> Timestamp {
        let chain = self.new_chain();
        self.unset_events.insert(chain);
        Timestamp {
            chain,
            position: 1,
            clock: Clock(smallvec![(chain, 1)]),
        }
    }

    /// Notes that a user event has been set.
    pub fn set_user_event(&mut self, user_event: &Timestamp) {
        self.unset_events.remove(&user_event.chain);
    }

    /// Whether any user event is not yet set.
    pub fn has_unset_events(&self) -> bool {
        !self.unset_events.is_empty()
    }

    /// Whether a command waits for a user event that is not yet set.
    pub fn is_blocked(&self, stamp: &Timestamp) -> bool {
        self.has_unset_events()
            && (stamp.clock.0.iter()).any(|it| self.unset_events.contains(&it.0))
    }

    /// Whether the host has seen a command end.
    pub fn has_ended(&self, stamp: &Timestamp) -> bool {
        !self.is_pending(stamp.chain, stamp.position)
    }

    /// Whether the host has seen all of some commands end.
    pub fn have_ended(&self, clock: &Clock) -> bool {
        !(clock.0.iter()).any(|&(chain, position)| self.is_pending(chain, position))
    }

    /// Whether every command that counts as ended has ended.
    pub fn is_exact(&self) -> bool {
        !self.has_guessed
    }

    /// Whether no command can be running.
    pub fn is_idle(&self) -> bool {
        self.is_exact() && self.chains.is_empty()
    }

    /// Notes that the host has seen these commands end.
    pub fn end(&mut self, clock: &Clock) {
        for (id, position) in &clock.0 {
            if let Some(chain) = self.chains.get_mut(id) {
                chain.ended = chain.ended.max(*position);
                if chain.ended == chain.length {
                    self.chains.remove(id);
                }
            }
        }
    }

    /// What a queue's next command waits for, whatever its wait list.
    pub fn floor_of(&self, queue: u64) -> Option<&Clock> {
        self.queues.get(&queue).map(|order| &order.floor)
    }

    /// Every command of one queue.
    pub fn all_of(&self, queue: u64) -> Clock {
        self.join(self.queues.get(&queue).map(|order| &order.all))
    }

    /// Every command.
    pub fn all(&self) -> Clock {
        let chains = self.chains.iter().map(|(&id, chain)| (id, chain.length));
        let unset_events = self.unset_events.iter().map(|&user_event| (user_event, 1));
        let mut all = Clock(chains.chain(unset_events).collect());
        all.0.sort_unstable();
        all
    }

    /// Every command, in place of some that are not known.
    pub fn guess_all(&mut self) -> Clock {
        self.has_guessed = true;
        self.all()
    }

    /// Drops what is known of a queue that takes no more commands.
    pub fn forget_queue(&mut self, queue: u64) {
        self.queues.remove(&queue);
    }
}
