//! A time as people write it: a date, a date and a time, or how long ago.

use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, Zoned};

const ADVICE: &str = "give a date (2026-03-02), a time (2026-03-02 09:14, or with an offset) or an age (36h, 90d, 6mo)";

/// The whole span of time that a text names, so that `--until 2026-03-02` includes all of that day. An age is an
/// instant.
#[derive(Clone, Debug)]
pub struct Period {
    pub text: String,
    pub start: SystemTime,
    pub end: SystemTime,
}

impl Period {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        Self::parse_at(text.trim(), &Zoned::now())
    }

    fn parse_at(text: &str, now: &Zoned) -> Result<Self, &'static str> {
        let last_unit = match (text.contains('.'), clock_fields(text)) {
            (true, _) => Span::new().nanoseconds(1),
            (_, 0) => Span::new().days(1),
            (_, 1) => Span::new().hours(1),
            (_, 2) => Span::new().minutes(1),
            _ => Span::new().seconds(1),
        };
        let zone = now.time_zone().clone();
        let start = if let Ok(instant) = text.parse::<Timestamp>() {
            Ok(instant.to_zoned(zone))
        } else if let Ok(local) = text.parse::<DateTime>() {
            // A date alone reads as its midnight.
            local.to_zoned(zone)
        } else {
            let start = ago(text, now)?.timestamp().into();
            return Ok(Self { text: text.to_owned(), start, end: start });
        };
        let start = start.map_err(|_| ADVICE)?;
        let end = start.checked_add(last_unit).map_err(|_| ADVICE)?;
        Ok(Self { text: text.to_owned(), start: start.timestamp().into(), end: end.timestamp().into() })
    }
}

/// How many of hours, minutes and seconds follow the date.
fn clock_fields(text: &str) -> usize {
    let clock = text.split_once(['T', 't', ' ']).map_or("", |(_, clock)| clock);
    clock.chars().take_while(|&it| it.is_ascii_digit() || it == ':').filter(char::is_ascii_digit).count() / 2
}

fn ago(text: &str, now: &Zoned) -> Result<Zoned, &'static str> {
    // To read `6m` as minutes where months were meant would make `prune` delete too much.
    if text.split(|it: char| !it.is_alphabetic()).any(|unit| unit.eq_ignore_ascii_case("m")) {
        return Err("`m` could be minutes or months: write `min` or `mo`");
    }
    now.checked_sub(text.parse::<Span>().map_err(|_| ADVICE)?.abs()).map_err(|_| ADVICE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span_of(text: &str) -> Result<[String; 2], &'static str> {
        let now = "2026-03-10T12:00:00+01:00[+01:00]".parse().unwrap();
        Period::parse_at(text, &now).map(|it| [it.start, it.end].map(|it| Timestamp::try_from(it).unwrap().to_string()))
    }

    #[test]
    fn a_moment_lasts_as_long_as_its_last_unit() {
        for (text, span) in [
            ("2026-03-02", ["2026-03-01T23:00:00Z", "2026-03-02T23:00:00Z"]),
            ("2026-03-02 09:14", ["2026-03-02T08:14:00Z", "2026-03-02T08:15:00Z"]),
            ("2026-03-02T09:14:45", ["2026-03-02T08:14:45Z", "2026-03-02T08:14:46Z"]),
            ("2026-03-02T09:14-05:00", ["2026-03-02T14:14:00Z", "2026-03-02T14:15:00Z"]),
            ("2026-03-02T09:14:45.5Z", ["2026-03-02T09:14:45.5Z", "2026-03-02T09:14:45.500000001Z"]),
            ("2d", ["2026-03-08T11:00:00Z"; 2]),
            ("1 month ago", ["2026-02-10T11:00:00Z"; 2]),
            ("90min", ["2026-03-10T09:30:00Z"; 2]),
        ] {
            assert_eq!(span_of(text).unwrap(), span, "{text}");
        }
        for bad in ["", "6m", "30", "03/02/2026", "2026-02-30", "soon", "99999999y"] {
            assert!(span_of(bad).is_err(), "{bad}");
        }
    }
}
