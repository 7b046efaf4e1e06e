//! `<string.h>`, `<strings.h>` and `<libgen.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;
use crate::library::{Search, Tokeniser, position_in_path};

pub(super) fn add(table: &mut Table) {
    copying(table);
    comparing(table);
    searching(table);

    table.add("strerror", "p:i", Local, borrowed("strerror"), [returns_text()]);
    table.add("strerror_r", "p:ipl", Local, Foreign, [Keeps(1), havocs(arg(1), arg(2))]);
    table.add("__xpg_strerror_r", "i:ipl", Local, Shape, [havocs(arg(1), arg(2)), fills_text(arg(2), arg(1))]);
    table.add("strerrorname_np strerrordesc_np", "p:i", Pure, borrowed("strerrorname"), [returns_text()]);
    table.add("basename", "p:p", Pure, Inside(0), []);
    // These cut the path short, or else give ".".
    let is_cut = arg(0).length().less_than(arg(0).length().before());
    let dot = writes(Content::Shape, RESULT, position_in_path().is_zero().then(2));
    let cuts = [sets(arg(0).plus(arg(0).length()), 0, is_cut), dot];
    table.add("dirname __xpg_basename", "p:p", Pure, PartOfPath, cuts);
    table.add("ffs", "i:i", Pure, InputBetween(0, 32), []);
    table.add("ffsl ffsll", "i:l", Pure, InputBetween(0, 64), []);
}

fn measures(at: Quantity, length: Quantity) -> Effect {
    Measures { at, length, limit: None }
}

/// The result points that far into the first argument.
fn returns_past(distance: Quantity) -> Vec<Effect> {
    vec![bounds(RESULT.position_in(arg(0)), distance.clone().plus(1), distance.plus(1))]
}

/// Reads a string that need not end before `limit`.
fn reads_within(at: u8, limit: u8) -> Effect {
    reads(at, arg(at).length_within(arg(limit)).plus(1).at_most(arg(limit)))
}

fn copying(table: &mut Table) {
    let moves = |to, from| [copies(arg(to), arg(from), arg(2)), Copied { to, from, length: arg(2) }];
    let separates = |written, read| Separates { written, read };
    let copies_bytes = [vec![separates(arg(2), arg(2))], moves(0, 1).into()].concat();
    table.add("memmove", "p:ppl", Pure, Argument(0), moves(0, 1));
    table.add("memcpy", "p:ppl", Pure, Argument(0), copies_bytes.clone());
    table.add("mempcpy __mempcpy", "p:ppl", Pure, Inside(0), [returns_past(arg(2)), copies_bytes].concat());
    table.add("bcopy", "v:ppl", Pure, Nothing, moves(1, 0));
    table.add("memset", "p:pil", Pure, Argument(0), [sets(arg(0), arg(1), arg(2))]);
    table.add("bzero explicit_bzero", "v:pl", Pure, Nothing, [sets(arg(0), 0, arg(1))]);
    let up_to_byte = RESULT.position_in(arg(0)).minus(1).at_most(arg(3));
    let copies_part = [separates(up_to_byte.clone(), up_to_byte.clone()), copies(arg(0), arg(1), up_to_byte)];
    table.add("memccpy", "p:ppil", Pure, Inside(0), copies_part);

    // Old code copies a string onto an earlier part of itself, so the source is judged by its copy.
    let copied = || arg(0).length();
    let copies_text = [
        separates(copied().plus(1), copied().plus(1)),
        measures(arg(1), copied()),
        copies(arg(0), arg(1), copied().plus(1)),
        Copied { to: 0, from: 1, length: copied() },
    ];
    table.add("strcpy", "p:pp", Pure, Argument(0), copies_text.clone());
    table.add("stpcpy", "p:pp", Pure, Inside(0), [returns_past(copied()), copies_text.into()].concat());
    let taken = |from, limit| arg(from).length_within(arg(limit));
    let takes = |from, limit| Measures { at: arg(from), length: taken(from, limit), limit: Some(arg(limit)) };
    let pads = [
        separates(arg(2), taken(1, 2).plus(1).at_most(arg(2))),
        reads_within(1, 2),
        takes(1, 2),
        copies(arg(0), arg(1), taken(1, 2)),
        sets(arg(0).plus(taken(1, 2)), 0, arg(2).minus(taken(1, 2))),
    ];
    table.add("strncpy", "p:ppl", Pure, Argument(0), pads.clone());
    table.add("stpncpy", "p:ppl", Pure, Inside(0), [returns_past(taken(1, 2)), pads.into()].concat());

    let appends = |source: [Effect; 2], added: Quantity| {
        let kept = || arg(0).length().minus(added.clone());
        let rest = [
            separates(arg(0).length().plus(1), added.clone().plus(1)),
            reads(0, kept()),
            measures(arg(0), kept()),
            copies(arg(0).plus(kept()), arg(1), added.clone()),
            sets(arg(0).plus(kept().plus(added.clone())), 0, 1),
        ];
        [&source[..], &rest].concat()
    };
    let whole = |index| [reads_text(index), measures(arg(index), arg(index).length())];
    table.add("strcat", "p:pp", Pure, Argument(0), appends(whole(1), arg(1).length()));
    table.add("strncat", "p:ppl", Pure, Argument(0), appends([reads_within(1, 2), takes(1, 2)], taken(1, 2)));

    for (names, signature, source, length) in [
        ("strdup __strdup", "p:p", whole(0), arg(0).length()),
        ("strndup __strndup", "p:pl", [reads_within(0, 1), takes(0, 1)], taken(0, 1)),
    ] {
        let copy = [copies(RESULT, arg(0), length.clone()), sets(RESULT.plus(length.clone()), 0, 1)];
        let block = Heap { size: length.plus(1), zeroed: false };
        table.add(names, signature, Local, block, [source, copy].concat());
    }

    for (name, signature, plain) in [
        ("__memcpy_chk", "p:ppll", "memcpy"),
        ("__mempcpy_chk", "p:ppll", "mempcpy"),
        ("__memmove_chk", "p:ppll", "memmove"),
        ("__memset_chk", "p:pill", "memset"),
        ("__explicit_bzero_chk", "v:pll", "bzero"),
        ("__strcpy_chk", "p:ppl", "strcpy"),
        ("__stpcpy_chk", "p:ppl", "stpcpy"),
        ("__strncpy_chk", "p:ppll", "strncpy"),
        ("__stpncpy_chk", "p:ppll", "stpncpy"),
        ("__strcat_chk", "p:ppl", "strcat"),
        ("__strncat_chk", "p:ppll", "strncat"),
    ] {
        table.checked(name, signature, plain);
    }
}

fn comparing(table: &mut Table) {
    let bytes = Compares { limit: Some(arg(2)), text: false, ignores_case: false };
    // Old code compares more bytes than there are, and gets away with it when the first ones differ.
    let equal = || on_success(arg(2));
    table.add("memcmp", "i:ppl", Pure, Sign, [reads(0, equal()), reads(1, equal()), bytes]);
    table.add("bcmp", "i:ppl", Pure, Sign, [Matches { length: arg(2) }]);
    for (whole, bounded, ignores_case) in [("strcmp", "strncmp", false), ("strcasecmp", "strncasecmp", true)] {
        let compares = |limit| Compares { limit, text: true, ignores_case };
        table.add(whole, "i:pp", Pure, Sign, [reads_text(0), reads_text(1), compares(None)]);
        table.add(bounded, "i:ppl", Pure, Sign, [reads_within(0, 2), reads_within(1, 2), compares(Some(arg(2)))]);
    }
    table.add("strcoll strverscmp", "i:pp", Local, Sign, [reads_text(0), reads_text(1)]);
    let transforms = [
        Sends(Sent::Text(1)),
        initialises(arg(0), RESULT.less_than(arg(2)).then(RESULT.plus(1))),
        updates(arg(0), RESULT.plus(1).at_most(arg(2))),
    ];
    table.add("strxfrm", "l:ppl", Local, Shape, transforms);
}

fn searching(table: &mut Table) {
    table.add("strlen", "l:p", Pure, Shape, [reads(0, RESULT), measures(arg(0), RESULT)]);
    let within = Measures { at: arg(0), length: RESULT, limit: Some(arg(1)) };
    table.add("strnlen", "l:pl", Pure, Shape, [reads(0, RESULT), within]);

    // Only what the search went through is read, so that a walk along a long string costs no more than its length.
    let found = || RESULT.position_in(arg(0));
    let passed = || reads(0, found().plus(RESULT.is_zero().then(arg(0).length().plus(1))));
    table.add("strchr index", "p:pi", Pure, Inside(0), [passed(), Searches(Search::First)]);
    table.add("strchrnul", "p:pi", Pure, Inside(0), [passed(), Searches(Search::FirstOrEnd)]);
    table.add("strrchr rindex", "p:pi", Pure, Inside(0), [reads_text(0), Searches(Search::Last)]);
    table.add("strpbrk", "p:pp", Pure, Inside(0), [passed(), reads_text(1), Searches(Search::Member)]);
    table.add("strstr", "p:pp", Pure, Inside(0), [passed(), reads_text(1), Searches(Search::Text)]);
    table.add("strcasestr", "p:pp", Pure, Inside(0), [passed()]);
    let spanned = |search| [reads(0, RESULT.plus(1)), reads_text(1), Searches(search)];
    table.add("strspn", "l:pp", Pure, Shape, spanned(Search::Span));
    table.add("strcspn", "l:pp", Pure, Shape, spanned(Search::Gap));
    let passed_bytes = reads(0, found().plus(RESULT.is_zero().then(arg(2))));
    table.add("memchr", "p:pil", Pure, Inside(0), [passed_bytes, Searches(Search::FirstByte)]);
    table.add("memrchr", "p:pil", Pure, Inside(0), [Searches(Search::LastByte)]);
    table.add("rawmemchr", "p:pi", Pure, Inside(0), []);
    table.add("memmem", "p:plpl", Pure, Inside(0), []);

    table.add("strtok", "p:pp", Pure, Token(Tokeniser::Hidden), [Keeps(0)]);
    table.add("strtok_r __strtok_r", "p:ppp", Pure, Token(Tokeniser::Reentrant), []);
    table.add("strsep", "p:pp", Pure, Token(Tokeniser::Separating), [points(arg(0), RESULT)]);
}
