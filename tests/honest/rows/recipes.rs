//! Reads `recipes.txt`, and makes the choices that it leaves open.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::{Captures, Regex};
use retrocheck_program::library::{Effect, EffectClass, Row};

/// Each is C.
pub struct Call {
    pub before: String,
    pub arguments: Vec<String>,
    pub after: String,
}

#[derive(Default)]
pub struct Recipes {
    choices: BTreeMap<&'static str, &'static str>,
    by_function: BTreeMap<&'static str, Vec<&'static str>>,
    untried: Vec<&'static str>,
}

impl Recipes {
    pub fn read() -> Self {
        let mut recipes = Self::default();
        for line in include_str!("recipes.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#')) {
            if let Some((name, choices)) = line.strip_prefix('$').and_then(|it| it.split_once(" = ")) {
                recipes.choices.insert(name, choices);
            } else if let Some(names) = line.strip_prefix("untried:") {
                recipes.untried.extend(names.split_whitespace());
            } else {
                let (names, recipe) = line.split_once(':').expect("names and a colon");
                names.split(' ').for_each(|name| recipes.by_function.entry(name).or_default().push(recipe));
            }
        }
        recipes
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_function.keys().chain(&self.untried).copied()
    }

    pub fn needs_trial(&self, name: &str, row: &Row) -> bool {
        !self.untried.contains(&name) && !row.effects.iter().any(|effect| matches!(effect, Effect::Stops))
    }

    /// An ordinary call is the one that makes each first choice. `None` if the function needs a recipe and has none.
    pub fn call(&self, name: &str, row: &Row, is_ordinary: bool, random: &mut Rng) -> Option<Call> {
        let mut chooser = Chooser { recipes: self, is_ordinary, random };
        let parameters = &row.signature["v:".len()..];
        let recipe = match self.by_function.get(name) {
            Some(recipes) => chooser.one_of(recipes).to_owned(),
            None if row.effect_class >= EffectClass::System || parameters.contains('p') => return None,
            None => parameters.chars().map(|letter| format!("${letter}")).collect::<Vec<_>>().join("; "),
        };
        let (before, rest) = recipe.split_once(" <<").unwrap_or(("", &recipe));
        let (arguments, after) = rest.split_once(" >>").unwrap_or((rest, ""));
        let arguments: Vec<String> = arguments.split("; ").map(|choices| chooser.choose(choices)).collect();
        let arguments = arguments.iter().flat_map(|it| split_outside_strings(it)).collect();
        Some(Call { before: chooser.expand(before), arguments, after: chooser.expand(after) })
    }
}

fn split_outside_strings(arguments: &str) -> impl Iterator<Item = String> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"("[^"]*"|[^";])+"#).expect("a valid pattern"));
    ARGUMENT.find_iter(arguments).map(|it| it.as_str().trim().to_owned()).filter(|it| !it.is_empty())
}

struct Chooser<'a> {
    recipes: &'a Recipes,
    is_ordinary: bool,
    random: &'a mut Rng,
}

impl Chooser<'_> {
    /// The first choice is the likeliest, so that a call with many arguments often gets past all their checks.
    fn one_of<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[if self.is_ordinary || self.random.u8(..4) == 0 { 0 } else { self.random.usize(..choices.len()) }]
    }

    fn choose(&mut self, choices: &str) -> String {
        let chosen = self.one_of(&choices.split(" | ").collect::<Vec<_>>());
        self.expand(chosen)
    }

    fn expand(&mut self, text: &str) -> String {
        // The `$` of a format's numbered argument follows a digit.
        static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\B\$(\w+)").expect("a valid pattern"));
        let letter =
            |random: &mut Rng| ["a", "b", "A", "e", "x", "0", "1", ",", " ", ".", "-", "\\n"][random.usize(..12)];
        let replace = |name: &Captures| match &name[1] {
            "BYTE" => self.random.u8(..).to_string(),
            "WORD" => format!("{:#x}ul", self.random.u64(..)),
            "LETTERS" => format!("\"{}\"", (0..self.random.u8(..40)).map(|_| letter(self.random)).collect::<String>()),
            name => self.choose(self.recipes.choices.get(name).unwrap_or_else(|| panic!("${name} is not defined"))),
        };
        NAME.replace_all(text, replace).into_owned()
    }
}
