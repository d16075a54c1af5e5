"""`reviewpulse run`: the poll, process, commit loop in `processor`, and the processes that run it."""
