//! Proposes annotations from the stored runs, as Daikon detects likely invariants.
//!
//! `observe` reads the values of a sample of calls. Those are the `evidence`, on which `scalars`, `linear`, `arrays`
//! and `conditional` try their forms of `rule`. That only gives `candidates`: before one is offered, the `checker`
//! writes it into a draft of the source and checks it on every run.
//!
//! Invariants: a rule is offered as holding only if no run violates it or leaves it unresolved, and as rare only by
//! runs that certainly violate it.

mod candidates;
mod checker;
mod constants;
mod evidence;
mod observe;
mod rule;
mod sites;
mod slice;
mod suggestion;
mod templates;

pub use self::candidates::suggest;
pub use self::checker::{RuleChecker, RuleCounts};
pub use self::observe::{ObservedFunction, ProgramPoint, observe};
pub use self::rule::{ClauseKind, Rule, RuleKind};
pub use self::sites::{ContractSite, ContractSites, contract};
pub use self::suggestion::{Suggestion, keep_best};
