CREATE TABLE memos (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    inputs TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, name)
);
