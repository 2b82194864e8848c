"""The decoding libraries' own warnings and log lines."""

import logging
import warnings


def silence_decoders() -> None:
    """Hides Pillow's and tifffile's remarks on odd metadata; whatever matters is raised as an error.

    This changes the whole process, so it is only for gdask's own: the command line and its local workers.
    """
    warnings.filterwarnings("ignore", module=r"PIL\.")
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
