"""Train the engines that learn, and join them to the rules."""
