//! The compiler driver that builds programs with the recorder, and its runtime.
