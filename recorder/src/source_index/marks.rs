//! The text that goes into the marked copies.

use retrocheck_program::source::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A statement of its own, inside a block.
    Statement,
    /// Joins the statement that follows, where only one may stand. It has its own `else`, so it takes no other's.
    Prefix,
    /// Opens braces around a body that has none.
    Open,
    /// Closes them. Nested statements may end together, so the depth tells their markers apart.
    Close { depth: u32 },
    /// Follows an `if` whose body has braces, and that has no `else`.
    Else { depth: u32 },
    /// Joins the expression that follows, in a loop's parentheses.
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Marker {
    pub file: FileId,
    pub offset: u32,
    pub form: Form,
}

impl Form {
    pub fn text(self, number: u32) -> String {
        match self {
            Self::Statement => format!(" __asm__(\"#rc {number}\");"),
            Self::Prefix => format!(" if(({{__asm__(\"#rc {number}\");0;}}));else "),
            Self::Open => format!(" {{__asm__(\"#rc {number}\");"),
            Self::Close { .. } => format!(" __asm__(\"#rc {number}\");}}"),
            Self::Comma => format!(" ({{__asm__(\"#rc {number}\");}}),"),
            Self::Else { .. } => format!(" else __asm__(\"#rc {number}\");"),
        }
    }

    /// The words that must not be macros, if the marker is to mean what it says.
    pub fn keywords(self) -> &'static [&'static str] {
        match self {
            Self::Statement => &["__asm__"],
            Self::Comma => &["__asm__", "for", "while"],
            _ => &["__asm__", "if", "else"],
        }
    }
}

/// Text to put at an offset of a file.
pub type Insertion = (u32, String);

pub fn insert(text: &[u8], mut insertions: Vec<Insertion>) -> Vec<u8> {
    insertions.sort_by_key(|&(offset, _)| offset);
    let (mut copy, mut done) = (Vec::with_capacity(text.len()), 0);
    for (offset, insertion) in insertions {
        let offset = text.len().min(offset as usize);
        copy.extend(&text[done..offset]);
        copy.extend(insertion.as_bytes());
        done = offset;
    }
    copy.extend(&text[done..]);
    copy
}

/// A function that uses each of `names`, for the end of the main file.
pub fn user_of_statics(names: &[String]) -> String {
    // The blank line ends a last line that has a backslash. The test is for a file that includes itself.
    let mut text = String::from("\n\n#if __INCLUDE_LEVEL__ == 0\nvoid __retrocheck_keep(void) {\n");
    text.push_str("const volatile void *volatile __retrocheck_kept;\n");
    for name in names {
        text.push_str(&format!("#undef {name}\n__retrocheck_kept = (const volatile void *)&{name};\n"));
    }
    text + "}\n#endif\n"
}
