//! A program as C text.

use super::program::{Claim, Expr, Function, Id, Place, Program, Statement};

/// Each file's name and text. `None` if some name would not mean its variable.
pub fn files(program: &Program) -> Option<Vec<(String, String)>> {
    let mut printer = Printer { program, scopes: vec![Vec::new()] };
    let mut shared = "#include <stdio.h>\n#include <stdlib.h>\n#define LOCAL(x, value) unsigned x = value\n".to_owned();
    let mut globals = "unsigned inputs[2];\n".to_owned();
    for (index, members) in program.records.iter().enumerate() {
        printer.scopes.push(Vec::new());
        let members = members.iter().map(|&id| Some(format!("unsigned {} ; ", printer.declare(id)?)));
        shared += &format!("struct record{index} {{ {}}} ;\n", members.collect::<Option<String>>()?);
        globals += &format!("struct record{index} the{index} ;\n");
        printer.scopes.pop();
    }
    for &(id, value) in &program.globals {
        let name = printer.declare(id)?;
        globals += &format!("unsigned {name} = {value} ;\n");
        shared += &if program.has_header { format!("extern unsigned {name} ;\n") } else { String::new() };
    }
    if program.has_header {
        shared += "extern unsigned inputs[2] ; extern struct record0 the0 ; extern struct record1 the1 ;\n";
    }
    program.functions.iter().try_for_each(|function| printer.declare(function.id).map(drop))?;
    let mut texts = vec![String::new(); program.files.len()];
    for function in &program.functions {
        let (contract, head, body) = printer.function(function)?;
        let (above_prototype, above_definition) =
            if program.has_contracts_on_prototypes { (&*contract, "") } else { ("", &*contract) };
        shared += &format!("{above_prototype}{head} ;\n");
        texts[function.file] += &format!("{above_definition}{head} {body}\n");
    }
    texts[0] = format!(
        "{globals}{}int main(int argc, char **argv) {{\ninputs[0] = atoi(argv[1]) ;\ninputs[1] = atoi(argv[2]) ;\n\
         printf(\"%u\\n\", {}({})) ;\n}}\n",
        texts[0],
        program.names[program.entry],
        entry_arguments(program),
    );
    let top = if program.has_header { "#include \"shared.h\"\n" } else { &shared };
    let mut files = Vec::from_iter(program.files.iter().cloned().zip(texts.iter().map(|text| format!("{top}{text}"))));
    files.extend(program.has_header.then(|| ("shared.h".to_owned(), shared.clone())));
    Some(files.into_iter().map(|(name, text)| (name, lay_out(&text, program.layout))).collect())
}

/// The parameter that was made first gets the first input, wherever it now stands.
fn entry_arguments(program: &Program) -> &'static str {
    let entry = program.functions.iter().find(|it| it.id == program.entry).expect("a function for main to call");
    if entry.parameters.is_sorted() { "inputs[0], inputs[1]" } else { "inputs[1], inputs[0]" }
}

fn lay_out(text: &str, seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let line = |line: &str| match seed == 0 || line.starts_with('#') || line.contains('@') {
        true => format!("{line}\n"),
        false => line
            .split(' ')
            .flat_map(|word| [word, [" ", " ", "\n", "\t", " /* x */ ", "\r\n"][rng.usize(..6)]])
            .chain(["\n"])
            .collect(),
    };
    text.lines().map(line).collect()
}

struct Printer<'a> {
    program: &'a Program,
    scopes: Vec<Vec<Id>>,
}

impl<'a> Printer<'a> {
    fn declare(&mut self, id: Id) -> Option<&'a str> {
        let (names, scope) = (&self.program.names, self.scopes.last_mut()?);
        let is_free = scope.iter().all(|&other| names[other] != names[id]);
        scope.push(id);
        is_free.then_some(&names[id])
    }

    fn name(&self, id: Id) -> Option<&'a str> {
        let names = &self.program.names;
        let meant = self.scopes.iter().flatten().rfind(|&&other| names[other] == names[id])?;
        (*meant == id).then_some(&names[id])
    }

    fn place(&self, place: Place) -> Option<String> {
        match place {
            Place::Variable(id) => self.name(id).map(str::to_owned),
            Place::Member(record, id) => Some(format!("the{record}.{}", self.program.names[id])),
        }
    }

    fn expr(&self, expr: &Expr) -> Option<String> {
        Some(match expr {
            Expr::Number(number) => number.to_string(),
            Expr::Input(index) => format!("inputs[{index}]"),
            Expr::Read(place) => self.place(*place)?,
            Expr::Binary(left, operator, right) => format!("({} {operator} {})", self.expr(left)?, self.expr(right)?),
        })
    }

    fn claim(&self, keyword: &str, Claim { label, place, test }: &Claim) -> Option<String> {
        Some(format!("//@ {keyword} {label}: {} {test};\n", self.place(*place)?))
    }

    /// Its contract, head and body.
    fn function(&mut self, function: &Function) -> Option<(String, String, String)> {
        self.scopes.push(Vec::new());
        let parameters = function.parameters.iter().map(|&id| Some(format!("unsigned {}", self.declare(id)?)));
        let parameters = parameters.collect::<Option<Vec<_>>>()?.join(", ");
        let contract =
            function.contract.iter().map(|(keyword, claim)| self.claim(keyword, claim)).collect::<Option<_>>()?;
        let statements = function.body.iter().map(|it| self.statement(it)).collect::<Option<String>>()?;
        let body = format!("{{\n{statements}return {} ;\n}}", self.expr(&function.result)?);
        self.scopes.pop();
        Some((contract, format!("unsigned {}({parameters})", self.program.names[function.id]), body))
    }

    fn block(&mut self, statements: &[Statement]) -> Option<String> {
        self.scopes.push(Vec::new());
        let text = statements.iter().map(|it| self.statement(it)).collect::<Option<String>>()?;
        self.scopes.pop();
        Some(format!("{{\n{text}}}"))
    }

    fn statement(&mut self, statement: &Statement) -> Option<String> {
        Some(match statement {
            Statement::Declare(id, style, value) => {
                let (name, value) = (self.declare(*id)?, self.expr(value)?);
                match style {
                    0 => format!("LOCAL({name}, {value}) ;\n"),
                    1 => format!("__typeof__(0u) {name} = {value} ;\n"),
                    2 => format!("__attribute__((unused)) unsigned {name} = {value} ;\n"),
                    3 => format!("unsigned ({name}) = {value} ;\n"),
                    _ => format!("unsigned {name} = {value} ;\n"),
                }
            }
            Statement::Assign(place, operator, value) => {
                format!("{} {operator} {} ;\n", self.place(*place)?, self.expr(value)?)
            }
            Statement::Call(place, callee, arguments) => {
                let arguments = arguments.iter().map(|it| self.expr(it)).collect::<Option<Vec<_>>>()?;
                format!("{} = {}({}) ;\n", self.place(*place)?, self.name(*callee)?, arguments.join(", "))
            }
            Statement::Print(place) => format!("printf(\"%u\\n\", {}) ;\n", self.place(*place)?),
            Statement::If(test, body) => format!("if ({} % 2) {}\n", self.expr(test)?, self.block(body)?),
            Statement::For(id, body) => {
                self.scopes.push(Vec::new());
                let (name, body) = (self.declare(*id)?, self.block(body)?);
                self.scopes.pop();
                format!("for (unsigned {name} = 0; {name} < 2; {name}++) {body}\n")
            }
            Statement::Block(body) => self.block(body)? + "\n",
            Statement::Once(body) => format!("do {} while (0) ;\n", self.block(body)?),
            Statement::Assert(claim) => self.claim("assert", claim)?,
        })
    }
}
