"""What the agent ran: shell lines parsed, failures diagnosed, and recoveries found."""
