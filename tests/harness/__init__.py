"""What scripts/conformance and scripts/bench are made of. See docs/testing.md."""
