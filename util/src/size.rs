//! Sizes in bytes as people write them, in options and environment variables.
//!
//! The recorder's runtime compiles this file too, so it uses only `core`, and no floating point: that would set flags
//! in the recorded program.

/// Digits after the point that are read. Even of a TiB, the next is worth a millionth of a byte.
const MAX_DECIMALS: usize = 18;

/// Reads a size such as `5000`, `64K`, `10 MB` or `1.5GiB`, in either case, and rounds it down to whole bytes.
///
/// The units are B, K, M, G and T, in powers of 1024. A number without one is in `bare_unit`, or is refused if that is
/// `None`.
pub fn parse(text: &str, bare_unit: Option<&str>) -> Option<u64> {
    let text = text.trim_ascii();
    let (number, unit) =
        text.split_at_checked(text.bytes().position(|it| it.is_ascii_alphabetic()).unwrap_or(text.len()))?;
    let unit = bytes_in(if unit.is_empty() { bare_unit? } else { unit })?;
    let number = number.strip_prefix('+').unwrap_or(number).trim_ascii_end();
    let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && decimals.is_empty() || !whole.bytes().chain(decimals.bytes()).all(|it| it.is_ascii_digit()) {
        return None;
    }
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    let decimals = decimals.bytes().take(MAX_DECIMALS).rev();
    let fraction = decimals.fold(0, |bytes, digit| (bytes + u64::from(digit - b'0') * unit) / 10);
    whole.checked_mul(unit)?.checked_add(fraction)
}

/// A unit is written as `B` or `bytes`, or like `K`, `KB`, `Ki`, `KiB`, `kbytes` or `kilobytes`.
fn bytes_in(unit: &str) -> Option<u64> {
    const PREFIXES: [&[&str]; 5] =
        [&[""], &["k", "ki", "kilo"], &["m", "mi", "mega"], &["g", "gi", "giga"], &["t", "ti", "tera"]];
    let is_spelled_with = |prefix: &&str| {
        unit.split_at_checked(prefix.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(prefix)
                && ["", "b", "byte", "bytes"].iter().any(|it| rest.eq_ignore_ascii_case(it))
        })
    };
    let power = PREFIXES.iter().position(|spellings| spellings.iter().any(is_spelled_with))?;
    Some(1 << (10 * power))
}
