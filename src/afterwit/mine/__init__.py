"""Sessions in, findings out. No clock, disk, network or model."""
