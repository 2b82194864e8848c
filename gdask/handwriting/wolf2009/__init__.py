"""The method of Wolf et al. (2009): bags of keypoints, and stacked similarity measures."""
