"""The ALS study: its methods side by side, its values, and a patient's course."""
