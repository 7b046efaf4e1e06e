//! `<regex.h>`, `<glob.h>` and `<fnmatch.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

/// Where a `regex_t` has its bit-fields, and the one among them that `REG_NOSUB` sets.
const REGEX_FLAGS: i64 = 56;
const REPORTS_NO_MATCHES: i64 = 0x10;

pub(super) fn add(table: &mut Table) {
    table.add("fnmatch", "i:ppi", Local, Shape, []);

    table.add("regcomp", "i:ppi", Local, Shape, [updates(arg(0), sizes::REGEX)]);
    table.add("regfree", "v:p", Local, Nothing, [updates(arg(0), sizes::REGEX)]);
    let reports = arg(0).plus(REGEX_FLAGS).load(1).bits(REPORTS_NO_MATCHES).is_zero();
    let matches = reports.then(arg(2).times(sizes::REGEX_MATCH));
    // With a back reference, it may find that there is no match when it has stored some.
    let stores = [initialises(arg(3), on_success(matches.clone())), updates(arg(3), matches)];
    table.add("regexec", "i:pplpi", Local, Shape, stores);
    table.add("regerror", "l:ippl", Local, Shape, [writes(Content::Text, arg(2), RESULT.at_most(arg(3)))]);

    let lists = [Calls(2), Keeps(3), reuses("glob"), updates(arg(3), sizes::GLOB)];
    // This flag has it call the functions that the `glob_t` points to.
    let reads_folders_itself = Condition { argument: 1, mask: sizes::GLOB_ALTDIRFUNC, values: vec![0] };
    let request = Request { conditions: vec![reads_folders_itself], row: new_row("i:pipp", System, Shape, lists) };
    table.requests("glob glob64", "i:pipp", vec![request]);
    table.add("globfree globfree64", "v:p", Local, Nothing, [reuses("glob"), updates(arg(0), sizes::GLOB)]);
}
