"""Long runs: in several processes, and resumable."""
