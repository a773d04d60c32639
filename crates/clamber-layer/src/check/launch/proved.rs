//! Launches of which all is proved on the host. The program's own kernel runs, and nothing is built.

use clamber_instrument::Plan;

use super::arguments::Binding;
use super::{Request, Rewritten, described, started};
use crate::check::verdict::Judge;
use crate::check::{command, launcher};

impl Request<'_> {
    pub(super) fn run_proved(&self, rewritten: &Rewritten, plan: &Plan, binding: &Binding) {
        let (command, name) = (self.command, &self.kernel.name);
        let unresolved = command::enter(command, binding.reach.possible());
        let explain = |code| {
            let own = self.explain(code).map(|it| described(command, it));
            own.or_else(|| command::common_cause(command, code, &[]))
        };
        if command.call.forward_or(explain).is_none() {
            return;
        }
        command::note_event(command, &unresolved);
        self.lose_track_of_unmarked(rewritten, plan);
        let gaps = binding.gaps.iter().map(|it| self.facts.unchecked(name, it));
        launcher::send(gaps.chain([started(name)]));
        self.report_mismatches(rewritten);
        let outcome = rewritten.kernel.decode(plan, &[]);
        let races = unresolved.resolve(binding.reach.actual(&outcome.touched));
        launcher::send(self.facts.results(rewritten, outcome, races));
    }
}
