"""Each way of comparing hands, assembled from handwriting and similarity for the stages to call."""
