//! What runs did, in terms of their source, and why they have their verdicts.
//!
//! Replay here watches every place of the build. The `source_map` says where each is in the source and in the control
//! flow, the `call_stack` follows calls and loops from one to the next, and a `value_tree` holds a variable's value.
//! The `tracer` replays a run with no assertions, and shows each of those locations to a [`Visitor`].
//!
//! On those are built:
//! - the `overview` of a run, and the `call_trace` of one call in it;
//! - branch `coverage`, and the [`correlations`] between branches and violations;
//! - the explanation of a `failure`, for which the assertions are evaluated too.
//!
//! Nothing is kept of a run between questions. Each replays it and holds on to just the part that was asked for, so a
//! long run costs time but no memory. `run` puts such a question to a worker, under the budgets of a check.
//!
//! Invariant: nothing here changes a verdict, and every value that is reported is true of the real run unless it is
//! called an example.

mod call_stack;
mod call_trace;
mod coverage;
mod failure;
mod overview;
mod run;
mod source_map;
mod tracer;
mod value_tree;

pub use self::call_stack::{CallStack, Moment};
pub use self::call_trace::{CallFocus, CallStep, CallTrace};
pub use self::coverage::{Coverage, CoverageScope, correlations, measure_coverage, path_keys};
pub use self::failure::{
    Decision, Examples, ExplanationDepth, FailedVisit, FailureDetail, OpenRun, ShownVisit, Subexpression, Violation,
    list_open_runs, list_violations,
};
pub use self::overview::Overview;
pub use self::run::{ExplainedAssertion, explain_run, trace_run};
pub use self::source_map::{
    Direction, Location, LocationKind, MappedFile, MappedFunction, SourceLine, SourceMap, TakenBranch,
};
pub use self::tracer::{Tracer, Visitor};
pub use self::value_tree::{TypedAddress, ValueReader};
