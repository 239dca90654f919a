"""The main job: from an export to its tables, in several processes and resumable."""
