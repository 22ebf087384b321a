"""Jobs on PostgreSQL, in Procrastinate's queue: any process queues them, and `afterwit worker` runs them."""
