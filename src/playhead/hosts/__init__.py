"""What a replay or fork needs for one run of a long-lived host, beside that run's own tape."""
