"""The trip's record. All SQL is in this package.

`records` says what the log holds. `reading` and `writing` open it, and `catch` and `gaps` derive the results from it.
"""
