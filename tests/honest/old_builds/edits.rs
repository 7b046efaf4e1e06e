//! Edits that change nothing in what a program does, or in what its annotations say of it.

use fastrand::Rng;

use super::program::{Claim, Expr, Function, Id, NAMES, Place, Program, Statement};

pub type Edit = fn(&mut Program, &mut Rng) -> Option<()>;

/// After these alone, every verdict must be what it was.
pub const HARMLESS: &[(&str, Edit)] = &[("reformat", reformat), ("reorder functions", reorder_functions)];
pub const OTHERS: &[(&str, Edit)] = &[
    ("rename", rename),
    ("swap names", swap_names),
    ("pass a name on", pass_name_on),
    ("swap names and places", swap_names_and_places),
    ("reorder declarations", reorder_declarations),
    ("reorder parameters", reorder_parameters),
    ("reorder statements", reorder_statements),
    ("wrap a function", wrap_function),
    ("wrap statements", wrap_statements),
    ("restyle a declaration", restyle),
    ("hide a variable", hide_variable),
    ("move a function", move_function),
    ("rename a file", rename_file),
];

/// The label of a claim that is true today, about a variable that the build lacks.
pub const NEW_CLAIM: &str = "new";

fn reformat(program: &mut Program, rng: &mut Rng) -> Option<()> {
    program.layout = rng.u64(1..);
    Some(())
}

fn reorder_functions(program: &mut Program, rng: &mut Rng) -> Option<()> {
    rng.shuffle(&mut program.functions);
    Some(())
}

/// Two globals, members, functions or variables of one function, or any two things.
fn pair(program: &mut Program, rng: &mut Rng) -> Option<[Id; 2]> {
    let mut ids = match rng.u8(..8) {
        0 => program.globals.iter().map(|(id, _)| *id).collect(),
        1 => rng.choice(&program.records)?.clone(),
        2 => program.functions.iter().map(|function| function.id).collect(),
        3 => (0..program.names.len()).collect(),
        _ => {
            let function = rng.choice(&mut program.functions)?;
            let mut ids = function.parameters.clone();
            visit(&mut function.body, &mut |statement| {
                if let Statement::Declare(id, ..) | Statement::For(id, _) = statement {
                    ids.push(*id);
                }
            });
            ids
        }
    };
    rng.shuffle(&mut ids);
    ids.first_chunk().copied()
}

fn rename(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let [id, _] = pair(program, rng)?;
    program.names[id] = if rng.bool() { rng.choice(NAMES)?.to_string() } else { format!("fresh{}", rng.u8(..)) };
    Some(())
}

fn swap_names(program: &mut Program, rng: &mut Rng) -> Option<()> {
    pair(program, rng).map(|[one, other]| program.names.swap(one, other))
}

fn pass_name_on(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let [one, other] = pair(program, rng)?;
    program.names[other] = std::mem::replace(&mut program.names[one], format!("fresh{}", rng.u8(..)));
    Some(())
}

/// The declarations then read as they did.
fn swap_names_and_places(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (one, other) = match rng.u8(..4) {
        0 => {
            program.globals.swap(0, 1);
            (program.globals[0].0, program.globals[1].0)
        }
        1 => {
            let members = rng.choice(&mut program.records)?;
            members.swap(0, 1);
            (members[0], members[1])
        }
        // If the function uses neither, the same text is a mend of the arguments that its callers give.
        2 => swap_parameters(program, rng).filter(|&(one, other)| is_used(program, one) || is_used(program, other))?,
        _ => match exchange_statements(program, rng)? {
            [Statement::Declare(one, ..), Statement::Declare(other, ..)] => (one, other),
            _ => return None,
        },
    };
    program.names.swap(one, other);
    Some(())
}

fn reorder_declarations(program: &mut Program, rng: &mut Rng) -> Option<()> {
    rng.shuffle(&mut program.globals);
    let members = rng.choice(&mut program.records)?;
    rng.shuffle(members);
    Some(())
}

fn swap_parameters(program: &mut Program, rng: &mut Rng) -> Option<(Id, Id)> {
    let function = rng.choice(&mut program.functions)?;
    function.parameters.swap(0, 1);
    let (id, swapped) = (function.id, (function.parameters[0], function.parameters[1]));
    for caller in &mut program.functions {
        visit(&mut caller.body, &mut |statement| match statement {
            Statement::Call(_, callee, arguments) if *callee == id => arguments.swap(0, 1),
            _ => {}
        });
    }
    Some(swapped)
}

fn reorder_parameters(program: &mut Program, rng: &mut Rng) -> Option<()> {
    swap_parameters(program, rng).map(drop)
}

fn visit(statements: &mut [Statement], action: &mut impl FnMut(&mut Statement)) {
    for statement in statements {
        action(statement);
        statement.body().into_iter().for_each(|body| visit(body, action));
    }
}

fn is_used(program: &mut Program, variable: Id) -> bool {
    let mut places = Vec::new();
    for function in &mut program.functions {
        places.extend(function.result.places());
        visit(&mut function.body, &mut |statement| match statement {
            Statement::Declare(_, _, value) | Statement::If(value, _) => places.extend(value.places()),
            Statement::Assign(place, _, value) => places.extend(value.places().into_iter().chain([*place])),
            Statement::Call(place, _, given) => places.extend(given.iter().flat_map(Expr::places).chain([*place])),
            Statement::Print(place) => places.push(*place),
            _ => {}
        });
    }
    places.contains(&Place::Variable(variable))
}

fn some_block<'a>(program: &'a mut Program, rng: &mut Rng) -> Option<&'a mut Vec<Statement>> {
    let mut block = &mut rng.choice(&mut program.functions)?.body;
    loop {
        let index = rng.usize(..block.len());
        if block[index].body().is_none() {
            return Some(block);
        }
        block = block[index].body()?;
    }
}

/// Two neighbours, of which neither touches what the other writes.
fn exchange_statements(program: &mut Program, rng: &mut Rng) -> Option<[Statement; 2]> {
    let effects = |statement: &Statement| match statement {
        Statement::Declare(id, _, value) => Some((Place::Variable(*id), value.places())),
        Statement::Assign(place, _, value) => Some((*place, value.places())),
        _ => None,
    };
    let block = some_block(program, rng)?;
    let at = rng.choice(1..block.len())?;
    let ((one, read), (other, also_read)) = (effects(&block[at - 1])?, effects(&block[at])?);
    block.swap(at - 1, at);
    (one != other && !read.contains(&other) && !also_read.contains(&one))
        .then(|| [block[at - 1].clone(), block[at].clone()])
}

fn reorder_statements(program: &mut Program, rng: &mut Rng) -> Option<()> {
    exchange_statements(program, rng).map(drop)
}

/// The function gets a new name, and leaves its old one to a wrapper, which all calls go through.
fn wrap_function(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let index = rng.usize(..program.functions.len());
    let Function { id, parameters: inner, file, .. } = program.functions[index].clone();
    let renamed = program.add_name(&format!("inner{}", rng.u8(..)));
    let mut parameters = Vec::from_iter(inner.iter().map(|&it| program.add_name(&program.names[it].clone())));
    // `main` tells its arguments by which parameter is the older.
    if !inner.is_sorted() {
        program.names.swap(parameters[0], parameters[1]);
        parameters.reverse();
    }
    let first = Place::Variable(parameters[0]);
    let arguments = parameters.iter().map(|&it| Expr::Read(Place::Variable(it))).collect();
    let body = vec![Statement::Call(first, renamed, arguments)];
    program.functions[index].id = renamed;
    program.functions.push(Function { id, parameters, contract: Vec::new(), body, result: Expr::Read(first), file });
    Some(())
}

fn wrap_statements(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let block = some_block(program, rng)?;
    let start = rng.usize(..block.len());
    let inner = block.drain(start..rng.usize(start + 1..=block.len())).collect();
    block.insert(start, if rng.bool() { Statement::Block(inner) } else { Statement::Once(inner) });
    Some(())
}

fn restyle(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let block = some_block(program, rng)?;
    let Statement::Declare(_, style, _) = rng.choice(block)? else { return None };
    *style = rng.usize(..5);
    Some(())
}

fn hide_variable(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let name = program.names[rng.choice(&program.globals)?.0].clone();
    let id = program.add_name(&name);
    let claim = Claim { label: format!("{NEW_CLAIM}{id}"), place: Place::Variable(id), test: "== 7777".to_owned() };
    let block = some_block(program, rng)?;
    let start = rng.usize(..block.len());
    block.insert(start, Statement::Declare(id, rng.usize(..5), Expr::Number(7777)));
    block.insert(rng.usize(start + 1..=block.len()), Statement::Assert(claim));
    Some(())
}

fn move_function(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let file = rng.usize(..=program.files.len());
    program.files.extend((file == program.files.len()).then(|| format!("part{file}.c")));
    program.has_header = true;
    rng.choice(&mut program.functions)?.file = file;
    Some(())
}

fn rename_file(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let index = rng.usize(..program.files.len());
    match rng.bool() {
        true => program.files[index] = format!("renamed{index}.c"),
        false => program.files.swap(0, index),
    }
    Some(())
}
