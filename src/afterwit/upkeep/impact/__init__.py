"""Whether each lesson worked: its chances, the statistics, trials, and the verdict in words."""
