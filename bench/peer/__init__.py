"""The peer: the benchmarked experiments in stock PyTorch.

A model's forward pass takes a batch and returns the loss, so that torch.compile sees all of it.
"""
