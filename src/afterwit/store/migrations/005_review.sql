CREATE TABLE conversations (
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    key TEXT NOT NULL,
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    project TEXT,
    person TEXT,
    kind TEXT NOT NULL,
    updated DOUBLE PRECISION NOT NULL,
    turns BIGINT NOT NULL,
    state TEXT NOT NULL,
    context TEXT,
    PRIMARY KEY (team, key)
);
CREATE INDEX conversations_by_age ON conversations (team, updated);

CREATE TABLE turns (
    team TEXT NOT NULL,
    conversation TEXT NOT NULL,
    number BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (team, conversation, number)
);

CREATE TABLE jobs (
    seq {serial},
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    queue TEXT NOT NULL,
    owner TEXT NOT NULL,
    serial_key TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    not_before DOUBLE PRECISION NOT NULL,
    job TEXT NOT NULL
);
CREATE INDEX jobs_by_owner ON jobs (owner, seq);
CREATE INDEX jobs_by_key ON jobs (team, serial_key, seq);

CREATE TABLE review_progress (
    team TEXT NOT NULL,
    run TEXT NOT NULL,
    progress TEXT NOT NULL,
    PRIMARY KEY (team, run)
);

CREATE TABLE schedule (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    claimed DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, name)
);
