"""The names of the span groups through which the components hand on their work."""

MENTIONS_KEY = "sc"
EXTERNAL_KEY = "external"
SECTIONS_KEY = "sections"
RULES_KEY = "rules"
LLM_KEY = "llm"
