"""The writing detector: a small convolutional network, and its search over a photograph's sizes."""
