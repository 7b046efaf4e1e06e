//! The interface for analyses that observe a check: a hook at each visit, and ways to read the values there.

use retrocheck_replay::{ReplayReport, State, StateView};
use retrocheck_solver::Solver;
use retrocheck_spec::Site;

use crate::Reason;
pub use crate::causes::open_values;
pub use crate::evaluate::{Context, Probed, probe};
pub use crate::facts::{Note, collect as collect_facts, is_certain};
pub use crate::numbers::{Integer, Layout};
pub use crate::plan::points::function_of;
pub use crate::sample::{Precision, Sample, integer_of};
pub use crate::visit::Visit;

/// Observes a check. It is shown every visit that it asks for, even after one has certainly failed.
pub trait Inspector<'a> {
    /// A check may replay its run more than once, and calls this before each time.
    fn restart(&mut self);

    fn begin_stream(&mut self, state: &mut State<'_>);

    /// Another of the threads that replay together goes on, or another coroutine.
    fn switch_thread(&mut self, thread: usize);

    /// Replay has come to a watch, which may be one that no assertion needs.
    fn pass(&mut self, watch: usize, view: &mut StateView<'_, '_>);

    /// Called at each visit of an assertion. Says whether that visit is to be evaluated.
    fn wants(&mut self, assertion: usize) -> bool;

    /// A visit has been evaluated.
    fn note(
        &mut self,
        assertion: usize,
        site: &'a Site,
        visit: &Visit,
        view: &mut StateView<'_, '_>,
        context: &mut Context<'a>,
    );

    /// Called once the path condition is complete. `gap` is why some of the assertion's visits may have been missed.
    fn conclude(&mut self, assertion: usize, gap: Option<Reason>, report: &ReplayReport, solver: &mut Solver);

    /// Whether the rest of the replay is of no use.
    fn has_seen_enough(&self) -> bool;
}
