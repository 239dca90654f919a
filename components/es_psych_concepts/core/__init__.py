"""What every layer shares: the Mention record, its view as a Span, errors, and the folding of text."""
