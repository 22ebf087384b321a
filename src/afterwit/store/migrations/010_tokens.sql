CREATE TABLE tokens (
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    hash TEXT PRIMARY KEY,
    revoked BIGINT NOT NULL,
    record TEXT NOT NULL
);
