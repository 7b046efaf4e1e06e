//! C++ is not recorded and its grammar is not read, so what looks like a mistake there gives `unknown`.

use super::{AnnotatedFile, Reader, files};
use crate::c::{Kind, Token};

const REASON: &str = "this annotation is in C++, which is not checked";

impl AnnotatedFile {
    pub fn is_cxx(&self) -> bool {
        let opens_cxx = |three: &[Token]| {
            let is_named = three[1].kind == Kind::Word && (three[2].is(b'{') || three[2].is(b':'));
            (three[0].is_word(&["class", "namespace"]) && is_named)
                || (three[0].is_word(&["template"]) && three[1].is(b'<'))
        };
        files::has_extension(
            &self.canonical,
            &["cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++", "H", "tcc", "ipp"],
        ) || (files::is_header(&self.canonical) && self.code.tokens.windows(3).any(opens_cxx))
    }
}

impl Reader {
    /// Marks all clauses at each C++ mistake's place as unsupported. If there is none there, it stays a mistake.
    pub(super) fn mark_cxx_unsupported(&mut self, files: &[AnnotatedFile]) {
        for (path, message) in std::mem::take(&mut self.cxx_mistakes) {
            let Some(index) = files.iter().position(|file| file.canonical == path) else { continue };
            let gap = files[index].code.tokens.partition_point(|token| (token.start as usize) < message.span.start);
            let mut here = self.spec.written.iter_mut().filter(|it| (it.file, it.gap) == (index, gap)).peekable();
            if here.peek().is_none() {
                self.spec.mistakes.error(&files[index].text, &message);
            }
            here.for_each(|written| written.unsupported = Some(REASON.to_owned()));
        }
    }
}
