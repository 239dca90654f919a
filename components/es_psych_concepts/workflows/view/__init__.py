"""A page of the sentences behind each finding, by patient and by date."""
