CREATE TABLE findings (
    team TEXT NOT NULL,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (team, id)
);

CREATE TABLE dismissals (
    team TEXT NOT NULL,
    finding TEXT NOT NULL,
    actor TEXT NOT NULL,
    sessions BIGINT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (team, finding)
);

CREATE TABLE latest_reports (
    team TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
