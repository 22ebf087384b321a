CREATE INDEX storages_by_agent ON storages (team, agent, project);
