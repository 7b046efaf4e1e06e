//! The grammar of sizes. These tests are apart from `size.rs`, which the `no_std` runtime also compiles.

use retrocheck_util::size::parse;

#[test]
fn sizes_are_read_as_people_write_them() {
    for (text, bytes) in [
        ("5000", 5000),
        (" 64K ", 64 << 10),
        ("300k", 300 << 10),
        ("10 MB", 10 << 20),
        ("3 Megabytes", 3 << 20),
        ("512Mi", 512 << 20),
        ("1.5GiB", 3 << 29),
        (".5t", 1 << 39),
        ("+2. k", 2048),
        ("1.999 bytes", 1),
        ("0.99999999999999999999999T", (1 << 40) - 1),
        ("18446744073709551615", u64::MAX),
    ] {
        assert_eq!(parse(text, Some("B")), Some(bytes), "{text}");
    }
}

#[test]
fn a_bare_number_needs_a_default_unit() {
    assert_eq!([Some("M"), None].map(|unit| parse("2", unit)), [Some(2 << 20), None]);
}

#[test]
fn anything_else_is_refused() {
    for text in ["", ".", "K", "-1", "1.2.3", "1,5G", "1 0", "1e3", "nan", "5 minutes", "1é", "16777216T", "++1"] {
        assert_eq!(parse(text, Some("B")), None, "{text}");
    }
}
