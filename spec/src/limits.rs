//! The limits that `docs/annotations.md` and `docs/old-builds.md` state.

use std::time::Duration;

pub const FILE_BYTES: u64 = 64 << 20;
/// Hidden files, and those behind links, that are looked at for annotations which the search misses.
pub const SKIPPED_FILES: usize = 100_000;
/// Of one assertion, before and after its macros are expanded.
pub const TOKENS: usize = 50_000;
/// Brackets and operators inside one another. A run of `&&` or of `||` is one level.
pub const NESTING: usize = 200;
/// The same once it is typed, where each read and conversion counts too.
pub const OPERATIONS: usize = 400;
/// Quantified variables in one assertion.
pub const QUANTIFIED_VARIABLES: usize = 32;
/// Nodes that the type checker may copy for chained comparisons and the bounds of quantifiers.
pub const COPIED_NODES: usize = 200_000;
/// Names, brackets and prefixes in the formula after `with`.
pub const FORMULA_PARTS: usize = 200;
/// Past this many unknown names, no more are compared with all the known ones.
pub const SUGGESTIONS: usize = 100;
/// Structs and arrays inside one another, in a value that is compared or tested as a whole.
pub const TYPE_NESTING: usize = 32;
pub const GHOST_BYTES: u64 = 16 << 20;
pub const NUMBER_LENGTH: usize = 1_000;
pub const EXPONENT: u32 = 20_000;
/// Statements inside one another, in a function that was edited.
pub const STATEMENT_NESTING: usize = 256;
/// The product of the numbers of statements in two versions of a block.
pub const STATEMENT_PAIRS: usize = 16_000_000;
pub const EXPANSION_TIME: Duration = Duration::from_secs(10);
pub const EXPANSION_BYTES: u64 = 16 << 20;
