"""One file a subject, with its `pages` and its `api`."""
