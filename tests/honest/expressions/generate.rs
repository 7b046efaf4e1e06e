//! Declarations, and expressions over them that C defines under `-fwrapv`.

use fastrand::Rng;

const INTEGERS: &[&str] = &[
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "wchar_t",
    "size_t",
    "enum small",
    "enum negative",
    "enum large",
];
const FLOATS: &[&str] = &["float", "double", "long double"];
const LITERALS: &str = r"0 1 2 7 255 256 65535 2147483647 2147483648 4294967295 0x7fffffff 0x80000000 0xffffffff 037777777777
    0u 1u 3U 1l 1ul 5LL 0x8000000000000000 9223372036854775807 18446744073709551615u 'a' '\0' '\177' '\200' '\377' '\xc9'
    'ab' '\377\376' L'a' L'\xffff' L'é' u'\xffff' U'\xffffffff' SMALL NEGATIVE LARGE INT_MIN UINT_MAX LONG_MIN CHAR_MIN
    CHAR_MAX WCHAR_MIN WCHAR_MAX SIZE_MAX UINT64_C(1) INT8_MIN LDBL_MANT_DIG";
const STRINGS: &[&str] =
    &[r#""\310é""#, r#"u8"\377x""#, r#"L"\xfff0\U0001f600""#, r#"u"\U0001f600""#, r#""é" U"\xffffffff""#];
const REALS: &[&str] = &["0.1", "0.1f", "0.1L", "0.29", "0.7f", "1e-3L", "2.5", "0x1.8p1", "16777217", "1.1L"];
const BINARY: &[&str] = &["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"];
const MEMBERS: usize = 7;
const VARIABLES: usize = 6;
const MACROS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Annotation,
    /// An annotation that uses it through a macro which is not constant.
    InMacro,
    CAssert,
}

pub struct Claim {
    pub text: String,
    pub form: Form,
}

pub struct Program {
    pub declarations: String,
    pub claims: Vec<Claim>,
}

struct Generator<'a> {
    random: &'a mut Rng,
    /// How many are defined so far.
    macros: usize,
    /// The members that are no bit-fields.
    whole_members: Vec<usize>,
    has_parameter: bool,
    has_variables: bool,
}

impl Program {
    pub fn new(random: &mut Rng) -> Self {
        let mut it = Generator { random, macros: 0, whole_members: vec![], has_parameter: false, has_variables: false };
        let mut lines =
            Vec::from_iter(["float", "limits", "stddef", "stdint"].map(|name| format!("#include <{name}.h>")));
        lines.push(
            "enum small { SMALL = 200 }; enum negative { NEGATIVE = -300 }; enum large { LARGE = 0x80000000 };".into(),
        );
        lines.push(format!("struct record {{ {} }};", String::from_iter((0..MEMBERS).map(|index| it.member(index)))));
        lines.push(format!(
            "struct record record = {{ {} }};",
            String::from_iter((0..MEMBERS).map(|_| it.literal() + ", "))
        ));
        lines.extend((0..VARIABLES).map(|index| format!("{} v{index} = {};", it.pick(INTEGERS), it.literal())));
        lines.extend(FLOATS.iter().enumerate().map(|(index, ty)| format!("{ty} real{index} = {};", it.pick(REALS))));
        lines.push("int zero;".into());
        while it.macros < MACROS {
            it.has_parameter = it.macros % 2 == 1;
            let (parameters, body) = (if it.has_parameter { "(x)" } else { "" }, it.expression(3));
            lines.push(format!("#define M{}{parameters} ({body})", it.macros));
            it.macros += 1;
        }
        it.has_parameter = false;
        let mut claims = Vec::new();
        for index in 0..MACROS {
            claims.push(Claim {
                text: it.use_of_macro(index),
                form: [Form::Annotation, Form::InMacro][it.random.usize(..2)],
            });
        }
        it.has_variables = true;
        for _ in 0..20 {
            claims.push(Claim { text: it.without_arithmetic(), form: Form::Annotation });
            claims.push(Claim { text: it.expression(3), form: Form::CAssert });
        }
        Self { declarations: lines.join("\n"), claims }
    }
}

impl Generator<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        crate::choices::pick(self.random, choices)
    }

    fn member(&mut self, index: usize) -> String {
        let (ty, width) =
            [("char", 8), ("int", 32), ("unsigned", 32), ("long", 64), ("unsigned long", 64)][self.random.usize(..5)];
        if index > 0 && self.random.bool() {
            let bits = if self.random.bool() { width.min(32) } else { self.random.u32(1..=width) };
            return format!("{ty} m{index} : {bits}; ");
        }
        self.whole_members.push(index);
        format!("{} m{index}; ", self.pick(INTEGERS))
    }

    fn literal(&mut self) -> String {
        self.pick(&Vec::from_iter(LITERALS.split_whitespace())).to_owned()
    }

    fn use_of_macro(&mut self, index: usize) -> String {
        if index.is_multiple_of(2) { format!("M{index}") } else { format!("M{index}({})", self.literal()) }
    }

    fn size(&mut self) -> String {
        let member = self.whole_members[self.random.usize(..self.whole_members.len())];
        match self.random.u8(..8) {
            0 => format!("sizeof({})", self.pick(INTEGERS)),
            1 => format!("sizeof({}[3])", self.pick(FLOATS)),
            2 => format!("sizeof({})", self.pick(STRINGS)),
            3 => format!("sizeof({})", self.pick(REALS)),
            4 => format!("sizeof({})", self.literal()),
            5 => format!("sizeof(record.m{} + {})", self.random.usize(..MEMBERS), self.literal()),
            6 => format!("offsetof(struct record, m{member})"),
            _ => "sizeof(struct record)".to_owned(),
        }
    }

    fn atom(&mut self) -> String {
        match self.random.u8(..9) {
            0 | 1 if self.has_parameter => "(x)".to_owned(),
            0 | 1 if self.has_variables => format!("v{}", self.random.usize(..VARIABLES)),
            2 if self.has_variables => format!("record.m{}", self.random.usize(..MEMBERS)),
            3 if self.has_variables => format!("({})[{}]", self.pick(STRINGS), self.random.u8(..2)),
            4 if self.macros > 0 => {
                let index = self.random.usize(..self.macros);
                self.use_of_macro(index)
            }
            5 => self.size(),
            _ => self.literal(),
        }
    }

    /// It means the same with mathematical integers.
    fn without_arithmetic(&mut self) -> String {
        match self.random.u8(..6) {
            0 => format!("(({})real{} == ({})0.1L)", self.pick(FLOATS), self.random.u8(..3), self.pick(FLOATS)),
            1 | 2 => format!("({}){}", self.pick(INTEGERS), self.without_arithmetic()),
            _ => self.atom(),
        }
    }

    fn real(&mut self) -> String {
        match self.random.u8(..4) {
            0 if self.has_variables => format!("real{}", self.random.u8(..3)),
            1 => format!("({}){}", self.pick(FLOATS), self.pick(REALS)),
            _ => self.pick(REALS).to_owned(),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.atom();
        }
        let [a, b, c] = [(); 3].map(|()| {
            let depth = self.random.u32(..depth);
            self.expression(depth)
        });
        match self.random.u8(..12) {
            0 => format!("({} {a})", self.pick(&["-", "~", "!", "+"])),
            1 => format!("({}){a}", self.pick(INTEGERS)),
            2 => format!("({a} ? {b} : {c})"),
            3 => format!("({a} {} (({b} & 63) + 1))", self.pick(&["/", "%"])),
            4 => format!("({a} {} ({b} & 31))", self.pick(&["<<", ">>"])),
            5 => format!("({} {} {})", self.real(), self.pick(&["<", "==", ">"]), self.real()),
            6 => format!("(long)(100. {} {})", self.pick(&["*", "/", "-"]), self.real()),
            7 => format!("({a} {} {b} {} {c})", self.pick(BINARY), self.pick(BINARY)),
            _ => format!("({a} {} {b})", self.pick(BINARY)),
        }
    }
}
