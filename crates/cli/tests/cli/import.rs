//! `import`, run as a user runs it.
