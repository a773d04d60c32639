//! The chain of calls from the kernel to a fault.

use std::iter::successors;

use clamber_report::Location;

use super::Explainer;
use crate::analysis::is_in_headers;
use crate::ids::CallId;
use crate::layout;
use crate::model::Site;
use crate::record::Fault;

impl Explainer<'_> {
    /// The calls that lead to a site, from the innermost.
    fn chain(&self, site: &Site) -> Vec<CallId> {
        successors(site.call, |&call| self.model.calls[call].parent).collect()
    }

    /// The other site of a fault that has two, and what a label calls it.
    fn counterpart<'a>(&'a self, fault: &Fault, site: &'a Site) -> Option<(&'a Site, &'a str)> {
        match fault.kind {
            layout::RACE | layout::SAME_VALUE => {
                Some((self.sides(fault, site)?.0.earlier, "the earlier access"))
            }
            layout::COPY_PENDING => Some((self.site(fault.other_site())?, "the copy")),
            layout::NON_FINITE => Some((self.site(Self::store_of(fault))?, "the store")),
            _ => None,
        }
    }

    /// A fault's own `places`, with the calls that lead to them. For a fault in the device headers,
    /// the user's call comes first.
    pub fn with_calls(&self, fault: &Fault, mut places: Vec<Location>) -> Vec<Location> {
        let Some(site) = self.site(fault.site) else {
            return places;
        };
        let (calls, chain) = (&self.model.calls, self.chain(site));
        let inside = chain.iter();
        let inside = inside.take_while(|&&it| is_in_headers(&calls[it].callee));
        let entry = inside.count();
        for (depth, &call) in (1..).zip(&chain) {
            let call = &calls[call];
            let place = (call.location).labelled(format!("in this call of `{}`", call.callee));
            if depth == entry {
                places.insert(0, place);
            } else if depth > entry {
                places.push(place);
            }
        }
        if let Some((other, name)) = self.counterpart(fault, site) {
            let is_users = |call: &CallId| {
                let parent = calls[*call].parent;
                !parent.is_some_and(|it| is_in_headers(&calls[it].callee))
            };
            let own = self.chain(other).into_iter().filter(is_users);
            places.extend(own.filter(|it| !chain.contains(it)).map(|call| {
                let call = &calls[call];
                (call.location).labelled(format!("{name} is in this call of `{}`", call.callee))
            }));
        }
        places
    }
}
