//! The C programs that call the function: one for the executor to enter, and a test for each failure.

mod build_folder;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use retrocheck_batch::wording::escape;
use retrocheck_program::source::{FloatFormat, Type};
use retrocheck_spec::Assertion;

pub use self::build_folder::BuildFolder;
use crate::executor::CellContent;
use crate::inputs::layout::{Leaf, is_same, size, spell};
use crate::inputs::{InputScalar, InputShape, InputSpace, ShapeObject};
use crate::target::TargetFunction;

pub const ENTRY: &str = "retrocheck_entry";
/// The flag that keeps a `main` in the user's other files from clashing with the harness's.
const RENAME_MAIN: &str = "-Dmain=replaced_main";
const NEW: &str =
    "#define NEW(...) __builtin_memcpy(__builtin_malloc(sizeof(__VA_ARGS__)), &(__VA_ARGS__), sizeof(__VA_ARGS__))";

pub struct Harness<'a> {
    pub target: &'a TargetFunction<'a>,
    pub file: &'a Path,
}

/// The first lines of a harness. They include the user's file, since the function may be static.
fn beginning(file: &Path) -> Result<String> {
    let name = file.file_name().and_then(|name| name.to_str()).filter(|name| !name.contains(['"', '\n', '\r']));
    let name = name.with_context(|| format!("C cannot include a file with the name of {}", file.display()))?;
    Ok(format!("#define main replaced_main\n#include \"{name}\"\n#undef main\n"))
}

impl Harness<'_> {
    /// A program that only includes the file, from whose build the function's declaration is read.
    pub fn empty(file: &Path) -> Result<String> {
        Ok(beginning(file)? + "int main(void) { return 0; }\n")
    }

    /// A program with the function [`ENTRY`], which takes a list of pointers to the arguments and makes the call.
    pub fn with_entry(&self) -> Result<String> {
        let TargetFunction { model, function, parameters } = self.target;
        let arguments = parameters
            .iter()
            .zip(0..)
            .map(|(&(_, ty), index)| format!("*({} *){ENTRY}_list[{index}]", spell(model, ty)));
        let call = format!("({})({})", function.name, Vec::from_iter(arguments).join(", "));
        Ok(Self::empty(self.file)? + &format!("void {ENTRY}(void **{ENTRY}_list) {{ {call}; }}\n"))
    }

    /// A program that runs `statements`, under a comment that says how to see the failure.
    pub fn test(&self, assertion: &Assertion, statements: &[String], flags: &[OsString]) -> Result<String> {
        let quoted =
            flags.iter().map(|flag| shlex::try_quote(&flag.to_string_lossy()).unwrap_or_default().into_owned());
        let build = format!("retrocheck cc --record=inputs THIS_FILE {}", Vec::from_iter(quoted).join(" "));
        // A last backslash would take the next line into the comment.
        let comment = |text: &str| format!("// {}\n", escape(text).trim_end_matches(['\\', ' ']));
        let title = format!(
            "The smallest input found with which {}() fails `{}`. To see that:",
            self.target.function.name, assertion.name
        );
        let head =
            [&title, &format!("  {build}"), "  ./a.out; retrocheck check; retrocheck verify"].map(comment).concat();
        let body = String::from_iter(statements.iter().map(|statement| format!("    {statement}\n")));
        Ok(format!("{head}{}\n{NEW}\n\nint main(void) {{\n{body}    return 0;\n}}\n", beginning(self.file)?))
    }

    /// C statements that build an input and call the function. `values` has one for each free scalar of the shape, in
    /// order. A pointer that was never read is null.
    pub fn statements(&self, inputs: &InputSpace, shape: &InputShape, values: &[u128]) -> Vec<String> {
        let (model, names, mut values) = (self.target.model, self.names(shape), values.iter());
        let (mut declarations, mut links, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (object, name)) in shape.objects.iter().zip(&names).enumerate() {
            let (ty, is_parameter) = (spell(model, object.element()), index < shape.parameters);
            let is_scalar = !matches!(model.ty(object.element()), Type::Record(_) | Type::Array { .. });
            let is_single =
                is_parameter || (object.length == 1 && matches!(model.ty(object.element()), Type::Record(_)));
            let mut initialisers = Vec::new();
            for (number, InputScalar { element, leaf, content, .. }) in inputs.scalars(object).enumerate() {
                let element = if is_single { String::new() } else { format!("[{element}]") };
                let pointer =
                    |target: usize, offset| self.pointer(leaf, &shape.objects[target], &names[target], offset);
                let value = match content {
                    CellContent::Free | CellContent::Truth => self.literal(leaf, values.next().copied().unwrap_or(0)),
                    CellContent::Pointer(target, offset) if is_scalar && is_parameter => pointer(target, offset),
                    CellContent::Pointer(target, offset) => {
                        let place = match leaf.designator.strip_prefix('.').filter(|_| is_single && !is_parameter) {
                            Some(member) => format!("{name}->{member}"),
                            None => format!("{name}{element}{}", leaf.designator),
                        };
                        links.push(format!("{place} = {};", pointer(target, offset)));
                        "0".to_owned()
                    }
                    CellContent::Zero | CellContent::Lazy => "0".to_owned(),
                };
                if is_scalar {
                    initialisers.push(value);
                } else if value != "0" || (number == 0 && !matches!(content, CellContent::Pointer(..))) {
                    initialisers.push(format!("{element}{} = {value}", leaf.designator));
                }
            }
            let initialisers = initialisers.join(", ");
            let length = if is_single { String::new() } else { format!("[{}]", object.length) };
            match (is_parameter, is_scalar) {
                (true, true) => arguments.push(initialisers),
                (true, false) => {
                    declarations.push(format!("{ty} {name} = {{{initialisers}}};"));
                    arguments.push(name.clone());
                }
                (false, _) => declarations.push(format!("{ty} *{name} = NEW(({ty}{length}){{{initialisers}}});")),
            }
        }
        [declarations, links, vec![format!("{}({});", self.target.function.name, arguments.join(", "))]].concat()
    }

    /// The C expression for a pointer `offset` bytes into `target`, whose variable is `name`.
    fn pointer(&self, pointer: &Leaf, target: &ShapeObject, name: &str, offset: u64) -> String {
        let (model, element) = (self.target.model, target.element());
        let is_of_its_type = matches!(model.ty(pointer.ty), &Type::Pointer(ty) if is_same(model, ty, element));
        let needs_cast = !is_of_its_type || matches!(model.ty(element), Type::Pointer(_));
        let stride = size(model, element).unwrap_or(1).max(1);
        match (offset, needs_cast) {
            (0, false) => name.to_owned(),
            (0, true) => format!("(void *){name}"),
            (_, false) if offset.is_multiple_of(stride) => format!("{name} + {}", offset / stride),
            _ => format!("(void *)((char *){name} + {offset})"),
        }
    }

    /// A variable name for each object, none of which hides another name. Scalar parameters need none.
    fn names(&self, shape: &InputShape) -> Vec<String> {
        let (model, mut names) = (self.target.model, Vec::<String>::new());
        let is_declared = |name: &str| {
            model.visible(model.file_scope).any(|it| it.name == name) || model.macros.iter().any(|it| it.name == name)
        };
        for (index, object) in shape.objects.iter().enumerate() {
            let is_unnamed = index < shape.parameters && !matches!(model.ty(object.element()), Type::Record(_));
            let mut tried =
                [object.name.to_string()].into_iter().chain((1..).map(|number| format!("{}_{number}", object.name)));
            let name = tried.find(|name| !names.contains(name) && !is_declared(name)).filter(|_| !is_unnamed);
            names.push(name.unwrap_or_default());
        }
        names
    }

    fn literal(&self, leaf: &Leaf, bits: u128) -> String {
        let signed = (bits << (128 - leaf.bits)) as i128 >> (128 - leaf.bits);
        match self.target.model.ty(leaf.ty) {
            Type::Float(FloatFormat::Single) => float(f32::from_bits(bits as u32).into()),
            Type::Float(_) => float(f64::from_bits(bits as u64)),
            _ if bits >> 64 != 0 => format!("(unsigned __int128){}u << 64 | {}u", bits >> 64, bits as u64),
            Type::Integer { name, .. } if name == "char" && (bits as u8).is_ascii_graphic() => {
                format!("{:?}", char::from(bits as u8))
            }
            Type::Integer { signed: true, .. } if signed == i64::MIN.into() => format!("{} - 1", signed + 1),
            Type::Integer { signed: true, .. } => signed.to_string(),
            _ if bits > i32::MAX as u128 => format!("{bits}u"),
            _ => bits.to_string(),
        }
    }
}

fn float(value: f64) -> String {
    match value {
        _ if value.is_nan() => "__builtin_nan(\"\")".to_owned(),
        _ if value.is_infinite() => format!("{}__builtin_inf()", if value < 0.0 { "-" } else { "" }),
        _ => format!("{value:?}"),
    }
}
