//! Global and type invariants that no unit owns. Each is type-checked in every unit, and kept where it makes sense.

use super::Binder;
use crate::bind::link::ghosts::reachable_words;
use crate::bind::locate::owning_units::Placement;
use crate::read::written::{Anchor, Clause};

impl Binder<'_, '_> {
    /// Keeps, drops or marks unresolved the sites of each invariant that was tried in every unit.
    pub fn settle_unowned_invariants(&mut self) {
        for (clause, written) in self.spec.written.iter().enumerate() {
            let attempt = &mut self.attempts[clause];
            let is_invariant = matches!(written.clause, Clause::GlobalInvariant | Clause::TypeInvariant);
            if written.anchor != Anchor::File || !is_invariant || written.unsupported.is_some() {
                continue;
            }
            let file = &self.spec.files[written.file];
            match self.locator.placement(clause) {
                Placement::Owners => {}
                Placement::NotBuilt => {
                    let is_program = file.code.functions.iter().any(|function| function.name == "main");
                    let may_have_run = |each: usize| {
                        let today = (written.file, each);
                        self.locator.counterparts(today).unresolved.is_some()
                            || self.locator.unrecorded(today, false).is_some()
                    };
                    let is_unsure = file.code.functions.is_empty() || (0..file.code.functions.len()).any(may_have_run);
                    attempt.failures.clear();
                    attempt.sites.clear();
                    let text = || format!("it is not certain that this build has {}", file.text.path.display());
                    attempt.unresolved = (is_unsure || (attempt.is_checked && !is_program)).then(text);
                }
                Placement::Anywhere if attempt.is_checked => {
                    attempt.failures.clear();
                    if written.clause == Clause::TypeInvariant || attempt.sites.len() < 2 {
                        continue;
                    }
                    let words = reachable_words(self.spec, written);
                    let is_static = |word: &&&str| {
                        attempt.sites.iter().any(|site| self.locator.declares(site.unit, word, "static"))
                    };
                    if let Some(name) = words.iter().filter(is_static).min() {
                        attempt.unresolved = Some(format!("several units of this build have a `{name}` of their own"));
                        attempt.sites.clear();
                    } else if !words.iter().any(|word| file.code.declares(word, "static")) {
                        attempt.sites.truncate(1);
                    }
                }
                Placement::Anywhere => {}
            }
        }
    }
}
