"""Looking after what was learned: impact, trials, the audit, the backtest, curation and snapshots."""
