//! What the preprocessor has already given, so that clang is not started for the same text twice.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// The preprocessor's output, and its errors.
pub type Expansion = (String, String);

/// Keeps expansions from one check to the next, each under the text that the preprocessor got.
pub trait ExpansionCache {
    fn expansion(&self, input: &str) -> Option<Expansion>;

    fn keep_expansion(&self, input: &str, expansion: &Expansion);
}

pub struct Expansions<'a> {
    /// Most builds of a program give the same text.
    seen: RefCell<FxHashMap<String, Expansion>>,
    cache: Option<&'a dyn ExpansionCache>,
}

impl<'a> Expansions<'a> {
    pub fn new(cache: Option<&'a dyn ExpansionCache>) -> Self {
        Self { seen: RefCell::default(), cache }
    }

    pub fn of<E>(&self, input: String, expand: impl FnOnce(&str) -> Result<Expansion, E>) -> Result<Expansion, E> {
        if let Some(expansion) = self.seen.borrow().get(&input) {
            return Ok(expansion.clone());
        }
        let expansion = match self.cache.and_then(|cache| cache.expansion(&input)) {
            Some(expansion) => expansion,
            None => expand(&input).inspect(|new| self.cache.iter().for_each(|it| it.keep_expansion(&input, new)))?,
        };
        self.seen.borrow_mut().insert(input, expansion.clone());
        Ok(expansion)
    }
}
