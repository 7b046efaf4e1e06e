//! `<locale.h>`, `<langinfo.h>` and `<libintl.h>`.

use super::Effect::*;
use super::EffectClass::*;
use super::Returns::*;
use super::*;

/// Whether `nl_langinfo` gives a string for the item: the codeset, the marks in numbers, the names and formats of
/// dates, the currency, or the answers yes and no.
pub fn is_text_item(item: u64) -> bool {
    matches!(item, 14 | 0x10000..=0x10002 | 0x20000..=0x2002b | 0x4000f | 0x50000..=0x50003)
}

pub(super) fn add(table: &mut Table) {
    table.add("setlocale", "p:ip", Local, borrowed("locale"), [returns_text(), ChangesLocale]);
    table.add("localeconv", "p:", Local, borrowed("localeconv"), [fills(RESULT, sizes::LCONV)]);
    table.add("nl_langinfo", "p:i", Local, borrowed("nl_langinfo"), [returns_text()]);
    table.add("newlocale", "p:ipp", Local, Foreign, []);
    table.add("uselocale", "p:p", Local, Foreign, [ChangesLocale]);
    table.add("freelocale", "v:p", Local, Nothing, []);

    // A message without a translation comes back as the pointer that it was.
    table.add("gettext", "p:p", Local, Foreign, [Keeps(0)]);
    table.add("dgettext", "p:pp", Local, Foreign, [Keeps(1)]);
    table.add("dcgettext", "p:ppi", Local, Foreign, [Keeps(1)]);
    table.add("ngettext", "p:ppl", Local, Foreign, [Keeps(0), Keeps(1)]);
    table.add("dngettext", "p:pppl", Local, Foreign, [Keeps(1), Keeps(2)]);
    table.add("dcngettext", "p:pppli", Local, Foreign, [Keeps(1), Keeps(2)]);
    table.add("textdomain", "p:p", Local, Handle, []);
    table.add("bindtextdomain bind_textdomain_codeset", "p:pp", Local, Handle, []);
}
