// A picture of each made-up product: its category's outline, in its colour.

const COLORS = new Map(Object.entries({
  Navy: "#2b4168", Olive: "#6d7743", Black: "#2a2c30", Grey: "#949ba3",
  Rust: "#b5562e", Sand: "#d3bd94", Burgundy: "#792a3d", Ochre: "#d09c2c",
}));
// The outline, then the seams.
const SHAPES = new Map(Object.entries({
  Jackets: ["M39 20V13h22v7l15 6 13 48-11 3-9-32v43H31V45l-9 32-11-3 13-48z", "M50 14v74M39 20l11 6 11-6M36 64l6 10M64 64l-6 10M31 44h38M31 56h38"],
  Jumpers: ["M40 18q10 8 20 0l17 7 12 48-11 3-9-31v39H31V45l-9 31-11-3 12-48z", "M38 21q12 11 24 0M31 78h38M31 45l6-5 7 5 6-5 6 5 7-5 6 5M12 68l11 3M88 68l-11 3"],
  Shirts: ["M41 16h18l17 8 11 22-12 6-6-10v42q-19 7-38 0V42l-6 10-12-6 11-22z", "M41 16l9 10 9-10M50 26v61M39 19l4 12 7-5 7 5 4-12M56 40h8v9h-8z"],
  Trousers: ["M33 12h34l6 77H56l-6-51-6 51H27z", "M33 19h34M50 19v15M41 19q0 9-9 10M59 19q0 9 9 10M28 83h16M56 83h16"],
  Boots: ["M24 20h30l2 27q6 10 22 13 11 3 11 14v8H42v-4h-5v4H20V60q5-16 4-40z", "M20 74h69M24 27h30M47 35h8M48 42h8M51 51l7-2M56 57l6-4M21 58q14 1 16 16"],
  Bags: ["M42 22q0-11 8-11t8 11q16 2 16 20v10h6v26h-6v3q0 7-7 7H33q-7 0-7-7v-3h-6V52h6V42q0-18 16-20h4q4 0 8 0 0-7-4-7t-4 7z", "M26 44q24 12 48 0M39 40v15M61 40v15M36 63h28v17H36zM36 69h28"],
  Socks: ["M44 12h26v46q0 7-6 12L40 87q-10 6-16-3t3-16l17-13z", "M44 22h26M51 12v10M57 12v10M63 12v10M70 54q-12 2-10 18M30 66q10 6 12 19"],
  Wax: ["M18 42q0-14 32-14t32 14v20q0 14-32 14T18 62z", "M18 42q0 13 32 13t32-13M18 50q0 13 32 13t32-13M36 41q14-8 28 0-14 8-28 0"],
}));

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

export function drawing({ attributes }) {
  const fill = COLORS.get(attributes.color?.[0]) ?? COLORS.get("Grey");
  const [outline, seams] = SHAPES.get(attributes.category?.[0]) ?? SHAPES.get("Bags");
  return svg("svg", { viewBox: "0 0 100 100", "aria-hidden": true, "stroke-linejoin": "round" },
    svg("path", { d: outline, fill, stroke: fill, "stroke-width": 2 }),
    svg("path", { d: seams, fill: "none", stroke: "#fff", "stroke-opacity": 0.45, "stroke-width": 1.2 }));
}
