"""What holds for every case, proved by a solver: faults, differences, smallest changes."""
