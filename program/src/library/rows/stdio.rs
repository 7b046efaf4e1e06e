//! `<stdio.h>`.

use super::Effect::*;
use super::Manner::*;
use super::Returns::*;
use super::{RESULT, Table, arg, clobbers, fills};

pub(super) fn add(table: &mut Table) {
    table.add("fopen fopen64", "p:pp", System, Handle, []);
    table.add("fclose fflush", "i:p", System, Shape, []);
    table.add("feof ferror fileno", "i:p", Local, Shape, []);
    table.add("perror", "v:p", System, Nothing, []);

    table.add("printf", "i:p.", System, Shape, [Prints(0)]);
    table.add("fprintf", "i:pp.", System, Shape, [Prints(1)]);
    table.add("puts", "i:p", System, Shape, []);
    table.add("fputs", "i:pp", System, Shape, []);
    table.add("putchar", "i:i", System, ByteOrEof, []);
    table.add("fputc putc", "i:ip", System, ByteOrEof, []);
    table.add("fwrite", "l:pllp", System, Shape, []);

    let failed = || RESULT.less_than(0);
    let printed = || RESULT.plus(1).if_positive().at_most(arg(1));
    let effects = [Prints(2), clobbers(arg(0), failed().then(arg(1))), fills(arg(0), printed())];
    table.add("snprintf", "i:plp.", Local, Shape, effects);

    table.add("getchar", "i:", System, ByteOrEof, []);
    table.add("fgetc getc", "i:p", System, ByteOrEof, []);
    table.add("ungetc", "i:ip", Local, ByteOrEof, []);
    table.add("scanf __isoc99_scanf __isoc23_scanf", "i:p.", System, Shape, [Scans(0)]);
    table.add("fscanf __isoc99_fscanf __isoc23_fscanf", "i:pp.", System, Shape, [Scans(1)]);
    table.add("sscanf __isoc99_sscanf __isoc23_sscanf", "i:pp.", Local, Shape, [Scans(1)]);

    // A short count may leave part of one more item behind it.
    let whole = || RESULT.times(arg(1));
    let partial = RESULT.less_than(arg(2)).then(arg(1).minus(1).if_positive());
    table.add("fread", "l:pllp", System, Shape, [fills(arg(0), whole()), clobbers(arg(0).plus(whole()), partial)]);

    // A line may hold a NUL, so the bytes after the first NUL may have been written too.
    let line = FillsText { at: arg(0), length: RESULT.then(arg(0).length().plus(1)) };
    table.add("fgets", "p:pip", System, ArgumentOrNull(0), [clobbers(arg(0), arg(1).if_positive()), line]);
}
