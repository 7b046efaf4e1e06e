//! Terms, slicing, cheap reasoning and Z3.
