//! The steps of a build that send a name somewhere else than its source suggests.

use crate::support::{CLANG, Sandbox};

const DRAWS: &str = "#include <stdlib.h>
int main(void) {
    int drawn = rand();
    //@ assert mocked: drawn == -7;
    return drawn != -7;
}";

/// The verdicts after a script that builds and runs `main.c` with `other.c`.
fn verdicts(main: &str, other: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", main);
    sandbox.write("other.c", other);
    sandbox.shell(script);
    sandbox.verdicts()
}

#[test]
fn a_member_of_an_archive_is_read_wherever_it_lies() {
    // The archive's index comes first, so these names move the member.
    for padding in ["a", "abc", "abcde", "abcdefg"] {
        let mock = format!("int {padding}; int rand(void) {{ return -7; }}");
        let script = format!("{CLANG} -c other.c; ar rc lib.a other.o; retrocheck cc main.c lib.a -o main; ./main");
        assert_eq!(verdicts(DRAWS, &mock, &script), "mocked=possible", "{padding}");
    }
}

#[test]
fn an_archive_is_found_where_the_linker_finds_it() {
    for inputs in ["-L=$PWD/mocks -lmock", "folders.ld -lmock"] {
        let script = format!(
            "{CLANG} -c other.c; mkdir mocks; ar rc mocks/libmock.a other.o; echo 'SEARCH_DIR(mocks)' > folders.ld
             retrocheck cc main.c {inputs} -o main; ./main"
        );
        assert_eq!(verdicts(DRAWS, "int rand(void) { return -7; }", &script), "mocked=possible", "{inputs}");
    }
}

#[test]
fn an_executable_that_exports_nothing_sees_what_is_preloaded() {
    let script = format!(
        "{CLANG} -shared -fPIC other.c -o mock.so; retrocheck cc -no-pie -fno-pic main.c -o main
         LD_PRELOAD=./mock.so ./main"
    );
    assert_eq!(verdicts(DRAWS, "int rand(void) { return -7; }", &script), "mocked=possible");
}

#[test]
fn a_library_that_exports_nothing_may_write_a_global() {
    let main = "int level; int main(void) {\n//@ assert raised: level == 3;\nreturn level - 3; }";
    let script = format!(
        "{CLANG} -shared -fPIC other.c -o hook.so; retrocheck cc -rdynamic main.c -o main; LD_PRELOAD=./hook.so ./main"
    );
    for variable in ["level", "*(int *)dlsym(0, \"level\")"] {
        let library = format!(
            "#include <dlfcn.h>\nextern int level;
             __attribute__((constructor)) static void start(void) {{ {variable} = 3; }}"
        );
        assert_eq!(verdicts(main, &library, &script), "raised=possible", "{variable}");
    }
}

#[test]
fn a_recorded_archive_leaves_the_globals_known() {
    let main = "extern int rate; int main(void) {\n//@ assert first: rate == 2;\nreturn rate - 2; }";
    let script = "retrocheck cc -c other.c; ar rc lib.a other.o; retrocheck cc main.c lib.a -o main; ./main";
    for padding in ["a", "abc", "abcde", "abcdefg"] {
        assert_eq!(verdicts(main, &format!("int {padding}, rate = 2;"), script), "first=holds", "{padding}");
    }
}

#[test]
fn a_name_that_was_changed_in_the_object_is_not_libcs() {
    for edit in ["objcopy --redefine-sym rand=__wrap_rand main.o edited.o", "ld -r --wrap=rand main.o -o edited.o"] {
        let script = format!(
            "retrocheck cc -c main.c; {CLANG} -c other.c; {edit}; retrocheck cc edited.o other.o -o main; ./main"
        );
        assert_eq!(verdicts(DRAWS, "int __wrap_rand(void) { return -7; }", &script), "mocked=possible", "{edit}");
    }
}

#[test]
fn a_weak_use_stays_null_when_a_library_is_loaded_later() {
    let main = "#include <dlfcn.h>
        __attribute__((weak)) extern int hook(void), level;
        int main(void) {
            int found = (hook != 0) + (&level != 0);
            //@ assert absent: found == 0;
            return found + ((int (*)(void))dlsym(dlopen(\"./lib.so\", RTLD_NOW), \"hook\"))();
        }";
    let script = "retrocheck cc -shared -fPIC other.c -o lib.so; retrocheck cc main.c -o main; ./main";
    assert_eq!(verdicts(main, "int level; int hook(void) { return level; }", script), "absent=possible");
}

#[test]
fn a_symbolic_library_does_not_use_the_executables_copy() {
    let main = "extern int count;
        void (*counter(void))(void);
        int main(void) {
            void (*bump)(void) = counter();
            count = 10;
            bump();
            //@ assert apart: count == 10;
            return count != 10;
        }";
    let library = "int count; static void bump(void) { count++; } void (*counter(void))(void) { return bump; }";
    let script = "retrocheck cc -shared -fPIC -Wl,-Bsymbolic other.c -o lib.so
                  retrocheck cc -fno-pic -no-pie main.c ./lib.so -o main; ./main";
    assert_eq!(verdicts(main, library, script), "apart=possible");
}

#[test]
fn a_variable_that_a_version_script_hides_is_not_libcs() {
    let main = "#include <unistd.h>
        int parse(void);
        int main(void) {
            //@ assert reports: opterr == 1;
            return opterr + parse() != 8;
        }";
    let script = "echo '{ global: parse; local: *; };' > exports
                  retrocheck cc -shared -fPIC -Wl,--version-script=exports other.c -o lib.so
                  retrocheck cc main.c ./lib.so -o main; ./main";
    assert_eq!(verdicts(main, "int opterr = 7; int parse(void) { return opterr; }", script), "reports=possible");
}

#[test]
fn a_narrow_value_is_the_low_bits_of_what_was_passed() {
    let main = "int of_flag();
        _Bool same();
        static __attribute__((noinline)) int of_byte(char byte) { return byte; }
        int main(int argc, char **argv) {
            int byte = ((int (*)())of_byte)(299 + argc), given = of_flag(299 + argc), returned = same(299 + argc);
            //@ assert low: byte == 44 && given == 0 && returned == 0;
            return byte != 44 || given != 0 || returned != 0;
        }";
    let other = "int of_flag(_Bool flag) { return flag; } int same(int n) { return n; }";
    assert_eq!(verdicts(main, other, "retrocheck cc -w -O2 main.c other.c -o main; ./main"), "low=holds");
}

#[test]
fn a_function_may_have_two_addresses() {
    let main = "int fee(void), (*own_fee(void))(void);
        int main(void) {
            int (*here)(void) = fee, (*there)(void) = own_fee();
            //@ assert same: here == there;
            return *(int (*volatile *)(void))&here == there;
        }";
    let library = "int fee(void) { return 1; }\nint (*own_fee(void))(void) { return fee; }";
    let script = "retrocheck cc -shared -fPIC -Wl,-Bsymbolic-functions other.c -o lib.so
        retrocheck cc -fno-pic -no-pie main.c ./lib.so -o main; ./main";
    assert_eq!(verdicts(main, library, script), "same=possible");
}

#[test]
fn the_compilers_own_routines_can_be_replaced() {
    let main = "int main(int argc, char **argv) {
            long share = ((__int128)argc << 70) / ((__int128)argc << 68);
            //@ assert exact: share == 4;
            return share != 9;
        }";
    let script = format!("{CLANG} -c other.c; retrocheck cc main.c other.o -o main; ./main");
    assert_eq!(verdicts(main, "__int128 __divti3(__int128 a, __int128 b) { return 9; }", &script), "exact=possible");
}

#[test]
fn an_archive_is_found_wherever_the_linker_searches() {
    let root =
        "mkdir -p root/usr/lib; ln -s /lib /lib64 root; ln -s /usr/lib/gcc /usr/lib/x86_64-linux-gnu root/usr/lib";
    for flag in ["--sysroot=root", "--sysroot root", "-Wl,-Y,root/usr/lib"] {
        let script = format!(
            "{root}; {CLANG} -c other.c; ar rc root/usr/lib/libmock.a other.o; retrocheck cc -c main.c
             retrocheck cc {flag} main.o -lmock -o main; rm -r root; ./main"
        );
        assert_eq!(verdicts(DRAWS, "int rand(void) { return -7; }", &script), "mocked=possible", "{flag}");
    }
}

#[test]
fn a_variable_that_was_renamed_in_the_object_is_not_known() {
    let main = "extern int left, right, other; extern __thread int own; int sum(void);
int main(void) {
    left = 5, right = 6, other = 7, own = 8;
    int seen = sum();
    //@ assert swapped: seen == 65;
    //@ assert untouched: other == 7 && own == 8;
    return seen != 65;
}";
    let other = "int left, right, other; __thread int own; int sum(void) { return left * 10 + right; }";
    let script = "retrocheck cc -c main.c other.c; objcopy --redefine-sym left=right --redefine-sym right=left main.o
                  retrocheck cc main.o other.o -o main; ./main";
    assert_eq!(verdicts(main, other, script), "swapped=possible untouched=holds");
}
