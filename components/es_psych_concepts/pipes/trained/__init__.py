"""The engine `trained`: models that guess at mentions, and the gate that lets their guesses through."""
