"""x"""


def caution_for(findings, found, correction):
    return "", 0.0
