class UserError(ValueError):
    """A mistake that the user can mend. The command line shows its message alone, so it never holds note text."""
