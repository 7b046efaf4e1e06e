use std::process::Command;

use retrocheck_program::source::{LoopPlaces, Meaning, Place, PlaceId, Role, Scope, StatementKind, Type, TypeId};

use super::*;

/// A unit in a folder of its own. `HERE` and `NOWHERE` comments in it say where places are expected.
struct Unit {
    scratch: Scratch,
    main: PathBuf,
}

const HERE: &str = "/*+*/";
const NOWHERE: &str = "/*-*/";

impl Unit {
    fn new(main: &str, headers: &[(&str, &str)]) -> Self {
        let scratch = Scratch::new().unwrap();
        let path = scratch.folder().join("mäin; file.c");
        std::fs::write(&path, main).unwrap();
        headers.iter().for_each(|(name, text)| std::fs::write(scratch.folder().join(name), text).unwrap());
        Self { scratch, main: path }
    }

    fn model(&self) -> SourceModel {
        index_source(&self.main, &[]).unwrap()
    }

    /// The exit status of the program, built from the real source or from the marked copies.
    fn status(&self, marked: bool) -> Option<i32> {
        let source = Source { path: self.main.clone(), piped: None, is_preprocessed: false, flags: Vec::new() };
        let dry_run = Clang::new(&self.scratch).arg(&self.main).dry_run().unwrap();
        let index = SourceIndex::take(&source, &dry_run.installation).unwrap();
        let copies = if marked { index.marked_copies(&Marking::default()) } else { Vec::new() };
        let program = self.scratch.path("exe");
        let clang = source.feed(Clang::new(&self.scratch).args(["-w", "-o"]).arg(&program), &copies, &self.scratch);
        clang.unwrap().product(|| "build".into()).unwrap();
        Command::new(program).status().unwrap().code()
    }

    fn check_places(&self) -> SourceModel {
        let model = self.model();
        for (number, file) in model.files.iter().enumerate() {
            for (comment, expected) in [(HERE, true), (NOWHERE, false)] {
                for offset in memchr::memmem::find_iter(&file.text, comment) {
                    let holds = |place: &Place| {
                        place.role == Role::Written && (place.gap.start..place.gap.end).contains(&(offset as u32))
                    };
                    let found = model.places.iter().any(|place| place.file.0 == number as u32 && holds(place));
                    assert_eq!(found, expected, "after: {}", String::from_utf8_lossy(&file.text[..offset]));
                }
            }
        }
        assert_eq!(self.status(true), self.status(false));
        model
    }
}

/// The place whose gap holds `text`.
fn place<'a>(model: &'a SourceModel, text: &str) -> &'a Place {
    let gap =
        |place: &Place| &model.files[place.file.0 as usize].text[place.gap.start as usize..place.gap.end as usize];
    model.places.iter().find(|place| memchr::memmem::find(gap(place), text.as_bytes()).is_some()).unwrap()
}

fn meaning<'a>(model: &'a SourceModel, scope: Scope, name: &str) -> Option<&'a Meaning> {
    model.visible(scope).find(|declaration| declaration.name == name).map(|declaration| &declaration.meaning)
}

fn type_of(model: &SourceModel, scope: Scope, name: &str) -> TypeId {
    match *meaning(model, scope, name).unwrap() {
        Meaning::Local { ty, .. } | Meaning::Global { ty, .. } | Meaning::Enumerator { ty, .. } => ty,
        Meaning::Typedef(ty) | Meaning::Tag(ty) => ty,
    }
}

fn definition<'a>(model: &'a SourceModel, count: u32, name: &str) -> Option<&'a str> {
    model.macros[..count as usize].iter().rfind(|directive| directive.name == name)?.definition.as_deref()
}

#[test]
fn a_place_is_wherever_a_statement_could_stand() {
    let source = "int main(int n, char **v) { /*+*/ int r = /*-*/ 0; /*+*/
        if (n > 5) /*+*/ if (n > 6) /*+*/ r = 1; /*-*/ else /*+*/ r = 2; /*+*/
        if (n) /*+*/ r += 3; else /*+*/ if (r) { /*+*/ } else /*+*/ ;
        for (int i = 0; /*-*/ i < 3; i++) /*+*/ r += i; /*+*/
        do/*+*/r++; /*-*/ while (r < 9); /*+*/
        while (r < 12) { /*+*/ r++; /*+*/ } /*+*/
        switch (n) { case 0: /*+*/ case 1 ... 2: /*+*/ r++; /*+*/ __attribute__((fallthrough)); /*+*/ default: /*+*/ r++; }
        if (n > 5) /*+*/ inner: /*+*/ r = 100;
        switch (n) /*+*/ case 7: /*+*/ r = 101;
        { last: /*+*/ }
        late: /*+*/ int k = (int){4}; /*+*/
        return r + k; /*+*/ }";
    let model = Unit::new(source, &[]).check_places();
    let text = |is_wanted: fn(&StatementKind) -> bool| {
        let next = model.places.iter().filter_map(|place| place.next.as_ref()).find(|next| is_wanted(&next.kind));
        next.map(|next| &source[next.span.start as usize..next.span.end as usize]).unwrap()
    };
    assert_eq!(text(|it| matches!(it, StatementKind::Loop { .. })), "for (int i = 0; /*-*/ i < 3; i++) /*+*/ r += i;");
    assert_eq!(text(|it| *it == StatementKind::Label("inner".into())), "inner: /*+*/ r = 100;");
}

#[test]
fn a_loop_is_marked_before_its_test_unless_a_macro_hides_that() {
    let source = "
        #define EACH(i) for (int i = 0; i < 3; i++)
        #define NOTHING
        int main(void) { int r = 0;
            /*a*/ for (int i = 0; /*a test*/ i < 3; i++) /*a body*/ r += i;
            /*b*/ while (/*b test*/ r < 9) { /*b body*/ r++; }
            /*c*/ do { /*c body*/ r++; } while (/*c test*/ r < 12);
            /*d*/ for (; NOTHING; NOTHING) { /*d body*/ /*d test*/ if (r++ > 14) break; }
            /*e*/ EACH(i) r++;
            /*f*/ for (struct { int a; int b; } s = {0, 2}; s.a < s.b; s.a++) r++;
            return r; }";
    let model = Unit::new(source, &[]).check_places();
    let id = |text: &str| {
        let wanted = place(&model, text);
        PlaceId(model.places.iter().position(|it| it.role == wanted.role && it.gap == wanted.gap).unwrap() as u32)
    };
    let before = |name: &str| {
        let gap = place(&model, &format!("/*{name}*/")).gap;
        PlaceId(model.places.iter().position(|it| it.role == Role::Written && it.gap == gap).unwrap() as u32)
    };
    for (name, head) in [("a", "test"), ("b", "test"), ("c", "body"), ("d", "body")] {
        let [head, test, iteration] = [head, "test", "body"].map(|part| id(&format!("/*{name} {part}*/")));
        assert_eq!(model.loop_places(before(name)), Some(LoopPlaces { head, test, iteration }), "{name}");
    }
    assert!(meaning(&model, place(&model, "/*a test*/").scope, "i").is_some());
    assert_eq!(model.end_place(before("a")), Some(before("b")));
    assert_eq!([model.loop_places(before("e")), model.loop_places(before("f"))], [None, None]);
}

#[test]
fn a_macro_is_never_split() {
    let source = "
        #define TWO(a, b) a; b
        #define WRAP(s) do s while (0)
        #define EACH(i) for (int i = 0; i < 3; i++)
        #define ADD(x) r += x
        #define NOTHING(x)
        #define elif else if
        #define BEGIN {
        #define END r++; }
        #define DEFINE(name) int name(void) { return 1; }
        DEFINE(one)
        int main(void) { int r = 0; /*+*/
            TWO(r++, /*-*/ r++); /*+*/
            if (r > 9) /*+*/ TWO(r++, r++); /*+*/
            WRAP({ /*-*/ r++; /*-*/ }); /*+*/
            EACH(i) /*+*/ ADD(i); /*+*/
            NOTHING(r; r); /*+*/ NOTHING(r) /*+*/ r++;
            if (r > 99) r = 0; /*-*/ elif (r) /*+*/ r++;
            if (r) BEGIN /*+*/ r++; /*+*/ END /*+*/
            switch (r) { case 1: /*+*/ NOTHING(1); }
            return r + one(); }";
    Unit::new(source, &[]).check_places();
}

#[test]
fn braces_and_else_are_added_only_where_a_statement_certainly_ends() {
    let source = "
        #define TWO(a, b) a; b
        #define BLOCK { r += 2; }
        #define elif else if
        int main(int n, char **v) { int r = 0;
            if (n) if (n > 5) r = 1;
            if (n > 5) TWO(r += 4, r += 8);
            if (n > 5) BLOCK;
            if (n > 5) r = 0; elif (n) r += 16;
            while (r < 40) do r++; while (r % 8);
            return ({ if (n > 5) r = 0; r; }); }";
    let model = Unit::new(source, &[]).check_places();
    let added = model.places.iter().filter_map(|place| match place.role {
        Role::Written | Role::Test(_) | Role::Step => None,
        Role::EndOfBody(start) => Some(format!("end of {}", &source[start as usize..place.gap.start as usize])),
        Role::AbsentElse(start) => Some(format!("else of {}", &source[start as usize..place.gap.start as usize])),
    });
    let expected = [
        "end of r = 1;",
        "else of if (n > 5) r = 1;",
        "end of if (n > 5) r = 1;",
        "else of if (n) if (n > 5) r = 1;",
        "else of if (n > 5) BLOCK",
        "end of r += 16;",
        "else of elif (n) r += 16;",
        "end of r++;",
        "end of do r++; while (r % 8);",
        "end of r = 0;",
        "else of if (n > 5) r = 0;",
    ];
    assert_eq!(Vec::from_iter(added), expected);
}

#[test]
fn what_must_stay_together_does() {
    let source = "
        static int freed;
        static void release(int *p) { freed += *p; }
        __attribute__((naked)) void bare(void) { /*-*/ __asm__(\"ret\"); }
        int main(void) { /*-*/ __label__ out; /*+*/
            int r = ({ /*+*/ int t = 2; /*+*/ t + 1; /*-*/ });
            { /*+*/ __attribute__((cleanup(release))) /*-*/ int held = 5; /*+*/ }
            /*+*/ __extension__ /*-*/ long long wide = 1;
            {
                #pragma STDC FP_CONTRACT OFF
                /*+*/ r++;
            }
            /*+*/
            #pragma unroll
            for (int i = 0; i < 2; i++) /*+*/ r++;
            out: __attribute__((unused)) /*+*/ r++;
            return r + freed + wide; }";
    Unit::new(source, &[]).check_places();
}

#[test]
fn gaps_span_directives_and_stop_at_includes() {
    let source = "\u{feff}int main(void) {\r\n\tint r = 1; /*+*/\r\n#if 0\r\n it's dead;\r\n#else\r\n /*+*/ r++;\r\n\
        #endif\r\n#define LONG \\\r\n r = 50;\r\n /*+*/\r\n#include \"step.inc\"\r\n /*+*/ return r * __LINE__;\r\n}";
    let model = Unit::new(source, &[("step.inc", "r *= 3;\n")]).check_places();
    let [skipped] = model.files[0].skipped[..] else { panic!("{:?}", model.files[0].skipped) };
    assert!(source[skipped.start as usize..skipped.end as usize].starts_with("#if 0\r\n it's dead;"));
}

#[test]
fn a_header_included_twice_has_only_the_places_that_both_agree_on() {
    let header = "static int NAME(int r) { /*+*/ r++; /*+*/ STEP /*-*/ r *= 2; /*+*/\n\
        #ifdef SECOND\n r++; /*+*/\n#endif\n return r; }\n#undef NAME\n#undef STEP\n";
    let source = "#define NAME a\n#define STEP r++;\n#include \"twice.h\"\n\
        #define SECOND\n#define NAME b\n#define STEP if (r > 50)\n#include \"twice.h\"\n\
        int main(void) { return a(1) + b(1); }";
    let model = Unit::new(source, &[("twice.h", header)]).check_places();
    assert_eq!(model.files[1].skipped, []);
    let first_places = [0, 1].map(|number| model.places.iter().find(|place| place.function.0 == number).unwrap());
    assert_eq!(first_places[0].marker, first_places[1].marker);
    assert_eq!(first_places.map(|place| definition(&model, place.macros, "NAME")), [Some(" a"), Some(" b")]);
    assert_eq!([0, 1].map(|index| definition(&model, model.functions[index].macros, "NAME")), [Some(" a"), Some(" b")]);
}

#[test]
fn no_marker_relies_on_a_word_that_is_a_macro() {
    Unit::new("#define __asm__(x)\nint main(void) { /*-*/ return 3; }", &[]).check_places();
}

#[test]
fn scopes_nest_as_in_c() {
    let source = "
        enum { UNUSED = -7, BIG = 0xffffffffu }; extern int table[]; int renamed __asm__(\"other\"); int level;
        int f(int level, int row[4]) { /*a*/
            for (int i = 0; ; ) { static char level; extern long outside; /*b*/ }
            /*c*/ __typeof__(row) alias; int copy[4]; (void)sizeof(enum { HIDDEN = 3 }); /*d*/ }
        int table[9];";
    let model = Unit::new(source, &[]).model();
    let [a, b, c, d] = ["/*a*/", "/*b*/", "/*c*/", "/*d*/"].map(|comment| place(&model, comment).scope);
    let local = |scope, name| match meaning(&model, scope, name) {
        Some(Meaning::Local { local, .. }) => Some(local.0),
        _ => None,
    };
    assert_eq!([a, b, c, model.file_scope].map(|scope| local(scope, "level")), [Some(0), Some(3), Some(0), None]);
    assert_eq!([a, b, c].map(|scope| local(scope, "i")), [None, Some(2), None]);
    assert!(matches!(meaning(&model, b, "outside"), Some(Meaning::Global { .. })));
    assert_eq!(meaning(&model, c, "outside"), None);
    assert!(matches!(meaning(&model, a, "UNUSED"), Some(Meaning::Enumerator { value: -7, .. })));
    assert!(matches!(meaning(&model, a, "BIG"), Some(Meaning::Enumerator { value: 0xffff_ffff, .. })));
    assert!(matches!(meaning(&model, d, "HIDDEN"), Some(Meaning::Enumerator { value: 3, .. })));
    assert!(matches!(meaning(&model, a, "renamed"), Some(Meaning::Global { symbol, .. }) if symbol == "other"));

    let ty = |scope, name| model.ty(type_of(&model, scope, name));
    assert!(matches!(ty(a, "table"), Type::Array { length: None, .. }));
    assert!(matches!(ty(model.file_scope, "table"), Type::Array { length: Some(9), .. }));
    assert!(matches!(
        [ty(d, "row"), ty(d, "alias"), ty(d, "copy")],
        [Type::Pointer(_), Type::Pointer(_), Type::Array { .. }]
    ));
    let locals: Vec<_> =
        model.functions[0].locals.iter().map(|local| (&*local.name, local.line, local.is_static)).collect();
    assert_eq!(locals[1..4], [("row", 3, false), ("i", 4, false), ("level", 4, true)]);
}

#[test]
fn a_local_is_on_the_line_that_debug_information_gives() {
    let source = "#define D(n) int n, fixed;\n#line 70\nvoid f(void) {\nD(\ngiven) }";
    let model = Unit::new(source, &[]).model();
    let lines: Vec<_> = model.functions[0].locals.iter().map(|local| (&*local.name, local.line)).collect();
    assert_eq!(lines, [("given", 72), ("fixed", 71)]);
}

#[test]
fn records_have_their_layout() {
    let source = "struct node; typedef struct { const struct node *next; } list; struct hidden *opaque;
        struct node { char tag; unsigned : 3, bits : 5; union { _Atomic long n; struct inner { int x; } in; }; list rest; };";
    let model = Unit::new(source, &[]).model();
    let record = |id| if let Type::Record(record) = model.ty(id) { record } else { panic!("{:?}", model.ty(id)) };
    let id = type_of(&model, model.file_scope, "node");
    let node = record(id);
    let fields: Vec<_> = node.fields.iter().map(|field| (&*field.name, field.bit_offset, field.bits)).collect();
    assert_eq!(fields, [("tag", 0, None), ("bits", 11, Some(5)), ("", 64, None), ("rest", 128, None)]);
    assert_eq!((&*node.name, node.bytes), ("struct node", Some(24)));
    assert!(matches!(model.ty(record(node.fields[2].ty).fields[0].ty), Type::Integer { bytes: 8, signed: true, .. }));
    assert_eq!(*model.ty(record(node.fields[3].ty).fields[0].ty), Type::Pointer(id));
    assert_eq!(record(type_of(&model, model.file_scope, "inner")).bytes, Some(4));
    assert_eq!(record(type_of(&model, model.file_scope, "hidden")).bytes, None);
    assert_eq!(model.declarations.iter().filter(|declaration| declaration.name == "list").count(), 1);
}

#[test]
fn macros_are_those_in_force_at_the_place() {
    let source = "#include <limits.h>\n#define N 1\n#define TWICE(x, ...) ((x) * 2)\nvoid f(void) { /*a*/ ;\n\
        #pragma push_macro(\"N\")\n#undef N\n#define N 2\n /*b*/ ;\n#pragma pop_macro(\"N\")\n /*c*/ ;\n#undef N\n /*d*/ }";
    let unit = Unit::new(source, &[]);
    let model = index_source(&unit.main, &["-DGIVEN=3".into()]).unwrap();
    let counts = ["/*a*/", "/*b*/", "/*c*/", "/*d*/"].map(|comment| place(&model, comment).macros);
    assert_eq!(counts.map(|count| definition(&model, count, "N")), [Some(" 1"), Some(" 2"), Some(" 1"), None]);
    let on_entry = |name| definition(&model, model.functions[0].macros, name);
    assert_eq!(
        ["TWICE", "GIVEN", "__INT_MAX__"].map(on_entry),
        [Some("(x,...) ((x) * 2)"), Some(" 3"), Some(" 2147483647")]
    );
    assert!(on_entry("INT_MAX").is_some());
}

#[test]
fn a_long_chain_of_else_if_fits_the_stack() {
    let arms: String = (0..5000).map(|arm| format!("if (n == {arm}) return 1; else\n")).collect();
    let model = Unit::new(&format!("int f(int n) {{ {arms} return 0; }}"), &[]).model();
    let returns =
        model.places.iter().filter_map(|place| place.next.as_ref()).filter(|next| next.span.end - next.span.start == 9);
    assert_eq!(returns.count(), 5001);
}

#[test]
fn a_mistake_in_the_source_is_an_error() {
    let error = index_source(&Unit::new("int f(void) { return x; }", &[]).main, &[]).unwrap_err();
    assert!(error.to_string().contains("undeclared identifier 'x'"), "{error}");
}
