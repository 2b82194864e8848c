"""The presets, installed as gdask.presets. The link gdask/presets gives them that name in a checkout."""
