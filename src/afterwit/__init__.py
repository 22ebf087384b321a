"""afterwit: a reflection engine for AI agents."""
