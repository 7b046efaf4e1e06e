//! Markdown tables, printed a row at a time as the figures come.

pub fn header(names: &[&str]) {
    println!("| {} |\n|{}", names.join(" | "), " --- |".repeat(names.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
}

/// A whole table that has one figure in each row.
pub fn figures<const N: usize>(rows: [(&str, String); N]) {
    header(&["what", "figure"]);
    for (what, figure) in rows {
        row(what, [figure]);
    }
}

/// Such as `1.84x`, `72x` or `1,269x`.
pub fn times(ratio: f64) -> String {
    match ratio.round() as i64 {
        ..10 => format!("{ratio:.2}x"),
        whole @ 10..1000 => format!("{whole}x"),
        whole => format!("{},{:03}x", whole / 1000, whole % 1000),
    }
}

pub fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}
