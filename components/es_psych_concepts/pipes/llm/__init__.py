"""Language models as concept classifiers: two back ends, and the spacy-llm tasks that question them."""
