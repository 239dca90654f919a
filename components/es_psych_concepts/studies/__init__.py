"""What serves one study alone."""
