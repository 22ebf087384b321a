CREATE TABLE hook_events (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    id TEXT NOT NULL,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, id)
);
CREATE INDEX hook_events_by_host ON hook_events (team, machine, host, time);

CREATE TABLE hook_projects (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    root TEXT NOT NULL,
    project TEXT NOT NULL,
    seen DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, machine, root)
);

CREATE TABLE announcements (
    team TEXT NOT NULL,
    machine TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (team, machine, subject)
);
