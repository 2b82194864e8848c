// The two panes together: one size of writing, the filters, and the places that explain the score.
import { byId, element, json } from "./common.js";
import { Pane } from "./pane.js";

// Screen pixels from line to line: the bounds when a fragment is fitted, and the size of a close look.
const LEAST_PITCH = 18;
const MOST_PITCH = 80;
const CLOSE_PITCH = 110;
const EXPLAIN_DELAY_MILLISECONDS = 150;
const NOTES = {
  true: "The places that add most to the score, paired by their looks; unrelated hands have some too. Choose a pair to see it in place.",
  false: "This run's method ties its score to no places. These are the letters that look most alike.",
};

export class Viewer {
  panes = [];

  get upright() {
    return byId("upright").checked;
  }

  get measures() {
    return byId("measure").ariaPressed === "true";
  }

  get explains() {
    return !byId("why").hidden;
  }

  /** Takes up the panes that are new on the page. One that has stayed keeps its side, place and angle. */
  adopt() {
    const kept = this.panes[0]?.root.isConnected;
    this.panes = [...document.querySelectorAll(".pane")].map((root, n) => {
      if (this.panes[n]?.root === root) return this.panes[n];
      this.panes[n]?.close();
      return new Pane(root, this);
    });
    this.measure(this.measures);
    this.equalise(!kept);
    this.explain();
  }

  /** The first pane sets the size, so that it stays still while the second changes. */
  equalise(anew) {
    const first = this.panes.find((pane) => pane.pitch);
    if (!this.upright || !first) return;
    if (anew || !this.pitch) {
      this.pitch = Math.min(Math.max(first.fittedScale() * first.pitch, LEAST_PITCH), MOST_PITCH);
    }
    for (const pane of this.panes) pane.setPitch(this.pitch);
  }

  zoomed(pane) {
    this.pitch = pane.viewport.scale * pane.pitch;
    this.equalise(false);
  }

  zoom(panes, factor) {
    for (const pane of this.upright ? panes.filter((each) => each.layout).slice(0, 1) : panes) pane.viewport.zoom(factor);
  }

  turn(panes) {
    for (const pane of panes) pane.turn();
    this.equalise(false);
  }

  fit(panes = this.panes) {
    for (const pane of panes) pane.fit();
    if (panes.length === 1 && panes[0].pitch) this.zoomed(panes[0]);
    else this.equalise(true);
  }

  resized() {
    for (const pane of this.panes) {
      pane.viewport.measure();
      pane.moved ? pane.viewport.notify(false) : pane.fit();
    }
    this.equalise(!this.panes.some((pane) => pane.moved));
  }

  measure(isOn) {
    byId("measure").ariaPressed = String(isOn);
    for (const pane of this.panes) pane.measure(isOn);
  }

  filter() {
    const filter = `contrast(${byId("contrast").value}) invert(${Number(byId("invert").checked)})`;
    document.body.style.setProperty("--filter", filter);
  }

  explain(shown = this.explains) {
    byId("why").hidden = !shown;
    byId("explain").ariaExpanded = String(shown);
    this.asking?.abort();
    clearTimeout(this.waiting);
    this.showPlaces([], "Looking at the letters…");
    if (!shown) return;
    const { signal } = (this.asking = new AbortController());
    this.waiting = setTimeout(async () => {
      try {
        const { places, by_score } = await json(`/api/explanation${byId("pair").dataset.address}`, { signal });
        this.showPlaces(places, places.length ? NOTES[by_score] : "No place adds to their likeness.");
      } catch (error) {
        if (!signal.aborted) this.showPlaces([], error.message);
      }
    }, EXPLAIN_DELAY_MILLISECONDS);
  }

  showPlaces(places, note) {
    byId("why-note").textContent = note;
    const mark = (spots) => this.panes.forEach((pane, n) => pane.mark(spots[n]));
    mark([]);
    const items = places.map((spots, n) => {
      const crops = spots.map(({ crop }) =>
        crop ? element("img", { src: crop, alt: "" }) : element("span", { className: "absent" }, "not shown"),
      );
      const onclick = () => {
        mark(spots);
        this.pitch = CLOSE_PITCH;
        this.panes.forEach((pane, side) => pane.look(spots[side], CLOSE_PITCH));
      };
      const properties = { type: "button", ariaLabel: `Show pair ${n + 1} in place`, onclick, onmouseenter: () => mark(spots) };
      return element("li", {}, element("button", properties, String(n + 1), ...crops));
    });
    byId("places").replaceChildren(...items);
  }
}
