"""Coverage-guided fuzzers for the parsers that Playhead has of its own: docs/reliability.md."""
