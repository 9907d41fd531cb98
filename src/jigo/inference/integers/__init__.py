"""Inference about integer parameters: their probabilities where they are summed out, and sampling elsewhere."""
