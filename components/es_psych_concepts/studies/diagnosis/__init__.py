"""The diagnosis study's comparison of classifiers: dataset, splits, learners, and the report on the winner."""
