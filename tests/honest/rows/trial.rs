//! One call of one function, as C.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

use super::recipes::Call;

pub const BUFFERS: [&str; 3] = ["a", "b", "c"];

pub struct Trial {
    pub function: &'static str,
    signature: &'static str,
    call: Call,
    pub must_return: bool,
    /// Otherwise the buffers stay as `malloc` gave them.
    pub is_poisoned: bool,
    hides_values: bool,
    borrows: bool,
    is_indirect: bool,
}

fn c_type(letter: char) -> &'static str {
    match letter {
        'v' => "void",
        'p' => "void *",
        's' => "short",
        'i' => "int",
        'l' => "long",
        'f' => "float",
        'd' => "double",
        'e' => "long double",
        '.' => "...",
        _ => panic!("`{letter}` is no letter of a signature"),
    }
}

fn names_buffer(code: &str) -> bool {
    static BUFFER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\w+\()*[abc]\b").expect("a valid pattern"));
    BUFFER.is_match(code)
}

impl Trial {
    pub fn new(
        function: &'static str,
        signature: &'static str,
        mut call: Call,
        must_return: bool,
        random: &mut Rng,
    ) -> Self {
        for (argument, letter) in call.arguments.iter_mut().zip(signature["v:".len()..].chars()) {
            if !must_return && letter == 'p' && names_buffer(argument) && random.u8(..12) == 0 {
                *argument = "NULL".into();
            }
        }
        let mut one_in = |count: u8| random.u8(..count) == 0;
        let (is_poisoned, hides_values, borrows, is_indirect) = (!one_in(3), one_in(3), one_in(4), one_in(6));
        Self { function, signature, call, must_return, is_poisoned, hides_values, borrows, is_indirect }
    }

    /// The function `trial_NUMBER`, with these annotations between the call and the report.
    pub fn source(&self, number: usize, annotations: &str) -> String {
        let (result, parameters) = self.signature.split_once(':').expect("a signature");
        let types: Vec<&str> = parameters.chars().map(c_type).collect();
        // Each result that has no letter is a pair, which comes back as a complex number does.
        let result_type = match result {
            "?" => format!("_Complex {}", types[0]),
            _ => result.chars().map(c_type).collect(),
        };
        let mut body = String::new();
        for (is_wanted, code) in [
            (self.is_poisoned, "poison();"),
            (self.hides_values, "unknown = *zero - '0';"),
            (self.borrows, "borrow();"),
            (!self.call.before.is_empty(), self.call.before.trim()),
        ] {
            if is_wanted {
                body += &format!("    {code}\n");
            }
        }
        let mut passed = Vec::new();
        for (index, argument) in self.call.arguments.iter().enumerate() {
            let declaration = match types.get(index).copied().unwrap_or("...") {
                // The recorder reads a format or a request only where the call itself has it.
                _ if argument.starts_with(['"', '=']) => {
                    passed.push(argument.trim_start_matches('=').to_owned());
                    continue;
                }
                "..." => format!("__auto_type x{index} = {argument}"),
                "void *" => format!("void *x{index} = (void *)({argument})"),
                number => format!("{number} x{index} = ({argument}) - unknown"),
            };
            body += &format!("    {declaration};\n");
            passed.push(format!("x{index}"));
        }
        let callee = if self.is_indirect { "pointer".into() } else { format!("row_{number}") };
        let call = format!("{callee}({})", passed.join(", "));
        let call = match result {
            "v" => format!("{call};"),
            _ => format!("{result_type} result = *({result_type} *)seen.result = {call};"),
        };
        let (function, after) = (self.function, &self.call.after);
        let types = if types.is_empty() { "void".into() } else { types.join(", ") };
        format!(
            "{result_type} row_{number}({types}) __asm__(\"{function}\");\n\
             static void trial_{number}(char *zero, int count, ...) {{\n{body}    \
             __auto_type pointer = row_{number};\n    before_call();\n    {call}\n    after_call();{after}\n\
             {annotations}    report();\n}}\n\n"
        )
    }
}
