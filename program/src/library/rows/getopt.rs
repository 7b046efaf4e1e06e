//! `<getopt.h>`, and `getsubopt`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

fn last_word() -> Quantity {
    arg(1).plus(variable("optind").load(4).minus(1).times(8)).load(8)
}

fn parses() -> Vec<Effect> {
    // The strings of a process's arguments lie in order, so a list that still ascends has not been permuted.
    let ascends = || arg(1).ascends_for(arg(0).if_positive());
    let moved = ascends().before().then(ascends()).is_zero();
    let list_bytes = || arg(0).if_positive().times(8);

    let position = RESULT.equals(-1).is_zero().then(variable("optarg").load(8).position_in(last_word()));
    vec![
        Permutes { at: 1, length: list_bytes() },
        updates(arg(1), moved.then(list_bytes())),
        writes(Content::Shape, variable("optind"), 4),
        fills(variable("optopt"), 4),
        Points { at: variable("optarg"), into: last_word(), position },
        // With no arguments at all, it keeps what an earlier call left there.
        havocs(variable("optarg"), arg(0).less_than(1).then(8)),
    ]
}

/// It ends the first option of a list with a NUL, and points to its value. An empty list leaves both alone.
fn splits_off() -> Vec<Effect> {
    let start = || arg(0).load(8).before();
    let taken = || arg(0).load(8).minus(start());
    let has_comma = taken().then(arg(0).load(8).minus(1).load(1).is_zero());
    let has_option = || taken().is_not_zero();
    let position = has_option().then(arg(2).load(8).position_in(start()));
    vec![
        Notes(has_option()),
        sets(start().plus(taken().minus(1)), 0, has_comma),
        Points { at: has_option().then(arg(2)), into: start(), position },
        advances(0),
    ]
}

pub(super) fn add(table: &mut Table) {
    table.add("getsubopt", "i:ppp", Pure, InputOrFailure, splits_off());
    table.add("getopt __posix_getopt", "i:ipp", Local, InputOrFailure, parses());
    let long = [parses(), vec![updates(arg(4), 4), SetsFlag { word: last_word() }]].concat();
    table.add("getopt_long getopt_long_only", "i:ipppp", Local, InputOrFailure, long);
}
