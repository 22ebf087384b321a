"""The review fork: when it is due, what it sees, its three tools, and its record."""
