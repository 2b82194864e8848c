"""From ink to vectors: keypoints, descriptors, dictionaries and encodings. Arrays in, arrays out."""
