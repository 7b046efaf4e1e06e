//! Proposes annotations from the stored runs, as Daikon detects likely invariants.
//!
//! `observe` reads the variables of a sample of calls, each as an interval, since a trace may not fix its value. Those
//! are the `evidence`, on which the `templates` try their forms of `rule`. That only gives `candidates`: before one is
//! offered as a `suggestion`, the `checker` writes it at one of the `sites` in a draft of the source, and checks it on
//! every run.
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
