const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [640, 320, 64, 600, 36, 272];
const TICKS = [1, 10, 100];
const [LOW, HIGH] = [0.4, 250];

const height = (megabytes) => (BOTTOM - (Math.log(megabytes / LOW) / Math.log(HIGH / LOW)) * (BOTTOM - TOP)).toFixed(1);

/** Vault bytes against versions kept, on a logarithmic scale. Each series is `{name, colour, bytes}`. */
export function drawChart(series) {
  const count = series[0].bytes.length;
  const across = (versions) => (LEFT + (versions / count) * (RIGHT - LEFT)).toFixed(1);
  const text = (x, y, words, more = "") => `<text x="${x}" y="${y}" ${more}>${words}</text>`;
  const grid = TICKS.flatMap((tick) => [
    `<path d="M${LEFT} ${height(tick)}H${RIGHT}" stroke="${tick === 10 ? '#555" stroke-dasharray="5 4' : "#ddd"}"/>`,
    text(LEFT - 8, Number(height(tick)) + 4, `${tick} MB`, 'text-anchor="end"'),
  ]);
  const lines = series.flatMap(({ name, colour, bytes }) => {
    const points = bytes.map((size, index) => `${across(index + 1)},${height(size / 1e6)}`).join(" ");
    const last = bytes.at(-1) / 1e6;
    const label = `${name}: ${last.toFixed(last < 10 ? 2 : 0)} MB`;
    return [
      `<polyline points="${points}" fill="none" stroke="${colour}" stroke-width="2.5"/>`,
      text(RIGHT, Number(height(last)) - 9, label, `text-anchor="end" fill="${colour}" font-weight="bold"`),
    ];
  });
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" font-family="sans-serif" font-size="13">`,
    "<title>Vault bytes against versions kept</title>",
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    ...grid,
    text(RIGHT, Number(height(10)) - 6, "the free vault", 'text-anchor="end" fill="#555"'),
    ...[1, 50, 100, 150, count].map((versions) =>
      text(across(versions), BOTTOM + 18, versions, 'text-anchor="middle"'),
    ),
    text((LEFT + RIGHT) / 2, HEIGHT - 10, "versions kept", 'text-anchor="middle"'),
    ...lines,
    "</svg>",
  ].join("\n")}\n`;
}
