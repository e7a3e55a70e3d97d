"""A regular package, or the `tests` that Pgx installs would hide it from worker processes."""
