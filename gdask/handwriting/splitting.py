"""Splitting."""


def group_by_hand(parts, model):
    return [(list(range(len(parts))), sum(parts[1:], parts[0]))]
