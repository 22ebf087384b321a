"""What the person typed: clauses, and the themes that they keep coming back to."""
