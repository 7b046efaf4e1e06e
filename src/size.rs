//! Sizes as people write them.

/// With two decimals, such that [`parse`] reads it as no less.
pub fn rounded_up(bytes: u64) -> String {
    let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let Some((unit, shift)) = units.into_iter().find(|&(_, shift)| bytes >> shift > 0) else {
        return format!("{bytes} B");
    };
    let hundredths = (u128::from(bytes) * 100).div_ceil(1 << shift);
    format!("{}.{:02} {unit}", hundredths / 100, hundredths % 100)
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_is_advised_is_enough() {
        assert_eq!(
            [0, 1023, 1024, 1025, 5 << 30].map(rounded_up),
            ["0 B", "1023 B", "1.00 KiB", "1.01 KiB", "5.00 GiB"]
        );
        for bytes in (0..5000).chain((0..5000).map(|step| step * 999_999_937)) {
            assert!(parse(&rounded_up(bytes), None).unwrap() >= bytes, "{bytes}");
        }
    }
}
