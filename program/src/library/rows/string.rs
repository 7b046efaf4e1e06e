//! `<string.h>`.

use super::Effect::*;
use super::Manner::*;
use super::Returns::*;
use super::{RESULT, Table, arg, copies};

pub(super) fn add(table: &mut Table) {
    table.add("memcpy memmove", "p:ppl", Pure, Argument(0), [copies(arg(0), arg(1), arg(2))]);
    table.add("memset", "p:pil", Pure, Argument(0), [Sets { at: arg(0), byte: arg(1), length: arg(2) }]);
    table.add("memcmp", "i:ppl", Pure, Sign, [Compares { limit: Some(arg(2)), text: false }]);
    table.add("strcmp", "i:pp", Pure, Sign, [Compares { limit: None, text: true }]);
    table.add("strncmp", "i:ppl", Pure, Sign, [Compares { limit: Some(arg(2)), text: true }]);
    table.add("strlen", "l:p", Pure, Shape, [Measures { at: arg(0), length: RESULT }]);
    table.add("strspn strcspn", "l:pp", Pure, Shape, []);
    table.add("strchr strrchr", "p:pi", Pure, Inside(0), []);
    table.add("strstr strpbrk", "p:pp", Pure, Inside(0), []);
    table.add("memchr", "p:pil", Pure, Inside(0), []);

    let source = |index| Measures { at: arg(index), length: arg(index).length() };
    let with_nul = |index| arg(index).length().plus(1);
    table.add("strcpy", "p:pp", Pure, Argument(0), [source(1), copies(arg(0), arg(1), with_nul(1))]);
    let copy = [source(0), copies(RESULT, arg(0), with_nul(0))];
    table.add("strdup", "p:p", Local, Heap { size: with_nul(0), zeroed: false }, copy);
}
