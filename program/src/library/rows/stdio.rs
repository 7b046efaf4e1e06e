//! `<stdio.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

pub(super) fn add(table: &mut Table) {
    streams(table);
    output(table);
    input(table);
}

fn streams(table: &mut Table) {
    table.add("fopen fopen64 popen", "p:pp", System, Handle, []);
    table.add("fdopen", "p:ip", System, Handle, []);
    table.add("tmpfile tmpfile64", "p:", System, Handle, []);
    table.add("freopen freopen64", "p:ppp", System, ArgumentOrNull(2), []);
    table.add("fmemopen", "p:plp", System, Handle, [OpensBuffer]);
    table.add("open_memstream", "p:pp", System, Handle, [OpensGrowing { is_wide: false }]);
    table.add("open_wmemstream", "p:pp", System, Handle, [OpensGrowing { is_wide: true }]);
    table.add("setvbuf", "i:ppil", System, Shape, [Shares(1)]);
    table.add("setbuf", "v:pp", System, Nothing, [Shares(1)]);
    table.add("setbuffer", "v:ppl", System, Nothing, [Shares(1)]);

    table.add("fflush fflush_unlocked", "i:p", System, Shape, [Flushes { closes: false }]);
    table.add("fclose", "i:p", System, Shape, [Flushes { closes: true }]);
    table.add("pclose", "i:p", System, Sign, []);
    table.statuses(
        System,
        &[
            ("fseek fseeko fseeko64", "i:pli"),
            ("ftell ftello ftello64 __fpending", "l:p"),
            ("fsetpos fsetpos64", "i:pp"),
        ],
    );
    table.add(
        "fgetpos fgetpos64",
        "i:pp",
        System,
        Shape,
        [initialises(arg(1), on_success(8)), updates(arg(1), on_success(sizes::FPOS))],
    );
    table.add("feof ferror fileno feof_unlocked ferror_unlocked fileno_unlocked", "i:p", Local, Shape, []);
    table.add("rewind clearerr clearerr_unlocked setlinebuf perror", "v:p", System, Nothing, []);
    table.add("flockfile funlockfile", "v:p", System, Nothing, []);
    table.add("__freading __fwriting", "i:p", Pure, Shape, []);
    table.add("__fsetlocking", "i:pi", Local, Shape, []);
    table.add("ftrylockfile", "i:p", System, Shape, []);
}

/// What the `printf` family does with the format at that position. A `va_list` is indeterminate afterwards.
fn prints(signature: &str, format: u8) -> Vec<Effect> {
    let list = (!signature.ends_with('.')).then(|| uses(format + 1, sizes::VA_LIST));
    [Prints(format)].into_iter().chain(list).collect()
}

fn output(table: &mut Table) {
    table.add("puts", "i:p", System, Shape, [Sends(Sent::Text(0))]);
    table.add("fputs fputs_unlocked", "i:pp", System, Shape, [Sends(Sent::Text(0))]);
    table.add("putchar putchar_unlocked", "i:i", System, EchoOrEof, []);
    table.add("fputc putc fputc_unlocked putc_unlocked", "i:ip", System, EchoOrEof, []);
    table.add("fwrite fwrite_unlocked", "l:pllp", System, Shape, [bounds(RESULT, 0, arg(2)), sends(0)]);

    for (name, signature, format) in [
        ("printf", "i:p.", 0),
        ("vprintf", "i:pp", 0),
        ("fprintf", "i:pp.", 1),
        ("vfprintf", "i:ppp", 1),
        ("dprintf __printf_chk", "i:ip.", 1),
        ("vdprintf __vprintf_chk", "i:ipp", 1),
        ("__fprintf_chk", "i:pip.", 2),
        ("__vfprintf_chk", "i:pipp", 2),
        ("__dprintf_chk", "i:iip.", 2),
        ("__vdprintf_chk", "i:iipp", 2),
    ] {
        table.add(name, signature, System, Shape, prints(signature, format));
    }

    let (failed, printed) = (|| RESULT.less_than(0), || RESULT.plus(1).if_positive());
    let mut strings = |spellings: [(&'static str, &'static str, u8); 4], effects: Vec<Effect>| {
        for (name, signature, format) in spellings {
            let in_place = Vec::from_iter((!name.contains("asprintf")).then_some(PrintsText(format)));
            table.add(name, signature, Local, Shape, [prints(signature, format), in_place, effects.clone()].concat());
        }
    };
    strings(
        [
            ("sprintf", "i:pp.", 1),
            ("vsprintf", "i:ppp", 1),
            ("__sprintf_chk", "i:pilp.", 3),
            ("__vsprintf_chk", "i:pilpp", 3),
        ],
        vec![havocs(arg(0), failed().then(ALL)), writes(Content::Terminated, arg(0), printed())],
    );
    strings(
        [
            ("snprintf", "i:plp.", 2),
            ("vsnprintf", "i:plpp", 2),
            ("__snprintf_chk", "i:plilp.", 4),
            ("__vsnprintf_chk", "i:plilpp", 4),
        ],
        vec![
            Notes(arg(1)),
            havocs(arg(0), failed().then(arg(1))),
            writes(Content::Terminated, arg(0), printed().at_most(arg(1))),
        ],
    );
    strings(
        [
            ("asprintf", "i:pp.", 1),
            ("vasprintf", "i:ppp", 1),
            ("__asprintf_chk", "i:pip.", 2),
            ("__vasprintf_chk", "i:pipp", 2),
        ],
        vec![
            havocs(arg(0), failed().then(8)),
            Allocates { at: 0, size: printed() },
            writes(Content::Terminated, arg(0).load(8), printed()),
        ],
    );
}

/// What `fgets` does, given the positions of its limit and its stream.
fn reads_line(limit: u8, stream: u8) -> Vec<Effect> {
    let stored = || RESULT.then(arg(0).length().plus(1));
    let newline = || arg(0).plus(stored().minus(2));
    let is_whole = || stored().more_than(1).then(newline().load(1).equals(i64::from(b'\n')));
    // Any other line that is short of the limit was cut off by the end of the file, or goes on after a NUL.
    let may_go_on = stored().then(is_whole().is_zero()).then(stored().less_than(arg(limit)));
    // At the end of the file the buffer is left alone, but an error may come after part of a line.
    let broke_off = || RESULT.is_zero().then(arg(stream).load(4).bits(sizes::STREAM_ERROR));
    vec![
        bounds(stored(), 0, arg(limit).if_positive()),
        Notes(stored()),
        Notes(is_whole()),
        havocs(arg(0), may_go_on.plus(broke_off()).then(arg(limit).if_positive())),
        writes(Content::Text, arg(0), stored()),
        sets(newline(), i64::from(b'\n'), is_whole()),
    ]
}

/// What `fread` does. A short count may leave part of one more item behind it.
fn reads_items(size: u8, count: u8) -> Vec<Effect> {
    let whole = || RESULT.times(arg(size));
    let partial = RESULT.less_than(arg(count)).then(arg(size).minus(1).if_positive());
    vec![
        bounds(RESULT, 0, arg(count)),
        Notes(arg(size)),
        Transfers { descriptor: None, at: 0, stored: whole(), room: arg(size).times(arg(count)) },
        fills(arg(0), whole()),
        havocs(arg(0).plus(whole()), partial),
    ]
}

fn input(table: &mut Table) {
    table.add("getchar getchar_unlocked", "i:", System, ByteOrEof, []);
    table.add("fgetc getc fgetc_unlocked getc_unlocked", "i:p", System, ByteOrEof, []);
    table.add("ungetc", "i:ip", Local, EchoOrEof, []);
    table.add("fread fread_unlocked", "l:pllp", System, Shape, reads_items(1, 2));
    table.add("__fread_chk __fread_unlocked_chk", "l:plllp", System, Shape, reads_items(2, 3));
    table.add("fgets fgets_unlocked", "p:pip", System, ArgumentOrNull(0), reads_line(1, 2));
    table.add("__fgets_chk __fgets_unlocked_chk", "p:plip", System, ArgumentOrNull(0), reads_line(2, 3));

    let line = || arg(0).load(8);
    let reads_all = [
        GrowsLine,
        havocs(line(), RESULT.less_than(0).then(arg(1).load(8))),
        writes(Content::Terminated, line(), RESULT.plus(1).if_positive()),
    ];
    table.add("getline", "l:ppp", System, Shape, reads_all.clone());
    table.add("getdelim __getdelim", "l:ppip", System, Shape, reads_all);

    let scans = |format| Scans { format, from_stream: true };
    table.add("scanf __isoc99_scanf __isoc23_scanf", "i:p.", System, Shape, [scans(0)]);
    table.add("fscanf __isoc99_fscanf __isoc23_fscanf", "i:pp.", System, Shape, [scans(1)]);
    let from_text = [ScansText, Scans { format: 1, from_stream: false }];
    table.add("sscanf __isoc99_sscanf __isoc23_sscanf", "i:pp.", Local, Shape, from_text);
}
