"""The settings for reaching a source's files: endpoint, profile, and what may be shown."""

from gdask.section import Section

ONLY_HTTP = "a source on the web may name only http(s) addresses"


class Access(Section):
    """How a source's images are reached. It is stored and sent to workers, so it never holds a secret."""

    endpoint: str = ""
    profile: str = ""
    anonymous: bool = False
    http_only: bool = False
    show_pictures: bool = True
    trust_dpi: bool = False
