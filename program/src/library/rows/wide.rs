//! Wide and multibyte text: `<wchar.h>`, `<wctype.h>` and `<iconv.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

/// No character takes more bytes, even if it is spelt out in others because the target lacks it.
const LONGEST_SPELLING: i64 = 128;
/// No array has more characters. A greater limit would wrap around as a number of bytes.
const MOST_CHARACTERS: i64 = 1 << 45;

pub(super) fn add(table: &mut Table) {
    characters(table);
    conversions(table);
    copying(table);
    reading(table);
    streams(table);
    iconv(table);
}

fn in_bytes(characters: Quantity) -> Quantity {
    characters.at_most(MOST_CHARACTERS).times(4)
}

fn shift_state(index: u8) -> Effect {
    uses(index, sizes::SHIFT_STATE)
}

fn characters(table: &mut Table) {
    table.add("towlower towupper wcwidth", "i:i", Pure, Input, []);
    table.add("iswalnum iswalpha iswblank iswcntrl iswdigit iswgraph", "i:i", Pure, Input, []);
    table.add("iswlower iswprint iswpunct iswspace iswupper iswxdigit", "i:i", Pure, Input, []);
    table.add("wctype", "l:p", Pure, Input, []);
    table.add("iswctype", "i:il", Pure, Input, []);
    table.add("btowc wctob", "i:i", Local, InputOrFailure, []);

    table.add("__ctype_get_mb_cur_max", "l:", Pure, Shape, []);
    table.add("mbsinit", "i:p", Pure, Shape, []);
    table.add("mblen", "i:pl", Local, Shape, []);
    table.add("mbrlen __mbrlen", "l:plp", Local, Shape, [shift_state(2)]);
    let decodes = || vec![initialises(arg(0), RESULT.more_than(0).then(4)), updates(arg(0), arg(1).then(4))];
    table.add("mbtowc", "i:ppl", Local, Shape, decodes());
    table.add("mbrtowc", "l:pplp", Local, Shape, [decodes(), vec![shift_state(3)]].concat());
    let encodes =
        || vec![havocs(arg(0), RESULT.less_than(0).then(sizes::MB_LEN_MAX)), fills(arg(0), RESULT.if_positive())];
    table.add("wctomb", "i:pi", Local, Shape, encodes());
    table.checked("__wctomb_chk", "i:pil", "wctomb");
    table.add("wcrtomb", "l:pip", Local, Shape, [encodes(), vec![shift_state(2)]].concat());
    table.checked("__wcrtomb_chk", "l:pipl", "wcrtomb");
}

/// Writes wide characters, and their terminator if the limit and the source allow.
fn widens(limit: u8) -> Vec<Effect> {
    vec![
        havocs(arg(0), RESULT.less_than(0).then(in_bytes(arg(limit)))),
        initialises(arg(0), in_bytes(RESULT.if_positive())),
        updates(arg(0), in_bytes(RESULT.plus(1).at_most(arg(limit)))),
    ]
}

/// The same for bytes. Part of a character that did not fit may lie behind them.
fn narrows(limit: u8) -> Vec<Effect> {
    let is_nearly_full = arg(limit).at_most(MOST_CHARACTERS).minus(RESULT).less_than(LONGEST_SPELLING);
    let reach = RESULT.plus(1).plus(is_nearly_full.then(LONGEST_SPELLING)).at_most(arg(limit));
    vec![
        havocs(arg(0), RESULT.less_than(0).then(arg(limit))),
        initialises(arg(0), RESULT.if_positive()),
        updates(arg(0), RESULT.more_than(-1).then(reach)),
    ]
}

fn conversions(table: &mut Table) {
    table.add("mbstowcs", "l:ppl", Local, Shape, widens(2));
    table.add("wcstombs", "l:ppl", Local, Shape, narrows(2));
    let resumable =
        |writes: Vec<Effect>, state| [vec![sends(1), advances(1)], writes, vec![shift_state(state)]].concat();
    table.add("mbsrtowcs", "l:pplp", Local, Shape, resumable(widens(2), 3));
    table.add("wcsrtombs", "l:pplp", Local, Shape, resumable(narrows(2), 3));
    table.add("mbsnrtowcs", "l:ppllp", Local, Shape, resumable(widens(3), 4));
    table.add("wcsnrtombs", "l:ppllp", Local, Shape, resumable(narrows(3), 4));
    table.checked("__mbstowcs_chk", "l:ppll", "mbstowcs");
    table.checked("__wcstombs_chk", "l:ppll", "wcstombs");
    table.checked("__mbsrtowcs_chk", "l:pplpl", "mbsrtowcs");
    table.checked("__wcsrtombs_chk", "l:pplpl", "wcsrtombs");
}

fn copying(table: &mut Table) {
    let length = |index| arg(index).wide_length_within(ALL).times(4);
    let room = || arg(2).times(4);
    let moves = || vec![copies(arg(0), arg(1), room()), Copied { to: 0, from: 1, length: room() }];
    let separates = |written, read| Separates { written, read };
    table.add("wmemmove", "p:ppl", Pure, Argument(0), moves());
    table.add("wmemcpy", "p:ppl", Pure, Argument(0), [vec![separates(room(), room())], moves()].concat());
    table.add("wmemset", "p:pil", Pure, Argument(0), [fills(arg(0), room())]);

    let whole = || length(0).plus(4);
    let copies_text =
        [separates(whole(), whole()), copies(arg(0), arg(1), whole()), Copied { to: 0, from: 1, length: whole() }];
    table.add("wcscpy", "p:pp", Pure, Argument(0), copies_text);
    let taken = || arg(1).wide_length_within(arg(2)).times(4);
    let pads = [
        separates(room(), taken().plus(4).at_most(room())),
        reads(1, taken()),
        copies(arg(0), arg(1), taken()),
        sets(arg(0).plus(taken()), 0, room().minus(taken())),
    ];
    table.add("wcsncpy", "p:ppl", Pure, Argument(0), pads);
    let appends = |added: Quantity| {
        [
            separates(whole(), added.clone().plus(4)),
            reads(1, added.clone()),
            copies(arg(0).plus(length(0).minus(added.clone())), arg(1), added),
            sets(arg(0).plus(length(0)), 0, 4),
        ]
    };
    table.add("wcscat", "p:pp", Pure, Argument(0), appends(length(1)));
    table.add("wcsncat", "p:ppl", Pure, Argument(0), appends(taken()));
    let duplicate = [reads(0, whole()), copies(RESULT, arg(0), whole())];
    table.add("wcsdup", "p:p", Local, Heap { size: whole(), zeroed: false }, duplicate);

    for (name, signature, plain) in [
        ("__wmemcpy_chk", "p:ppll", "wmemcpy"),
        ("__wmemmove_chk", "p:ppll", "wmemmove"),
        ("__wmemset_chk", "p:pill", "wmemset"),
        ("__wcscpy_chk", "p:ppl", "wcscpy"),
        ("__wcsncpy_chk", "p:ppll", "wcsncpy"),
        ("__wcscat_chk", "p:ppl", "wcscat"),
        ("__wcsncat_chk", "p:ppll", "wcsncat"),
    ] {
        table.checked(name, signature, plain);
    }
}

fn reading(table: &mut Table) {
    table.add("wcslen", "l:p", Pure, Shape, []);
    table.add("wcsnlen", "l:pl", Pure, Shape, []);
    table.add("wcsspn wcscspn", "l:pp", Pure, Shape, []);
    table.add("wcswidth", "i:pl", Pure, Shape, []);
    table.add("wcscmp wcscasecmp", "i:pp", Pure, Sign, []);
    table.add("wcsncmp wcsncasecmp wmemcmp", "i:ppl", Pure, Sign, []);
    table.add("wcscoll", "i:pp", Local, Sign, []);
    table.add("wcschr wcsrchr", "p:pi", Pure, Inside(0), []);
    table.add("wcsstr wcspbrk", "p:pp", Pure, Inside(0), []);
    table.add("wmemchr", "p:pil", Pure, Inside(0), []);

    let integers =
        "wcstol wcstoll wcstoul wcstoull __isoc23_wcstol __isoc23_wcstoll __isoc23_wcstoul __isoc23_wcstoull";
    table.add(integers, "l:ppi", Local, Input, stdlib::ends_in_base());
    table.add("wcstod", "d:pp", Local, Input, stdlib::ends());
    table.add("wcstof", "f:pp", Local, Input, stdlib::ends());
}

fn streams(table: &mut Table) {
    table.add("fwide", "i:pi", Local, Sign, []);
    table.add("putwchar", "i:i", System, InputOrFailure, []);
    table.add("fputwc putwc", "i:ip", System, InputOrFailure, []);
    table.add("fputws", "i:pp", System, Shape, [sends(0)]);
    table.add("getwchar", "i:", System, InputOrFailure, []);
    table.add("fgetwc getwc", "i:p", System, InputOrFailure, []);
    // A line may go on after a null character.
    table.add("fgetws", "p:pip", System, ArgumentOrNull(0), works_in(0, arg(1).if_positive().times(4)));

    for (name, signature, format) in [
        ("wprintf", "i:p.", 0),
        ("fwprintf", "i:pp.", 1),
        ("__wprintf_chk", "i:ip.", 1),
        ("__fwprintf_chk", "i:pip.", 2),
    ] {
        table.add(name, signature, System, Shape, [PrintsWide(format)]);
    }
    for (name, signature, format) in [("swprintf", "i:plp.", 2), ("__swprintf_chk", "i:plilp.", 4)] {
        let prints = [
            PrintsWide(format),
            havocs(arg(0), RESULT.less_than(0).then(in_bytes(arg(1)))),
            fills(arg(0), in_bytes(RESULT.plus(1))),
        ];
        table.add(name, signature, Local, Shape, prints);
    }
}

fn iconv(table: &mut Table) {
    table.add("iconv_open", "p:pp", Local, InputOrFailure, []);
    table.add("iconv_close", "i:p", Local, Shape, []);

    let start = |index| arg(index).load(8).before();
    let produced = || arg(3).load(8).minus(start(3));
    // Only a call that fails, or that has replaced a character, may leave part of one behind its output.
    let behind = RESULT.then(start(3)).then(arg(4).load(8).at_most(LONGEST_SPELLING));
    let converts = [
        sends(1),
        fills(start(3), produced()),
        updates(start(3).plus(produced()), behind),
        advances(1),
        advances(3),
        writes(Content::Shape, arg(2), start(1).then(8)),
        writes(Content::Shape, arg(4), start(3).then(8)),
    ];
    table.add("iconv", "l:ppppp", Local, Shape, converts);
}
