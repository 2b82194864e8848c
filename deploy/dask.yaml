# Dask's settings for a scheduler and workers that run gdask. The image has them; elsewhere, name this file
# in DASK_CONFIG.
distributed:
  scheduler:
    # gdask divides work that dies twice, and finds the image that is to blame.
    allowed-failures: 1
  worker:
    memory:
      # Tasks keep nothing that could be spilled, so a paused worker would never go on.
      target: false
      spill: false
      pause: false
    profile:
      enabled: false
  # At Dask's own rates an idle process takes 2% of a core.
  admin:
    tick:
      interval: 500ms
    system-monitor:
      interval: 2s
