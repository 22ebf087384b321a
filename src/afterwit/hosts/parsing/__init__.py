"""What the readers of all hosts share: decoding JSON, naming tools, building a session, and resuming a file."""
