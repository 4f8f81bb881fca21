const OUTLINES = {
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  chevron: "M9 6l6 6-6 6",
  back: "M15 5l-7 7 7 7",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.5 15.5L20 20",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  image: "M4 5h16v14H4zM4 16l5-5 7 8M14 16l3-3 3 3M15.5 9h.01",
  pencil: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  clock: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 7v5l3 2",
  upload: "M12 16V4M7 9l5-5 5 5M5 20h14",
  theme: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0M12 3v18M12 8l4.5-3.5M12 13l7.5-6M12 18l9-7",
  exit: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function Icon({ name }: { name: keyof typeof OUTLINES }) {
  return (
    <svg class={`glyph ${name}-glyph`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={OUTLINES[name]} />
    </svg>
  );
}
