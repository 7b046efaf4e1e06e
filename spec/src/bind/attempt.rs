//! What binding has made of each clause in one build, before the clauses are linked.

use rustc_hash::FxHashMap;

use crate::check::Logic;
use crate::diagnostics::{Diagnostics, Problem};
use crate::typed::Function;
use crate::{Block, GhostCode, Site};

/// What became of one clause in one build.
#[derive(Default)]
pub struct Attempt {
    /// Its sites, before linking adds the guard of `assuming`.
    pub sites: Vec<Site>,
    pub ghost_code: Vec<GhostCode>,
    /// What a `block` names.
    pub blocks: Vec<Block>,
    /// The functions that its formula names as blocks.
    pub functions: FxHashMap<String, Vec<Function>>,
    /// Whether it passed type checking at some target.
    pub is_checked: bool,
    /// Why it may apply at places that were not found.
    pub unresolved: Option<String>,
    pub failures: Vec<Failure>,
}

/// Why a clause did not type-check at one target.
pub struct Failure {
    pub problem: Problem,
    /// Whether the build's file is token for token today's.
    pub is_same_file: bool,
}

/// The attempt of each clause in one build, with the definitions that they share.
pub struct BuildAttempts {
    pub attempts: Vec<Attempt>,
    pub logic: Logic,
    pub warnings: Diagnostics,
    /// The indexes of today's annotated files that the build compiled.
    pub built_files: Vec<usize>,
}
