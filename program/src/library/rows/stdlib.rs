//! `<stdlib.h>`, `<inttypes.h>` and `<malloc.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;
use crate::library::{Formula, end_of_numeral};

const PAGE_BYTES: i64 = 4096;

pub(super) fn add(table: &mut Table) {
    memory(table);
    numbers(table);

    table.add("getenv secure_getenv", "p:p", Pure, Environment, [returns_text()]);
    table.add("setenv", "i:ppi", Local, Shape, [ChangesEnvironment]);
    table.add("unsetenv", "i:p", Local, Shape, [ChangesEnvironment]);
    table.add("putenv", "i:p", Local, Shape, [Keeps(0), ChangesEnvironment]);
    table.add("clearenv", "i:", Local, Shape, [ChangesEnvironment]);

    let bytes = || arg(1).times(arg(2));
    let may_hold_pointers = arg(2).bits(7).is_zero();
    let permutes = Permutes { at: 0, length: may_hold_pointers.then(bytes()) };
    let sorts = vec![Calls(3), Keeps(0), permutes, updates(arg(0), arg(1).more_than(1).then(bytes()))];
    table.add("qsort", "v:pllp", Local, Nothing, sorts.clone());
    table.add("qsort_r", "v:pllpp", Local, Nothing, [vec![Keeps(4), Passes(4)], sorts].concat());
    table.add("bsearch", "p:ppllp", Local, Inside(1), [Calls(4), Keeps(0), Keeps(1), Passes(0), Passes(1)]);

    table.add("atexit at_quick_exit", "i:p", Local, Shape, [Calls(0)]);
    table.add("on_exit", "i:pp", Local, Shape, [Calls(0), Keeps(1), Passes(1)]);
    table.add("exit quick_exit", "v:i", System, Nothing, []);
    table.add("abort", "v:", System, Nothing, []);
}

fn memory(table: &mut Table) {
    let block = |size| Heap { size, zeroed: false };
    table.add("malloc", "p:l", Local, block(arg(0)), []);
    table.add("valloc", "p:l", Local, block(arg(0)), [Aligns { block: RESULT, boundary: PAGE_BYTES.into() }]);
    table.add("aligned_alloc memalign", "p:ll", Local, block(arg(1)), [Aligns { block: RESULT, boundary: arg(0) }]);
    table.add("calloc", "p:ll", Local, Heap { size: arg(0).times(arg(1)), zeroed: true }, []);
    let aligned = [
        initialises(arg(0), on_success(8)),
        updates(arg(0), on_success(arg(2).is_zero().then(8))),
        Allocates { at: 0, size: on_success(arg(2)) },
        Aligns { block: arg(0).load(8), boundary: on_success(arg(2).then(arg(1))) },
    ];
    table.add("posix_memalign", "i:pll", Local, Shape, aligned);
    table.add("realloc", "p:pl", Local, Resized { size: arg(1) }, []);
    table.add("reallocarray", "p:pll", Local, Resized { size: arg(1).times(arg(2)) }, []);
    // Before glibc 2.33, `free` could set errno.
    table.add("free", "v:p", Local, Nothing, [Frees(0)]);
    table.add("malloc_usable_size", "l:p", Pure, Shape, [Extends]);
    table.add("malloc_trim", "i:l", Local, Shape, []);
}

/// Stores where a numeral ends.
pub(super) fn ends() -> [Effect; 2] {
    [bounds(end_of_numeral(), 1, ALL), points(arg(1), arg(0))]
}

/// With a base that is none, the place for the end is left alone.
pub(super) fn ends_in_base() -> [Effect; 2] {
    let is_base = arg(2).more_than(-1).then(arg(2).less_than(37)).then(arg(2).equals(1).is_zero());
    [bounds(end_of_numeral(), 1, ALL), Points { at: is_base.then(arg(1)), into: arg(0), position: end_of_numeral() }]
}

fn numbers(table: &mut Table) {
    // These stop at the first byte that does not fit, and old code relies on that with fields that have no NUL.
    let integer = |signed| Computed(Formula::ParseInteger { signed });
    table.add("atoi", "i:p", Local, integer(true), []);
    table.add("atol atoll", "l:p", Local, integer(true), []);
    table.add("atof", "d:p", Local, Computed(Formula::ParseFloat), []);
    let signed = "strtol strtoll strtoq strtoimax __isoc23_strtol __isoc23_strtoll __isoc23_strtoimax";
    let unsigned = "strtoul strtoull strtouq strtoumax __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax";
    table.add(signed, "l:ppi", Local, integer(true), ends_in_base());
    table.add(unsigned, "l:ppi", Local, integer(false), ends_in_base());
    table.add("strtod", "d:pp", Local, Computed(Formula::ParseFloat), ends());
    table.add("strtof", "f:pp", Local, Computed(Formula::ParseFloat), ends());
    table.add("strtold", "e:pp", Local, Input, ends());

    table.add("abs", "i:i", Pure, Computed(Formula::Absolute), []);
    table.add("labs llabs imaxabs", "l:l", Pure, Computed(Formula::Absolute), []);
    table.add("div", "l:ii", Pure, Computed(Formula::Divide), []);
    table.add("ldiv lldiv imaxdiv", "?:ll", Pure, Computed(Formula::Divide), []);

    let below_two_to_the_31 = || InputBetween(0, i32::MAX as u64);
    table.add("rand", "i:", Pure, below_two_to_the_31(), [StirsGenerator]);
    table.add("rand_r", "i:p", Pure, below_two_to_the_31(), [fills(arg(0), 4)]);
    table.add("random", "l:", Pure, below_two_to_the_31(), [StirsGenerator]);
    table.add("lrand48", "l:", Pure, below_two_to_the_31(), []);
    table.add("mrand48", "l:", Pure, Input, []);
    table.add("drand48", "d:", Pure, InputBetween(0, 1f64.to_bits() - 1), []);
    table.add("srand srandom", "v:i", Pure, Nothing, [StirsGenerator]);
    table.add("srand48", "v:l", Pure, Nothing, []);
    table.add("initstate", "p:ipl", Local, Foreign, [StirsGenerator, Shares(1)]);
    table.add("setstate", "p:p", Local, Foreign, [StirsGenerator, Shares(0)]);
    table.add("arc4random", "i:", Local, Input, []);
    table.add("arc4random_uniform", "i:i", Local, Input, []);
    table.add("arc4random_buf", "v:pl", Local, Nothing, [fills(arg(0), arg(1))]);
}
