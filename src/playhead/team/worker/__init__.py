"""`playhead worker`: executes a team's jobs, with its own programs, policy and keys."""
