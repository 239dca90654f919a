"""The study of psychiatric concepts: what language models cost, and the experiments on synthetic notes."""
