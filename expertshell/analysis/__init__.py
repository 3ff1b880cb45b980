"""What holds for every case, proved by a solver: faults, differences, smallest changes."""

TIME_LIMIT = 60  # seconds
TOP = 10  # the findings or changes listed of each kind
