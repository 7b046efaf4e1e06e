//! Reports annotations whose code is in no build, which would otherwise pass in silence.

use retrocheck_program::Build;

use crate::bind::archive::LexedBuild;
use crate::bind::attempt::BuildAttempts;
use crate::bind::locate::unrecorded::declared;
use crate::diagnostics::{Diagnostics, Message};
use crate::read::written::{Anchor, Written};
use crate::{Spec, limits};

/// The name of a contract's function, if neither today's sources nor these builds define it.
fn undefined(spec: &Spec, written: &Written, builds: &[&Build]) -> Option<String> {
    let Anchor::Prototype { name } = written.anchor else { return None };
    let file = &spec.files[written.file];
    let word = file.word(&file.code.tokens[name]);
    let mut functions = builds.iter().flat_map(|build| &build.units).flat_map(|unit| &unit.source.functions);
    let is_defined =
        spec.today.definers.contains_key(&file.code.tokens[name].hash) || functions.any(|it| it.name == word);
    (!is_defined && !file.is_only_included && !file.code.is_dead(written.gap)).then_some(word)
}

pub fn has_undefined_function(spec: &Spec, builds: &[&Build]) -> bool {
    spec.asserted.iter().any(|&clause| undefined(spec, &spec.written[clause], builds).is_some())
}

/// Makes each contract on a function that nothing defines `unknown`, and warns of it.
pub fn mark_undefined_functions(spec: &Spec, lexed_builds: &[LexedBuild], all_attempts: &mut [BuildAttempts]) {
    let builds = Vec::from_iter(lexed_builds.iter().map(|archive| archive.build));
    let models = || lexed_builds.iter().flat_map(LexedBuild::models);
    let mut suggestions = 0;
    for (clause, written) in spec.written.iter().enumerate().filter(|(_, it)| it.unsupported.is_none()) {
        let is_met = |of_build: &BuildAttempts| {
            of_build.attempts[clause].is_checked || !of_build.attempts[clause].failures.is_empty()
        };
        let Anchor::Prototype { name: token } = written.anchor else { continue };
        let Some(name) = undefined(spec, written, &builds).filter(|_| !all_attempts.iter().any(is_met)) else {
            continue;
        };
        let file = &spec.files[written.file];
        let span = file.code.tokens[token].start as usize..file.code.tokens[token].end as usize;
        let mut message = Message::new(span, format!("neither today's sources nor a stored build defines `{name}`"));
        // A function that a header declares is not misspelt: it belongs to some library.
        let is_declared = models().any(|model| declared(model, &name).is_some());
        if !is_declared && suggestions < limits::MAX_SUGGESTIONS {
            suggestions += 1;
            let stored = models().flat_map(|model| &model.functions).map(|function| &function.name);
            let mut names = Vec::from_iter(stored.chain(&spec.today.function_names).map(String::as_str));
            names.sort_unstable();
            names.dedup();
            message = message.suggest(&name, names.iter().copied());
            let nearest = names.into_iter().min_by_key(|other| strsim::osa_distance(&name, other));
            message.help = message.help.or(nearest.map(|other| format!("the nearest name is `{other}`")));
        }
        for of_build in all_attempts.iter_mut() {
            let unresolved = &mut of_build.attempts[clause].unresolved;
            if !is_declared || unresolved.is_none() {
                *unresolved = Some(message.on_one_line());
                of_build.warnings.warning(&file.text, &message);
            }
        }
    }
}

/// A warning for each file with assertions in functions, of which no build has any.
pub fn unbuilt_files(spec: &Spec, all_attempts: &[BuildAttempts]) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    for (index, file) in spec.files.iter().enumerate() {
        let mut own = spec.asserted.iter().map(|&clause| &spec.written[clause]).filter(|it| it.file == index);
        if let Some(first) = own.find(|written| written.anchor.function().is_some())
            && !all_attempts.iter().any(|of_build| of_build.built_files.contains(&index))
        {
            let message =
                Message::new(first.keyword.clone(), "no run that was checked is known to have recorded this file")
                    .help(
                        "its assertions are `unreached` or `unknown`; only C that `retrocheck cc` compiles is recorded",
                    );
            warnings.warning(&file.text, &message);
        }
    }
    warnings
}
