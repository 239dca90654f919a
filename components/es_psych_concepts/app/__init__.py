"""The web app of `cohort open`. It is a thin way in: what it does is in workflows/chart_review/."""
