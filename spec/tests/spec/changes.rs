//! Warnings of what today's sources define otherwise than a build.

use crate::project::Project;

const HEADER: &str = "enum colour { RED, GREEN, BLUE };\ntypedef int money;\nstatic const int BASE = 10;\n";
const MAIN: &str = "#include \"rules.h\"
#define LARGE 0
#if LARGE
#define SIZE 9
#else
#define SIZE 2
#endif
#define FEE 3
static const int LIMIT = BASE + 1;
extern const int rates[];
static int top(void) { return LIMIT; }
int f(int x) {
    static const int step = 2;
    x += step;
    /*@ assert CLAIM; */
    return x;
}
";
const TABLE: &str = "const int rates[] = {1, 2};\n";

/// The names that are warned of, once `from` has become `to`.
fn warned(claim: &str, from: &str, to: &str) -> String {
    let (project, main) = (Project::new(), MAIN.replace("CLAIM", claim));
    let files = [("rules.h", HEADER), ("main.c", &main), ("table.c", TABLE)];
    files.iter().for_each(|(name, text)| _ = project.write(name, text));
    let build = project.build(&["main.c", "table.c"]);
    files.iter().for_each(|(name, text)| _ = project.write(name, text.replace(from, to)));
    let warnings = project.show(&project.bind("", &[&build]).unwrap()[0].warnings);
    let lines = warnings.lines().filter(|line| line.contains("is defined differently today"));
    Vec::from_iter(lines.filter_map(|line| line.split('`').nth(1))).join(" ")
}

#[test]
fn a_changed_definition_is_named_wherever_it_is() {
    assert_eq!(warned("x < LIMIT", "BASE + 1", "BASE + 2"), "LIMIT");
    assert_eq!(warned("x != BLUE", "RED, ", "RED, PINK, "), "BLUE");
    assert_eq!(warned("x < rates[1]", "{1, 2}", "{1, 3}"), "rates");
    assert_eq!(warned("(money)x > 0", "int money", "char money"), "money");
    assert_eq!(warned("x > step", "step = 2", "step = 3"), "step");
}

#[test]
fn so_is_one_that_a_name_depends_on() {
    assert_eq!(warned("x < LIMIT", "BASE = 10", "BASE = 20"), "BASE");
    assert_eq!(warned("x < top()", "BASE = 10", "BASE = 20"), "BASE");
}

#[test]
fn other_changes_are_not() {
    assert_eq!(warned("x != RED", "GREEN, ", "GREEN, PINK, "), "");
    assert_eq!(warned("x != BLUE", "GREEN, ", "GREEN = 1, "), "");
    assert_eq!(warned("x < LIMIT", "{1, 2}", "{1, 3}"), "");
    assert_eq!(warned("x < LIMIT", "BASE = 10", "BASE /* days */ =\n10"), "");
}

#[test]
fn a_macro_may_change_though_its_old_definition_stays() {
    assert_eq!(warned("x < SIZE", "LARGE 0", "LARGE 1"), "SIZE");
    assert_eq!(warned("x < FEE", "FEE 3", "FEE 3\n#undef FEE\n#define FEE 4"), "FEE");
    assert_eq!(warned("x < FEE", "#define FEE 3", "enum { FEE = 4 };"), "FEE");
    assert_eq!(warned("x < SIZE", "FEE 3", "FEE 4"), "");
}
