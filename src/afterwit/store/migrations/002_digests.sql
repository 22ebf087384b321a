CREATE TABLE digests (
    seq {serial},
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    source TEXT NOT NULL,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION NOT NULL,
    reading TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (team, source, host, session)
);
CREATE INDEX digests_by_session ON digests (team, session);
CREATE INDEX digests_by_project ON digests (team, project, started);
