"""What agents load, and the gate through which it is written."""
