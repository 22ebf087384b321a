CREATE TABLE answers (
    team TEXT NOT NULL,
    question TEXT NOT NULL,
    time DOUBLE PRECISION NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (team, question)
);
