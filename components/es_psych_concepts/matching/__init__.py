"""From a note's words to the matches of phrases: tokens, the phrase notation, the automaton and spelling."""
