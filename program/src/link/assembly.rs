//! What assembly at the top level of a source does to symbols.

/// Each defines a symbol, or makes one another name of something.
const DEFINING: [&str; 7] = [".set", ".equ", ".equiv", ".eqv", ".symver", ".weakref", ".comm"];

/// The names that the text defines, and those that it gives a second name.
pub fn bound_names(assembly: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for statement in assembly.split(['\n', ';']) {
        let (labels, rest) = statement.rsplit_once(':').unwrap_or_default();
        names.extend(labels.split(':').map(|label| label.trim().trim_matches('"')).filter(|label| is_name(label)));
        let rest = if labels.is_empty() { statement } else { rest };
        if rest.contains('=') || rest.split_whitespace().next().is_some_and(|word| DEFINING.contains(&word)) {
            names.extend(rest.split(|it| !is_name_character(it)).filter(|word| is_name(word)));
        }
    }
    names
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_$.".contains(character)
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first != '.' && !first.is_ascii_digit()) && word.chars().all(is_name_character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_definitions_and_second_names_count() {
        let text = ".globl a\na: b: mov %fs:40, %rax; call puts\n1: .set c, d+4\ne = f\n.symver g, h@@V2";
        assert_eq!(bound_names(text), ["a", "b", "c", "d", "e", "f", "g", "h", "V2"]);
    }
}
