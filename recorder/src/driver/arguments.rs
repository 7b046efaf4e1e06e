//! Sorts a compiler's command line by what each argument is for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use retrocheck_frontend::plan::RecordingOptions;
use retrocheck_program::Level;

use super::labels::LabelOption;
use super::options::{Role, classify};
use crate::error::RecorderError;

/// How far the command goes. Of several, clang takes the earliest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Anything that makes no machine code: `-E`, `-fsyntax-only`, `--version`.
    NoCode,
    Assembly,
    Object,
    #[default]
    Link,
}

/// Which compiler is stood in for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    C,
    /// It links the C++ library, and takes a `.c` file for C++.
    Cxx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    C,
    PreprocessedC,
    /// To be precompiled.
    Header,
    /// Assembly, or another language.
    OtherSource,
    ForLinker,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub path: PathBuf,
    pub kind: InputKind,
    /// What `-x` said.
    pub language: Option<OsString>,
}

/// An option with its value, or an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Option(Role, Vec<OsString>),
    Input(Input),
}

#[derive(Debug, Default)]
pub struct Arguments {
    pub language: Language,
    pub recording: RecordingOptions,
    pub labels: Vec<LabelOption>,
    pub store: Option<PathBuf>,
    pub wants_help: bool,
    pub goal: Goal,
    /// All that is for clang, in order.
    pub items: Vec<Item>,
}

impl Input {
    fn new(path: OsString, language: Option<OsString>, compiler: Language) -> Self {
        let path = PathBuf::from(path);
        let kind = match language.as_ref().map(|language| language.as_bytes()) {
            Some(b"c") => InputKind::C,
            Some(b"cpp-output") => InputKind::PreprocessedC,
            Some(language) if language.ends_with(b"-header") => InputKind::Header,
            Some(_) => InputKind::OtherSource,
            None => match path.extension().and_then(OsStr::to_str).unwrap_or_default() {
                "c" | "i" if compiler == Language::Cxx => InputKind::OtherSource,
                "c" => InputKind::C,
                "i" => InputKind::PreprocessedC,
                "h" | "H" | "hh" | "hpp" | "hxx" => InputKind::Header,
                "s" | "S" | "asm" | "ll" | "bc" | "C" | "cc" | "CC" | "cp" | "cpp" | "CPP" | "cxx" | "CXX" | "c++"
                | "C++" | "cppm" | "ii" | "m" | "M" | "mi" | "mm" | "mii" | "cl" | "cu" | "hip" | "f" | "F" | "f90"
                | "F90" | "f95" | "F95" => InputKind::OtherSource,
                _ => InputKind::ForLinker,
            },
        };
        Self { path, kind, language }
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.kind, InputKind::C | InputKind::PreprocessedC)
    }

    /// The arguments that name this input alone.
    pub fn words(&self) -> Vec<OsString> {
        let language = self.language.iter().flat_map(|language| ["-x".into(), language.clone()]);
        language.chain([self.path.clone().into()]).collect()
    }

    /// What clang calls the output if there is no `-o`.
    pub fn default_output(&self, extension: &str) -> PathBuf {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{extension}"));
        name.into()
    }
}

impl Arguments {
    pub fn parse(words: Vec<OsString>, compiler: Language) -> Result<Self, RecorderError> {
        let mut parsed = Self { language: compiler, ..Self::default() };
        let mut words = words.into_iter();
        let mut language = None;
        while let Some(word) = words.next() {
            if word == "--" {
                let harmless = |word: OsString| match word.as_bytes() {
                    [b'-', _, ..] => Path::new(".").join(word).into(),
                    _ => word,
                };
                parsed.items.extend(
                    words.by_ref().map(|word| Item::Input(Input::new(harmless(word), language.clone(), compiler))),
                );
            } else if !matches!(word.as_bytes(), [b'-', _, ..]) {
                parsed
                    .items
                    .extend((!word.is_empty()).then(|| Item::Input(Input::new(word, language.clone(), compiler))));
            } else if !parsed.take_own_option(&word, &mut words)? {
                let (role, has_value) = classify(&word.to_string_lossy());
                let mut option = vec![word];
                if has_value {
                    option.push(words.next().ok_or_else(|| missing_value(&option[0].to_string_lossy()))?);
                }
                match role {
                    Role::Goal(goal) => parsed.goal = parsed.goal.min(goal),
                    Role::Language => language = value(&option, &["-x", "--language"]).filter(|name| name != "none"),
                    _ => {}
                }
                parsed.items.push(Item::Option(role, option));
            }
        }
        if !parsed.labels.is_empty() && parsed.recording.record_functions.is_empty() {
            return Err(RecorderError::Usage("--record-label needs a --record-fn whose calls it labels".into()));
        }
        Ok(parsed)
    }

    fn take_own_option(
        &mut self,
        word: &OsStr,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<bool, RecorderError> {
        let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let name = parts.next().and_then(OsStr::to_str).unwrap_or_default();
        let mut value = || {
            let value = parts.next().map(OsStr::to_owned).or_else(|| rest.next());
            value.filter(|value| !value.is_empty()).ok_or_else(|| missing_value(name))
        };
        match name {
            "--help" | "-help" => self.wants_help = true,
            "--store" => self.store = Some(value()?.into()),
            "--record-fn" => self.recording.record_functions.push(value()?.to_string_lossy().into_owned()),
            "--record-label" => self.labels.push(LabelOption {
                expression: value()?.to_string_lossy().into_owned(),
                functions_before: self.recording.record_functions.len(),
            }),
            "--private" => self.recording.private_functions.push(value()?.to_string_lossy().into_owned()),
            "--record" => {
                self.recording.level = match value()? {
                    level if level == "path" => Level::Path,
                    level if level == "inputs" => Level::Inputs,
                    level => {
                        return Err(RecorderError::Usage(format!("--record is `path` or `inputs`, not {level:?}")));
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.items.iter().filter_map(|item| if let Item::Input(input) = item { Some(input) } else { None })
    }

    pub fn options(&self) -> impl Iterator<Item = (Role, &[OsString])> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Option(role, words) = item { Some((*role, &words[..])) } else { None })
    }

    /// The options that have one of `roles`, in order.
    pub fn flags(&self, roles: &[Role]) -> Vec<OsString> {
        self.options().filter(|(role, _)| roles.contains(role)).flat_map(|(_, words)| words.to_vec()).collect()
    }

    /// The whole command line, for clang.
    pub fn for_clang(&self) -> Vec<OsString> {
        let words = |item: &Item| match item {
            Item::Option(Role::Dropped, _) => Vec::new(),
            Item::Option(_, words) => words.clone(),
            Item::Input(input) => vec![input.path.clone().into()],
        };
        self.items.iter().flat_map(words).collect()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.options().any(|(_, words)| names.iter().any(|name| words[0] == *name))
    }

    pub fn optimises(&self) -> bool {
        let levels = self.options().filter_map(|(_, words)| words[0].as_encoded_bytes().strip_prefix(b"-O"));
        levels.last().is_some_and(|level| level != b"0")
    }

    /// The values of the options with that role and one of those names.
    pub fn values(&self, role: Role, names: &[&str]) -> Vec<OsString> {
        self.options().filter(|option| option.0 == role).filter_map(|(_, words)| value(words, names)).collect()
    }

    pub fn output(&self) -> Option<PathBuf> {
        self.values(Role::Output, &["-o", "--output"]).pop().map(PathBuf::from)
    }
}

/// The value in `-o x`, `-ox`, `--output x` or `--output=x`.
pub fn value(option: &[OsString], names: &[&str]) -> Option<OsString> {
    names.iter().find_map(|name| match (option[0].as_bytes().strip_prefix(name.as_bytes())?, option.get(1)) {
        ([], separate) => separate.cloned(),
        ([b'=', joined @ ..], None) if name.starts_with("--") => Some(OsStr::from_bytes(joined).to_owned()),
        (joined, None) => Some(OsStr::from_bytes(joined).to_owned()),
        _ => None,
    })
}

fn missing_value(option: &str) -> RecorderError {
    RecorderError::Usage(format!("{option} needs a value"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Arguments, RecorderError> {
        Arguments::parse(line.split(' ').map(OsString::from).collect(), Language::C)
    }

    fn kinds(line: &str) -> Vec<InputKind> {
        parse(line).unwrap().inputs().map(|input| input.kind).collect()
    }

    #[test]
    fn our_options_are_taken_out() {
        let parsed = parse("--record inputs -c --record-fn=a a.c --record-fn b --store=/s=t").unwrap();
        assert_eq!(parsed.recording.level, Level::Inputs);
        assert_eq!(parsed.recording.record_functions, ["a", "b"]);
        assert_eq!(parsed.store, Some("/s=t".into()));
        assert_eq!(parsed.for_clang(), ["-c", "a.c"]);
    }

    #[test]
    fn bad_options_are_named() {
        let message = |line| parse(line).unwrap_err().to_string();
        assert_eq!(message("--record=all"), "--record is `path` or `inputs`, not \"all\"");
        assert_eq!(message("a.c --store"), "--store needs a value");
        assert_eq!(message("--record-fn= a.c"), "--record-fn needs a value");
        assert_eq!(message("--record-label=id a.c"), "--record-label needs a --record-fn whose calls it labels");
        assert_eq!(message("a.c -o"), "-o needs a value");
    }

    #[test]
    fn values_are_not_inputs_or_options() {
        let parsed = parse("-include x.c -MT y.c -Xlinker -E -D --store -o z.c a.c").unwrap();
        assert_eq!(parsed.inputs().count(), 1);
        assert_eq!((parsed.goal, parsed.output(), parsed.store), (Goal::Link, Some("z.c".into()), None));
    }

    #[test]
    fn the_earliest_goal_wins() {
        let goals = ["a.c", "-c a.c", "-S -c a.c", "-c -E a.c", "-MD -c a.c", "-MM a.c", "-print-search-dirs"];
        let expected =
            [Goal::Link, Goal::Object, Goal::Assembly, Goal::NoCode, Goal::Object, Goal::NoCode, Goal::NoCode];
        assert_eq!(goals.map(|line| parse(line).unwrap().goal), expected);
    }

    #[test]
    fn a_language_holds_until_the_next() {
        use InputKind::*;
        assert_eq!(
            kinds("a.c b.i c.S d.cpp e.o f.so.1 g.h"),
            [C, PreprocessedC, OtherSource, OtherSource, ForLinker, ForLinker, Header]
        );
        assert_eq!(kinds("-x c - a.txt -xc++ b.c -x none c.c d.o"), [C, C, OtherSource, C, ForLinker]);
    }

    #[test]
    fn the_cxx_compiler_takes_c_files_for_cxx() {
        let parsed = Arguments::parse(["a.c", "-xc", "b.c"].map(OsString::from).into(), Language::Cxx).unwrap();
        assert!(parsed.inputs().map(|input| input.kind).eq([InputKind::OtherSource, InputKind::C]));
    }

    #[test]
    fn each_step_gets_its_own_flags() {
        let parsed = parse("-O2 -flto=thin -MMD -MFa.d -Wp,-MD,b.d -Wp,-DX -lm -L lib -v -oout a.c").unwrap();
        assert_eq!(parsed.flags(&[Role::Compile]), ["-O2", "-Wp,-DX"]);
        assert_eq!(parsed.flags(&[Role::Dependencies]), ["-MMD", "-MFa.d", "-Wp,-MD,b.d"]);
        assert_eq!(parsed.values(Role::Link, &["-L"]), ["lib"]);
        assert_eq!(parsed.output(), Some("out".into()));
        assert!(!parsed.for_clang().contains(&"-flto=thin".into()));
    }

    #[test]
    fn outputs_go_in_the_current_folder() {
        let parsed = parse("-c src/a.b.c -- -x.c").unwrap();
        let outputs: Vec<_> = parsed.inputs().map(|input| input.default_output("o")).collect();
        assert_eq!(outputs, [Path::new("a.b.o"), Path::new("-x.o")]);
    }
}
