"""A manifest as bytes. docs/format.md is the specification."""
