"""The presets, installed as gdask.presets."""
