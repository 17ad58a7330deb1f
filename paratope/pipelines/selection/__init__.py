"""After the searches: the winners, the ensemble and the decision; their test; and their refit on all rows."""
