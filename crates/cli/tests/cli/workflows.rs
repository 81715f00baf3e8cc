//! `workflows`, run as a user runs it.
