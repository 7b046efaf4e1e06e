//! Input at and past the limits, and input at random.

use crate::project::Project;

const FUNCTION: &str =
    "#define M(x) (x)\nstruct s { struct s *n; int v; };\nint f(int x, int *a, struct s *p) {\n@\nreturn x;\n}\n";

/// The commands read and bind annotations on the main thread, whose stack is 8 MiB by default on Linux. A test's
/// thread has only 2 MiB.
const MAIN_STACK_BYTES: usize = 8 << 20;

#[test]
fn nesting_is_checked_up_to_the_limit_and_refused_past_it() {
    std::thread::Builder::new().stack_size(MAIN_STACK_BYTES).spawn(check_nesting).unwrap().join().unwrap();
}

fn check_nesting() {
    let project = Project::new();
    let build = project.write("f.c", FUNCTION.replace('@', "")).build(&["f.c"]);
    let bind = |condition: String| {
        project.write("f.c", FUNCTION.replace('@', &format!("//@ assert {condition};"))).bind("f.c", &[&build])
    };
    let shapes = [
        ("(", ")"),
        ("- ", ""),
        ("", " + x"),
        ("x ==> ", ""),
        ("(long)", ""),
        ("a[", "]"),
        ("x ? x : ", ""),
        ("\\let y = 1; ", ""),
    ];
    for (before, after) in shapes {
        let nested = |depth: usize| format!("{}x{}", before.repeat(depth), after.repeat(depth));
        assert_eq!(bind(nested(195)).unwrap()[0].bindings[0].sites.len(), 1, "{before}x{after}");
        assert!(bind(nested(5_000)).unwrap_err().contains("more than 200 levels"), "{before}x{after}");
    }
    assert!(bind(format!("x{}", " && x".repeat(20_000))).is_ok());
    assert!(bind(format!("x{}", " && x".repeat(30_000))).unwrap_err().contains("more than 50000 tokens"));
    assert!(bind(format!("{}x{}", "(0 < ".repeat(60), " < 1)".repeat(60))).unwrap_err().contains("too large"));
}

#[test]
fn random_annotations_never_panic() {
    let words: Vec<&str> =
        "x a p n v f i M int integer struct s sizeof 0 1.5 0x 'c' \"t\" ' \" ( ) ( ) [ ] { } . -> , ; : ? + - * & ! \
        < <= == && || ==> .. = \\forall \\exists \\let \\null \\ ∀ é # @ assert ghost with assuming \n //@ /*@ */"
            .split(' ')
            .collect();
    let project = Project::new();
    let build = project.write("f.c", FUNCTION.replace('@', "")).build(&["f.c"]);
    let mut random = fastrand::Rng::with_seed(1);
    let mut with_sites = 0;
    for _ in 0..4_000 {
        let text: Vec<&str> = (0..random.usize(1..7)).map(|_| words[random.usize(..words.len())]).collect();
        let text = text.join(if random.bool() { " " } else { "" });
        project.write("f.c", FUNCTION.replace('@', &format!("//@ assert {text};")));
        if let Ok(bounds) = project.bind("f.c", &[&build]) {
            with_sites += bounds[0].bindings.iter().filter(|binding| !binding.sites.is_empty()).count();
        }
    }
    assert!(with_sites > 50, "only {with_sites} got as far as the type checker");
}

#[test]
fn random_changes_to_each_kind_of_clause_never_panic() {
    let text = r"struct s { struct s *n ; int v ; } ; int g ;
        /*@ ghost int h = 0 ; global invariant gi : g >= h ; type invariant ti ( struct s t ) = t . v > 0 ;
            predicate same { K , L } ( int * a ) = \at ( * a , K ) == \at ( * a , L ) ;
            logic integer len ( struct s * p ) = p == \null ? 0 : 1 + len ( p -> n ) ;
            axiomatic A { logic real r ( integer i ) ; axiom z : r ( 0 ) == 0 ; } */
        /*@ requires \valid ( a + ( 0 .. x - 1 ) ) && \separated ( a , p ) ; assigns a [ 0 .. x ] , p -> v ;
            behavior b : assumes x > 0 ; ensures \result == \old ( len ( p ) ) && same { Pre , Post } ( a ) ;
            complete behaviors b ; disjoint behaviors ; */
        int f ( int x , int * a , struct s * p ) { top : ;
            /*@ c : x \in ( 1 .. 3 ) ; block each ; loop invariant \sum ( 0 , x , \lambda integer k ; a [ k ] ) >= 0 ;
                loop variant x ; loop assigns x ; */
            while ( x ) { /*@ ghost if ( x > 1 ) h += x ; */ x -- ; }
            /*@ for b : assert d : \at ( x , top ) > f ( 0 , a , p ) assuming < c > with [ f ] < each > ( c ==> d ) ; */
            return x ; }";
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_annotation =
        |&index: &usize| words[..=index].iter().rfind(|word| ["/*@", "*/"].contains(word)) == Some(&"/*@");
    let inside: Vec<usize> = (0..words.len()).filter(is_annotation).filter(|&index| words[index] != "/*@").collect();

    let project = Project::new();
    let build = project.write("f.c", words.join(" ")).build(&["f.c"]);
    project.bind("f.c", &[&build]).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut bound = 0;
    for _ in 0..4_000 {
        let mut changed = words.clone();
        for _ in 0..random.usize(1..4) {
            let other = words[*random.choice(&inside).unwrap()];
            changed[*random.choice(&inside).unwrap()] = if random.u8(..4) == 0 { "" } else { other };
        }
        bound += usize::from(project.write("f.c", changed.join(" ")).bind("f.c", &[&build]).is_ok());
    }
    assert!(bound > 50, "only {bound} were bound");
}

#[test]
fn random_edits_of_the_code_never_panic() {
    let text = "#if A\nint f(int x) {\n#else\nint f(long x) {\n#endif\nfor (int i = 0; i < x; i++) { if (i) x--; else { \
        /*@ assert a: x; */ } }\nswitch (x) { case 1: /*@ assert b: x; */ do x++; while (x); }\nout: /*@ assert c: x; */ return x; }\n";
    let pieces: [&[u8]; 14] = [
        b"{",
        b"}",
        b"(",
        b")",
        b";",
        b"\n#else\n",
        b"\n#if 0\n",
        b"\n#endif\n",
        b"\\\n",
        b"\"",
        b"/*",
        b"\xff",
        b" do ",
        b" for ",
    ];
    let project = Project::new();
    let build = project.write("f.c", text).build(&["f.c"]);
    let mut random = fastrand::Rng::with_seed(2);
    let mut bound = 0;
    for _ in 0..3_000 {
        let mut edited = text.as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..edited.len());
            let end = (start + random.usize(..8)).min(edited.len());
            edited.splice(start..end, random.choice(pieces).unwrap().iter().copied());
        }
        bound += usize::from(project.write("f.c", edited).bind("f.c", &[&build]).is_ok());
    }
    assert!(bound > 500, "only {bound} were bound");
}
