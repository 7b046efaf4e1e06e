//! `<stdlib.h>`.

use super::Effect::*;
use super::Manner::*;
use super::Returns::*;
use super::{RESULT, Table, arg, fills, fills_text};

pub(super) fn add(table: &mut Table) {
    table.add("malloc", "p:l", Local, Heap { size: arg(0), zeroed: false }, []);
    table.add("calloc", "p:ll", Local, Heap { size: arg(0).times(arg(1)), zeroed: true }, []);
    table.add("realloc", "p:pl", Local, Resized { size: arg(1) }, []);
    // Before glibc 2.33, `free` could set errno.
    table.add("free", "v:p", Local, Nothing, [Frees(0)]);

    table.add("atoi", "i:p", Local, Input, []);
    table.add("atol atoll", "l:p", Local, Input, []);
    table.add("atof", "d:p", Local, Input, []);
    let end = || [Points { at: 1, into: 0 }];
    table.add("strtol strtoll strtoul strtoull", "l:ppi", Local, Input, end());
    table.add("strtod", "d:pp", Local, Input, end());

    table.add("rand", "i:", Pure, InputBetween(0, i32::MAX as u64), []);
    table.add("srand", "v:i", Pure, Nothing, []);
    table.add("getenv", "p:p", Pure, Borrowed { pool: None }, [fills_text(RESULT)]);
    table.add("qsort", "v:pllp", Local, Nothing, [Keeps(0), RunsAnything, fills(arg(0), arg(1).times(arg(2)))]);

    table.add("atexit", "i:p", Local, Shape, []);
    table.add("exit", "v:i", System, Nothing, []);
    table.add("abort", "v:", System, Nothing, []);
    table.add("__assert_fail", "v:ppip", System, Nothing, []);
}
