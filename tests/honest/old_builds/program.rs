//! A random program whose variables have an identity apart from their names.
//!
//! Names, constants and forms of statement come from small sets, so that much of the code looks alike.

use fastrand::Rng;

/// An index into [`Program::names`].
pub type Id = usize;

#[rustfmt::skip]
pub const NAMES: &[&str] = &[
    "price", "total", "net", "tax", "count", "low", "high", "sum", "rest", "size", "from", "to", "rate", "step",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Variable(Id),
    /// A record's index, and one of its members.
    Member(usize, Id),
}

#[derive(Clone)]
pub enum Expr {
    Number(u32),
    Input(usize),
    Read(Place),
    Binary(Box<Expr>, char, Box<Expr>),
}

#[derive(Clone)]
pub enum Statement {
    /// With the number of its style.
    Declare(Id, usize, Expr),
    Assign(Place, &'static str, Expr),
    Call(Place, Id, Vec<Expr>),
    Print(Place),
    If(Expr, Vec<Statement>),
    For(Id, Vec<Statement>),
    Block(Vec<Statement>),
    Once(Vec<Statement>),
    Assert(Claim),
}

#[derive(Clone)]
pub struct Claim {
    pub label: String,
    pub place: Place,
    /// What follows the place.
    pub test: String,
}

#[derive(Clone)]
pub struct Function {
    pub id: Id,
    pub parameters: Vec<Id>,
    pub contract: Vec<(&'static str, Claim)>,
    pub body: Vec<Statement>,
    pub result: Expr,
    pub file: usize,
}

#[derive(Clone, Default)]
pub struct Program {
    pub names: Vec<String>,
    pub records: Vec<Vec<Id>>,
    pub globals: Vec<(Id, u32)>,
    /// `main` is not among them, and calls `entry`.
    pub functions: Vec<Function>,
    pub entry: Id,
    pub files: Vec<String>,
    pub has_header: bool,
    pub has_contracts_on_prototypes: bool,
    /// The seed of the white space.
    pub layout: u64,
}

impl Program {
    pub fn random(rng: &mut Rng) -> Self {
        let has_header = rng.bool();
        let files = ["main.c", "fees.c"][..1 + usize::from(has_header && rng.bool())].iter().map(|it| it.to_string());
        let program = Self {
            files: files.collect(),
            has_header,
            has_contracts_on_prototypes: rng.u8(..4) == 0,
            ..Self::default()
        };
        let mut writer = Writer { rng, program, visible: Vec::new(), claims: 0 };
        for _ in 0..2 {
            let members = writer.distinct(3, &[]);
            writer.program.records.push(members);
        }
        writer.visible = writer.distinct(3, &[]);
        writer.program.globals = writer.visible.iter().map(|&id| (id, writer.rng.u32(..3))).collect();
        ["fee", "late_fee", "bill"].into_iter().for_each(|name| writer.function(name));
        writer.program
    }

    pub fn add_name(&mut self, name: &str) -> Id {
        self.names.push(name.to_owned());
        self.names.len() - 1
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    program: Program,
    /// The variables in sight.
    visible: Vec<Id>,
    claims: usize,
}

impl Writer<'_> {
    fn distinct(&mut self, count: usize, taken: &[Id]) -> Vec<Id> {
        let mut free = NAMES.to_vec();
        free.retain(|name| taken.iter().all(|&id| self.program.names[id] != *name));
        self.rng.shuffle(&mut free);
        let fallback = format!("v{}", self.program.names.len());
        free.push(&fallback);
        free[..count].iter().map(|name| self.program.add_name(name)).collect()
    }

    /// It may hide a global.
    fn local(&mut self) -> Id {
        let is_global = |id: &Id| self.program.globals.iter().any(|(global, _)| global == id);
        let locals = Vec::from_iter(self.visible.iter().copied().filter(|id| !is_global(id)));
        let id = self.distinct(1, &locals)[0];
        self.visible.retain(|&other| self.program.names[other] != self.program.names[id]);
        id
    }

    fn place(&mut self) -> Place {
        let record = self.rng.usize(..2);
        match self.rng.u8(..5) {
            0 => Place::Member(record, self.program.records[record][self.rng.usize(..3)]),
            _ => Place::Variable(self.visible[self.rng.usize(..self.visible.len())]),
        }
    }

    fn expr(&mut self) -> Expr {
        match self.rng.u8(..7) {
            0 => Expr::Number(self.rng.u32(..3)),
            1 => Expr::Input(self.rng.usize(..2)),
            2..5 => Expr::Read(self.place()),
            _ => Expr::Binary(Expr::Read(self.place()).into(), ['+', '-'][self.rng.usize(..2)], self.expr().into()),
        }
    }

    fn claim(&mut self) -> Claim {
        self.claims += 1;
        Claim {
            label: format!("claim{}", self.claims),
            place: self.place(),
            test: format!("% 2 == {}", self.rng.u8(..2)),
        }
    }

    fn function(&mut self, name: &str) {
        let (id, outer) = (self.program.add_name(name), self.visible.clone());
        let mut parameters = Vec::new();
        for _ in 0..2 {
            parameters.push(self.local());
            self.visible.extend(parameters.last());
        }
        let contract = ["requires", "ensures"].map(|keyword| (keyword, self.claim())).into();
        let mut body = self.statements(7, 0);
        for callee in self.program.functions.last().map(|it| it.id).into_iter() {
            body.push(Statement::Call(self.place(), callee, vec![self.expr(), self.expr()]));
        }
        let (result, file) = (self.expr(), self.rng.usize(..self.program.files.len()));
        self.program.functions.push(Function { id, parameters, contract, body, result, file });
        (self.program.entry, self.visible) = (id, outer);
    }

    fn nested(&mut self, variable: bool, depth: usize) -> (Id, Vec<Statement>) {
        let outer = self.visible.clone();
        let id = if variable { self.local() } else { 0 };
        let body = self.statements(3, depth + 1);
        self.visible = outer;
        (id, body)
    }

    fn statements(&mut self, most: usize, depth: usize) -> Vec<Statement> {
        let mut statements = Vec::new();
        for _ in 0..self.rng.usize(1..=most) {
            statements.push(match self.rng.u8(..if depth < 2 { 10 } else { 8 }) {
                0..3 => {
                    let (id, value) = (self.local(), self.expr());
                    self.visible.push(id);
                    Statement::Declare(id, self.rng.usize(..12), value)
                }
                3..7 => Statement::Assign(self.place(), ["=", "+="][self.rng.usize(..2)], self.expr()),
                7 => Statement::Print(self.place()),
                8 => Statement::If(self.expr(), self.nested(false, depth).1),
                _ => {
                    let (counter, body) = self.nested(true, depth);
                    Statement::For(counter, body)
                }
            });
            if self.rng.u8(..5) < 2 {
                statements.push(Statement::Assert(self.claim()));
            }
        }
        statements
    }
}

impl Expr {
    pub fn places(&self) -> Vec<Place> {
        match self {
            Self::Read(place) => vec![*place],
            Self::Binary(left, _, right) => [left.places(), right.places()].concat(),
            Self::Number(_) | Self::Input(_) => Vec::new(),
        }
    }
}

impl Statement {
    pub fn body(&mut self) -> Option<&mut Vec<Self>> {
        match self {
            Self::If(_, body) | Self::For(_, body) | Self::Block(body) | Self::Once(body) => Some(body),
            _ => None,
        }
    }
}
