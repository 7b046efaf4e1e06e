//! Sizes as people write them.

/// Like `512M` or `1.5 GiB`. A number without a unit counts only if `bare_unit` gives it one.
pub fn parse(text: &str, bare_unit: Option<&str>) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match if unit.is_empty() { bare_unit? } else { unit }.trim().to_ascii_lowercase().as_str() {
        "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        "t" | "tb" | "tib" => 40,
        _ => return None,
    };
    let bytes = number.trim().parse::<f64>().ok()? * (1u64 << shift) as f64;
    (0.0..u64::MAX as f64).contains(&bytes).then_some(bytes as u64)
}
