//! The functions in a precompiled header are recorded like any others.

use crate::support::Sandbox;

const HEADER: &str = "#include <limit.h>
static inline int clamp(int x) {
#ifdef LATER
    return 0;
#endif
    //@ assert small: x <= LIMIT;
    if (x > LIMIT) return LIMIT;
    return x;
}
";

#[test]
fn however_it_is_named_or_chained() {
    let ways = [
        ("$CC -Ilimits -x c-header all.h -o any", "-include-pch any"),
        ("$CC -Ilimits all.h -o all.h.pch", "-include all.h"),
        ("mkdir out; $CC -Ilimits -c all.h -o out/all.h.gch", "-include out/all.h"),
        ("$CC -Ilimits all.h -o a.pch; $CC -include-pch a.pch empty.h -o b.pch", "-include-pch b.pch"),
        ("$CC -Ilimits -include all.h empty.h -o b.pch", "-include-pch b.pch"),
        (
            "$CC -Ilimits -Xclang -include -Xclang all.h -x c-header empty.h -o b.pch",
            "-Xclang -include-pch -Xclang b.pch -Xclang -include -Xclang all.h",
        ),
    ];
    for (precompile, flags) in ways {
        let sandbox = Sandbox::new();
        sandbox.write("all.h", HEADER);
        sandbox.write("empty.h", "");
        sandbox.write("limits/limit.h", "enum { LIMIT = NINE };\n");
        sandbox.write("main.c", "int main(void) { return clamp(12) != NINE || LATER != 2; }\n");
        sandbox.shell(&format!(
            "CC='retrocheck cc -DNINE=9'; {precompile}; retrocheck cc -DLATER=2 {flags} main.c -o program; ./program"
        ));
        assert_eq!(sandbox.take_verdicts(), "small=violated", "{flags}");
    }
}
