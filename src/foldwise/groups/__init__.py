"""Inference over participants: reading their results, and labelling and wording the answer."""
