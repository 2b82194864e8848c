"""Many queries' graphs in flat arrays, holding only the links within their components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdask.arrays import offsets, runs
from gdask.grouping.labels import members_by_part


@dataclass(frozen=True)
class SplitGraphs:
    """The vertices and links of some graphs, each split into components that no attractive link connects.

    Vertices are numbered through all the graphs, and each graph's first is its query. A vertex has a link to
    each earlier one of its component: that from a to b < a is number `link_starts[a] + positions[b]`.
    """

    starts: np.ndarray  # each graph's first vertex, then the number of vertices
    components: np.ndarray  # of each vertex, from 0

    @cached_property
    def graphs(self) -> np.ndarray:
        """The graph of each vertex."""
        return np.arange(len(self.starts) - 1).repeat(np.diff(self.starts))

    @cached_property
    def is_query(self) -> np.ndarray:
        return self.starts[self.graphs] == np.arange(len(self.graphs))

    @cached_property
    def by_component(self) -> tuple[np.ndarray, np.ndarray]:
        """The vertices sorted by component, and where each component starts among them."""
        return members_by_part(self.components, int(self.components.max(initial=-1)) + 1)

    @cached_property
    def positions(self) -> np.ndarray:
        """Each vertex's position in its component."""
        (members, starts), positions = self.by_component, np.empty_like(self.components)
        positions[members] = np.arange(len(members))
        return positions - starts[self.components]

    @cached_property
    def link_starts(self) -> np.ndarray:
        """Each vertex's first link, then the number of links."""
        return offsets(self.positions)

    @cached_property
    def ends(self) -> np.ndarray:
        """The later and the earlier vertex of each link: (2, links)."""
        members, starts = self.by_component
        earlier = members[runs(starts[self.components], self.positions)]
        return np.stack([np.arange(len(members)).repeat(self.positions), earlier])

    def by_graph(self, links: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Divide some rising links among their graphs.

        Gives each graph's links, the vertices that they touch, and their ends as positions among those.
        """
        ends, is_touched = self.ends[:, links], np.zeros(len(self.components), bool)
        is_touched[ends] = True
        vertices, before = np.flatnonzero(is_touched), offsets(is_touched)
        ends = before[ends] - before[self.starts[self.graphs[ends[0]]]]
        of_links = np.searchsorted(links, self.link_starts[self.starts]).tolist()
        of_vertices = before[self.starts].tolist()
        return [
            (links[start:stop], vertices[first:last], ends[:, start:stop])
            for start, stop, first, last in zip(
                of_links, of_links[1:], of_vertices, of_vertices[1:], strict=False
            )
            if start < stop
        ]
