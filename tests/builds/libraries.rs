//! Static and shared libraries, plug-ins and partial links.

use crate::project::{MAIN, assert_builds};
use crate::support::{CLANG, Sandbox};

#[test]
fn a_static_library() {
    assert_builds(
        "retrocheck cc -O2 -c fee.c; ar rcs libfee.a fee.o; strip -S libfee.a
         retrocheck cc main.c -L. -lfee -o program",
    );
}

#[test]
fn a_shared_library_exports_only_what_it_is_told_to() {
    for flags in ["-fvisibility=hidden", "-Wl,--version-script=fee.map,-z,defs"] {
        let sandbox = assert_builds(&format!(
            "echo 'FEE_1 {{ global: fee; local: *; }};' > fee.map
             retrocheck cc -O2 -fPIC -shared {flags} fee.c -o libfee.so
             retrocheck cc main.c -L. -lfee -Wl,-rpath,'$ORIGIN' -o program"
        ));
        // GNU ld lists the bounds of a section even when they are hidden, and the loader then ignores them.
        let exported = sandbox
            .shell("readelf -W --dyn-syms libfee.so | awk '$6 == \"DEFAULT\" && $7 + 0 { print $8 }' | cut -d@ -f1");
        assert_eq!(exported, "fee\n", "{flags}");
    }
}

#[test]
fn a_plug_in_is_loaded_and_unloaded() {
    let sandbox = Sandbox::with_project();
    let loading = "void *plug_in = dlopen(\"./fee.so\", RTLD_NOW);
        int due = ((int (*)(int))dlsym(plug_in, \"fee\"))(atoi(argv[1]));
        dlclose(plug_in);";
    sandbox.write("main.c", format!("#include <dlfcn.h>\n{}", MAIN.replace("int due = fee(atoi(argv[1]));", loading)));
    sandbox.shell("retrocheck cc -O2 -fPIC -shared fee.c -o fee.so; retrocheck cc -O2 main.c -o program");
    sandbox.assert_records("program");
}

#[test]
fn a_recorded_library_works_in_a_plain_program() {
    let sandbox = Sandbox::with_project();
    let script = format!(
        "retrocheck cc -O2 -fPIC -shared fee.c -o libfee.so; {CLANG} main.c ./libfee.so -o program; rm main.c
         ./program 3; ./program 30"
    );
    assert_eq!(sandbox.shell(&script), "5\n15\n");
    assert_eq!(sandbox.take_verdicts(), "light=holds light=violated");
}

#[test]
fn a_partial_link_of_recorded_objects() {
    assert_builds("retrocheck cc -r main.c fee.c -o both.o; retrocheck cc both.o -o program");
}

#[test]
fn an_unrecorded_part_of_a_merged_object_may_change_what_it_names() {
    let source = "int level;
        void raise_level(void);
        int main(void) {
            level = 1;
            raise_level();
            //@ assert unchanged: level == 1;
            return level != 7;
        }";
    for linker in ["ld -r", "retrocheck cc -r"] {
        let sandbox = Sandbox::new();
        sandbox.write("main.c", source);
        sandbox.write("raise.c", "extern int level; void raise_level(void) { level = 7; }");
        sandbox.shell(&format!(
            "retrocheck cc -c main.c; {CLANG} -c raise.c; {linker} main.o raise.o -o both.o
             retrocheck cc both.o -o program; ./program"
        ));
        assert_eq!(sandbox.take_verdicts(), "unchanged=possible", "{linker}");
    }
}

#[test]
fn a_binary_has_one_copy_of_a_header_however_its_objects_reach_the_link() {
    let sandbox = Sandbox::with_project();
    // Random names, which no compression makes small.
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = || {
        let [name, member, value] = [(); 3].map(|()| random.u64(..));
        format!("#define M{name} {value}\ntypedef struct s{name} {{ int m{member}; }} t{name};\n")
    };
    sandbox.write("large.h", String::from_iter((0..3000).map(|_| line())));
    sandbox.write("earlier.h", String::from_iter((0..20).map(|_| line())));
    sandbox.shell(
        "retrocheck cc -c main.c -include large.h; retrocheck cc -c fee.c -o lean.o
         retrocheck cc -c fee.c -include earlier.h -include large.h",
    );
    let archive_size = |script: &str| {
        sandbox.shell(script);
        let size: u64 = sandbox.shell("./program 3 >&2; cat .retrocheck/modules/* | wc -c").trim().parse().unwrap();
        sandbox.assert_records("program");
        size
    };
    let with_one_copy = archive_size("retrocheck cc main.o lean.o -o program");
    for script in [
        "retrocheck cc main.o fee.o -Wl,--gc-sections -o program",
        "ar rcs libfee.a fee.o; strip --strip-unneeded libfee.a; retrocheck cc main.o libfee.a -o program",
        "ld -r main.o fee.o -o both.o; retrocheck cc both.o -o program",
    ] {
        let size = archive_size(script);
        assert!(size < with_one_copy * 5 / 4, "{script}: {size} bytes, against {with_one_copy}");
    }
}
