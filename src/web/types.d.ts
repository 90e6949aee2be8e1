// The data that src/render/page.cpp and the *_page.cpp files write.

/** A place in `texts`, times the number of tones, plus the tone. */
type Toned = number;
/** A place in `parts`. */
type PartId = number;

interface PageData {
  command: string;
  subject: string | null;
  shown: PartId[];
  texts: string[];
  parts: Part[];
}

interface Column {
  title: string | null;
  type: "number" | "text" | "name";
}

interface Row {
  cells: Toned[];
  tags?: Toned[];
  keywords?: Toned[];
  details?: PartId[];
}

interface TablePart {
  kind: "table";
  columns: Column[];
  rows: Row[];
}

type Part =
  | { kind: "heading" | "paragraph"; text: Toned }
  | { kind: "fact" | "tiles"; texts: Toned[] }
  | { kind: "facts"; parts: PartId[] }
  | { kind: "card"; title: string | null; parts: PartId[] }
  | { kind: "listing"; lines: Toned[] }
  | TablePart;
