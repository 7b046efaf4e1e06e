//! Annotations: parse, bind to a build, type-check.
