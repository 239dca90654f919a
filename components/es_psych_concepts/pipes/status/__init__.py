"""Whether a mention is negated, uncertain, historical, hypothetical or about someone else."""
