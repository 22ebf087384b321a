CREATE TABLE runs (
    seq {serial},
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    agent TEXT,
    project TEXT,
    conversation TEXT,
    status TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    tokens BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX runs_by_team ON runs (team, seq);
CREATE INDEX runs_by_agent ON runs (team, agent, seq);
CREATE INDEX runs_by_project ON runs (team, project, seq);
CREATE INDEX runs_by_conversation ON runs (team, conversation, seq);
CREATE INDEX runs_by_kind ON runs (team, kind, seq);
CREATE INDEX runs_by_status ON runs (team, status, seq);
CREATE INDEX runs_by_start ON runs (team, started);

CREATE TABLE events (
    seq {serial},
    team TEXT NOT NULL,
    project TEXT,
    name TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_team ON events (team, seq);
