"""Coverage-guided fuzzing of the parsers that afterwit has of its own."""
