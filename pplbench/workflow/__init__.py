"""The jobs around a run: its suite, its shards, its reports, and the original PPL Bench's configs."""
