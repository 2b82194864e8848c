"""Segmentation: telling manuscript from backdrop, rulers, labels and charts."""
