"""OpenCode, in both generations."""
