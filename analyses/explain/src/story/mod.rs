//! What a run did, in terms of its source, and why it has its verdicts.
//!
//! Replay here watches every place of the build. The `atlas` says what each is, and the `tracker` follows calls and
//! loops from one to the next. Nothing is kept of a run between questions: each replays it, and holds on to just the
//! part that was asked for, so a long run costs time but no memory.
//!
//! Invariant: nothing here changes a verdict, and every value that is reported is true of the real run unless it is
//! called an example.

mod atlas;
mod closeup;
mod explainer;
mod forcing;
mod gauges;
mod journal;
mod measurer;
mod narrator;
mod overview;
mod passage;
mod picture;
mod surveyor;
mod tracker;

pub use self::atlas::{Atlas, Branch, File, Line, Turn};
pub use self::closeup::{Closeup, Decision, Examples, Part};
pub use self::explainer::{Depth, Explainer, Explanation, FailedVisit};
pub use self::gauges::{Gauge, Panel, Sort};
pub use self::measurer::{Interval, MOST_ELEMENTS, MeasuredCall};
pub use self::narrator::Narrator;
pub use self::overview::Overview;
pub use self::passage::{Focus, Passage, Step};
pub use self::surveyor::Course;
pub use self::tracker::Moment;
