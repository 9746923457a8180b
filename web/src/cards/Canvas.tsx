// Draws a chart with Chart.js, which loads with this file.

import {
  ArcElement,
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  DoughnutController,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { useEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../state/session.ts";
import { _, language } from "../translation.ts";
import type { ChartProps } from "./ChartView.tsx";

Chart.register(
  ArcElement,
  BarController,
  BarElement,
  CategoryScale,
  DoughnutController,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

const SERIES_COLOURS = 8;
const LABEL_CHARACTERS = 18;

export function Canvas(props: ChartProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useSession().layout.theme.value;
  const [system, setSystem] = useState({});
  useEffect(() => {
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => setSystem({});
    return () => {
      scheme.onchange = null;
    };
  }, []);
  useEffect(() => {
    if (!canvas.current) return;
    const chart = new Chart(canvas.current, configuration(props, canvas.current));
    return () => chart.destroy();
  }, [props.grid, props.variant, props.stacked, theme, system, language()]);
  const label = _("Chart of %(name)s", { name: props.title || props.grid.columns.join(", ") });
  return <canvas ref={canvas} role="img" aria-label={label} />;
}

function configuration(
  { grid: { columns, rows }, variant, stacked }: ChartProps,
  canvas: HTMLElement,
): ChartConfiguration {
  // A canvas cannot read the theme's variables, so the element resolves each one for it.
  const resolve = (token: string, percent = 100) => {
    canvas.style.color = `color-mix(in srgb, var(--${token}) ${percent}%, transparent)`;
    return getComputedStyle(canvas).color;
  };
  const colours = Array.from({ length: SERIES_COLOURS }, (_none, index) => resolve(`series-${index}`));
  const [text, muted, border, surface] = ["text", "text-muted", "border", "surface"].map((name) =>
    resolve(`koinon-${name}`),
  );
  Chart.defaults.font.family = getComputedStyle(canvas).fontFamily;
  const [isPie, isBar, isBare] = [variant === "pie", variant === "bar", variant === "sparkline"];
  const isFilled = variant === "area" || isBare;
  const labels = rows.map(([label]) => String(label ?? ""));

  const datasets = columns.slice(1).map((label, index) => {
    const colour = colours[index % SERIES_COLOURS];
    const data = rows.map((row) => (row[index + 1] == null ? null : Number(row[index + 1])));
    if (isPie) return { label, data, backgroundColor: colours, borderColor: surface };
    if (isBar) return { label, data, backgroundColor: colour, borderRadius: stacked ? 0 : 4, maxBarThickness: 44 };
    return {
      label,
      data,
      borderColor: colour,
      borderWidth: 2,
      backgroundColor: resolve(`series-${index % SERIES_COLOURS}`, 14),
      fill: isFilled && (stacked && index ? "-1" : "start"),
      pointBackgroundColor: colour,
      pointRadius: isBare || rows.length > 24 ? 0 : 2.5,
    };
  });

  const axis = { display: !isBare, stacked, border: { display: false } };
  const short = (label = "") => (label.length > LABEL_CHARACTERS ? `${label.slice(0, LABEL_CHARACTERS - 1)}…` : label);
  const scales = {
    x: {
      ...axis,
      grid: { display: false },
      ticks: { color: muted, autoSkipPadding: 12, callback: (index: unknown) => short(labels[Number(index)]) },
    },
    y: {
      ...axis,
      beginAtZero: isBar || variant === "area",
      grid: { color: border, drawTicks: false },
      ticks: { color: muted, padding: 8, maxTicksLimit: 6 },
    },
  };
  return {
    type: isPie ? "doughnut" : isBar ? "bar" : "line",
    data: { labels, datasets },
    options: {
      locale: language(),
      animation: false,
      maintainAspectRatio: false,
      interaction: isPie ? undefined : { mode: "index", intersect: false },
      scales: isPie ? {} : scales,
      plugins: {
        legend: {
          display: !isBare,
          position: "bottom",
          labels: { color: muted, usePointStyle: true, pointStyle: "circle", boxHeight: 7, padding: 14 },
        },
        tooltip: {
          backgroundColor: text,
          titleColor: surface,
          bodyColor: surface,
          displayColors: !isBare,
          usePointStyle: true,
          boxPadding: 4,
          padding: 8,
        },
      },
    },
  };
}
