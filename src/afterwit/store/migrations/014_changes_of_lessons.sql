-- Every page about lessons asks for these, and agents' own writes outnumber them by far.
CREATE INDEX changes_of_lessons ON changes (team, state, seq) WHERE finding > '' OR replaces > '' OR undoes > '';
