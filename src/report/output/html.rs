//! What every page that works offline embeds.

pub const STYLES: [&str; 2] = [include_str!("../../../web/base.css"), include_str!("../../../web/report.css")];
