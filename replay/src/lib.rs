//! One run: values, memory, library models, and monitors that give verdicts.
