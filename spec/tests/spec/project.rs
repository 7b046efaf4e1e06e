//! A folder of C files, builds of them, and what binding made of their assertions.

use std::ffi::OsString;
use std::path::PathBuf;

use retrocheck_program::source::Role;
use retrocheck_program::{Build, Unit};
use retrocheck_spec::typed::Point;
use retrocheck_spec::{Binding, Bound, Diagnostics, ReadOptions, Site, Spec};
use tempfile::TempDir;

pub struct Project {
    folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    /// Each unit is a file's name and then its flags.
    #[allow(clippy::field_reassign_with_default, reason = "some fields are private")]
    pub fn build(&self, units: &[&str]) -> Build {
        let mut build = Build::default();
        for command in units {
            let mut words = command.split(' ');
            let file = self.path(words.next().unwrap());
            let mut unit = Unit::default();
            unit.source =
                retrocheck_recorder::index_source(&file, &words.map(OsString::from).collect::<Vec<_>>()).unwrap();
            build.units.push(unit);
        }
        build
    }

    pub fn read(&self, name: &str) -> Spec {
        retrocheck_spec::read_despite_mistakes(&[self.path(name)], &ReadOptions::default())
    }

    pub fn bind(&self, name: &str, builds: &[&Build]) -> Result<Vec<Bound>, String> {
        self.read(name).bind(builds, None).map_err(|mistakes| self.show(&mistakes))
    }

    pub fn show(&self, diagnostics: &Diagnostics) -> String {
        diagnostics.to_string().replace(self.path("").to_str().unwrap(), "")
    }

    /// For each build, what became of each assertion in `name`.
    pub fn outcomes(&self, name: &str, builds: &[&Build]) -> Vec<Vec<String>> {
        let bounds = self.bind(name, builds).unwrap_or_else(|mistakes| panic!("{mistakes}"));
        let of_build =
            |(bound, build): (Bound, &&Build)| bound.bindings.iter().map(|each| outcome(each, build)).collect();
        bounds.into_iter().zip(builds).map(of_build).collect()
    }
}

/// `unresolved`, `unreached`, or for each site its unit and the text from there to the end of the line.
fn outcome(binding: &Binding, build: &Build) -> String {
    let describe = |site: &Site| {
        let model = &build.units[site.unit.0 as usize].source;
        let Point::Place(place) = site.point else { return format!("{:?}", site.point) };
        let place = &model.places[place.0 as usize];
        let (role, start) = match place.role {
            Role::Written | Role::Test(_) | Role::Step => ("", place.gap.end),
            Role::EndOfBody(start) => ("end of ", start),
            Role::AbsentElse(start) => ("else of ", start),
        };
        let rest = String::from_utf8_lossy(&model.files[place.file.0 as usize].text[start as usize..]);
        format!("{}: {role}{}", site.unit.0, rest.lines().next().unwrap())
    };
    match (&binding.unresolved, &binding.sites[..]) {
        (Some(_), _) => "unresolved".to_owned(),
        (None, []) => "unreached".to_owned(),
        (None, sites) => sites.iter().map(describe).collect::<Vec<_>>().join(" | "),
    }
}
