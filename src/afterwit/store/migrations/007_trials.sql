CREATE TABLE trials (
    team TEXT NOT NULL,
    actor TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL,
    finding TEXT NOT NULL,
    proposal TEXT NOT NULL,
    started DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION,
    lost BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (team, id)
);

CREATE TABLE trial_sessions (
    team TEXT NOT NULL,
    trial TEXT NOT NULL,
    session TEXT NOT NULL,
    given BIGINT NOT NULL,
    PRIMARY KEY (team, trial, session)
);
