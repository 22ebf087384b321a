"""The refine loop: an answer is rated against criteria and improved until it passes, and never comes out invalid."""
