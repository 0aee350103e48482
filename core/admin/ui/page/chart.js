import { html, svg } from "./dom.js";
import { clock } from "./format.js";

const MARGIN = { left: 50, right: 4, top: 8, bottom: 20 };
const SHORTEST_WINDOW = 30_000;

// Rounds up to a number whose half is round too, because the axis labels both.
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((round) => round >= value);
}

// Returns the runs of consecutive indexes whose values pass the test.
function runs(values, test) {
  const found = [];
  values.forEach((value, index) => {
    if (!test(value)) return;
    if (found.at(-1)?.at(-1) === index - 1) found.at(-1).push(index);
    else found.push([index]);
  });
  return found;
}

// Draws lines over time, from the columns of the server's history. A null leaves a gap.
export class Chart {
  #pointer = null;

  // Each of the series has the key of its column, a label and a class for its colour.
  constructor(figure, { series, format, least, filled = false }) {
    Object.assign(this, { series, format, least, filled });
    this.plot = svg("svg", { role: "img", "aria-label": figure.previousElementSibling.textContent });
    this.legend = html("figcaption");
    figure.append(this.legend, this.plot);
    this.plot.addEventListener("pointermove", (event) =>
      this.#pointAt(event.clientX - this.plot.getBoundingClientRect().left));
    this.plot.addEventListener("pointerleave", () => this.#pointAt(null));
    new ResizeObserver(() => this.#draw()).observe(figure);
  }

  show(history) {
    this.history = history;
    this.#draw();
  }

  #pointAt(x) {
    this.#pointer = x;
    this.#draw();
  }

  #draw() {
    const { width, height } = this.plot.getBoundingClientRect();
    if (!this.history?.time.length || !width) return;
    const { time } = this.history;
    const end = time.at(-1);
    const start = Math.min(time[0], end - SHORTEST_WINDOW);
    const top = ceiling(Math.max(this.least, ...this.series.flatMap(({ key }) => this.history[key])));
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const scale = {
      start, end, top, right, bottom,
      x: (index) => MARGIN.left + ((time[index] - start) / (end - start)) * (right - MARGIN.left),
      y: (value) => bottom - (value / top) * (bottom - MARGIN.top),
    };
    const distance = (index) => Math.abs(scale.x(index) - (this.#pointer ?? right));
    const chosen = [...time.keys()].reduce((best, next) => (distance(next) < distance(best) ? next : best));

    this.plot.replaceChildren(
      ...this.#axes(scale, chosen),
      ...this.#elections(scale),
      ...this.series.map((series) => this.#line(series, scale, chosen)));
    this.legend.replaceChildren(...this.series.map(({ key, label, colour }) => {
      const value = this.history[key][chosen];
      return html(`span.${colour}`, label, html("b", value === null ? "–" : this.format(value)));
    }));
  }

  #axes({ start, end, top, right, bottom, x, y }, chosen) {
    const label = (at, anchor, time) =>
      svg("text", { x: at, y: bottom + 16, "text-anchor": anchor }, clock(time));
    const at = x(chosen);
    return [
      ...[0, top / 2, top].flatMap((value) => [
        svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
        svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, this.format(value)),
      ]),
      ...(this.#pointer === null
        ? [label(MARGIN.left, "start", start), label(right, "end", end)]
        : [svg("line", { class: "cursor", x1: at, x2: at, y1: MARGIN.top, y2: bottom }),
          label(Math.min(at, right - 24), "middle", this.history.time[chosen])]),
    ];
  }

  // Draws a band for each period without a leader, and a mark for each new epoch.
  #elections({ bottom, x }) {
    const { epoch } = this.history;
    const bands = runs(epoch, (value) => value === null).map((run) => {
      const left = x(Math.max(run[0] - 1, 0));
      const right = x(Math.min(run.at(-1) + 1, epoch.length - 1));
      return svg("rect",
        { class: "outage", x: left, y: MARGIN.top, width: right - left, height: bottom - MARGIN.top },
        svg("title", {}, "No leader"));
    });
    const marks = [...epoch.keys()]
      .filter((index) => index > 0 && epoch[index] !== null && epoch[index] !== epoch[index - 1])
      .map((index) => svg("line", { class: "election", x1: x(index), x2: x(index), y1: MARGIN.top, y2: bottom },
        svg("title", {}, `Epoch ${epoch[index]} began`)));
    return [...bands, ...marks];
  }

  #line({ key, colour }, { bottom, x, y }, chosen) {
    const values = this.history[key];
    const shapes = runs(values, (value) => value !== null).flatMap((run) => {
      // The h0 makes a lone sample a dot.
      const line = `M${run.map((index) => `${x(index)},${y(values[index])}`).join("L")}h0`;
      return [
        this.filled && svg("path", { class: "area", d: `${line}V${bottom}H${x(run[0])}Z` }),
        svg("path", { class: "line", d: line }),
      ];
    });
    const dot = values[chosen] !== null && svg("circle", { cx: x(chosen), cy: y(values[chosen]), r: 3 });
    return svg("g", { class: colour }, shapes, dot);
  }
}
