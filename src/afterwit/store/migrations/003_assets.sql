CREATE TABLE proposals (
    team TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    origin TEXT NOT NULL,
    agent TEXT NOT NULL,
    run TEXT NOT NULL,
    topic TEXT NOT NULL,
    place TEXT NOT NULL,
    root TEXT NOT NULL,
    folder TEXT NOT NULL,
    position BIGINT NOT NULL,
    write_key TEXT NOT NULL,
    created DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, id)
);
CREATE INDEX proposals_by_state ON proposals (team, state, created);
CREATE INDEX proposals_by_run ON proposals (team, run);
CREATE INDEX proposals_by_topic ON proposals (team, topic);
CREATE INDEX proposals_by_key ON proposals (team, write_key);

CREATE TABLE proposal_findings (
    team TEXT NOT NULL,
    finding TEXT NOT NULL,
    proposal TEXT NOT NULL,
    PRIMARY KEY (team, finding, proposal)
);

CREATE TABLE changes (
    seq {serial},
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    place TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    agent TEXT NOT NULL,
    run TEXT NOT NULL,
    topic TEXT NOT NULL,
    storage TEXT NOT NULL,
    proposal TEXT NOT NULL,
    finding TEXT NOT NULL,
    undoes TEXT NOT NULL,
    undone_by TEXT NOT NULL,
    replaces TEXT NOT NULL,
    write_key TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX changes_by_team ON changes (team, seq);
CREATE INDEX changes_by_state ON changes (state, place);
CREATE INDEX changes_by_run ON changes (team, run, seq);
CREATE INDEX changes_by_topic ON changes (team, topic, seq);
CREATE INDEX changes_by_finding ON changes (team, finding);
CREATE INDEX changes_by_replaced ON changes (team, replaces);
CREATE INDEX changes_by_key ON changes (team, write_key);

CREATE TABLE change_subjects (
    team TEXT NOT NULL,
    subject TEXT NOT NULL,
    change_id TEXT NOT NULL,
    PRIMARY KEY (team, subject, change_id)
);

CREATE TABLE storages (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    folder TEXT NOT NULL,
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    place TEXT NOT NULL,
    curated DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, name)
);

CREATE TABLE documents (
    team TEXT NOT NULL,
    target TEXT NOT NULL,
    content {blob} NOT NULL,
    PRIMARY KEY (team, target)
);

CREATE TABLE versions (
    team TEXT NOT NULL,
    hash TEXT NOT NULL,
    content {blob} NOT NULL,
    PRIMARY KEY (team, hash)
);

CREATE TABLE skills (
    team TEXT NOT NULL,
    storage TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    creator TEXT NOT NULL,
    agent TEXT NOT NULL,
    conversation TEXT NOT NULL,
    adopted BIGINT NOT NULL,
    state TEXT NOT NULL,
    pinned BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    patches BIGINT NOT NULL,
    first_seen DOUBLE PRECISION NOT NULL,
    last_read DOUBLE PRECISION NOT NULL,
    touched DOUBLE PRECISION NOT NULL,
    stamp TEXT NOT NULL,
    PRIMARY KEY (team, storage, name)
);
CREATE INDEX skills_by_name ON skills (team, name, storage);

CREATE TABLE skill_terms (
    team TEXT NOT NULL,
    term TEXT NOT NULL,
    storage TEXT NOT NULL,
    name TEXT NOT NULL,
    weight DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, storage, name, term)
);
CREATE INDEX skill_terms_by_term ON skill_terms (team, term, storage, name, weight);

CREATE TABLE skill_views (
    team TEXT NOT NULL,
    reader TEXT NOT NULL,
    target TEXT NOT NULL,
    hash TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, reader, target)
);

CREATE TABLE skill_uses (
    team TEXT NOT NULL,
    name TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (team, name, session)
);

CREATE TABLE snapshots (
    seq {serial},
    team TEXT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    storage TEXT NOT NULL,
    reason TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    skills BIGINT NOT NULL,
    record TEXT NOT NULL
);
