"""What a posterior can be asked: queries, predictions, checks, updates, priors, comparisons."""
