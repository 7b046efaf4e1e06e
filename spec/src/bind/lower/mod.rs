//! Type-checks each clause at its targets, and lowers it to the sites and ghost code that a monitor evaluates.

mod changes;
mod invariants;
mod sites;
mod units;
mod unread_asserts;

use super::attempt::Attempt;
use super::locate::targets::Locator;
use super::macros::expansions::Expansions;
use crate::Spec;
use crate::check::Logic;
use crate::diagnostics::Diagnostics;

/// Binds every clause to one build.
pub struct Binder<'a, 'b> {
    pub spec: &'a Spec,
    pub locator: &'a Locator<'b>,
    pub expansions: &'a Expansions<'a>,
    /// One for each clause.
    pub attempts: Vec<Attempt>,
    pub logic: Logic,
    pub warnings: Diagnostics,
    pub mistakes: &'a mut Diagnostics,
}
