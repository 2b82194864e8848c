"""From vectors to scores and probabilities. Arrays in, arrays out."""
