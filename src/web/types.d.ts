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
  legend: string | null;
  columns: Column[];
  rows: Row[];
}

interface OccupancyPart {
  kind: "occupancy";
  /** These two go by registers, block size and shared memory. */
  curves: PartId[];
  points: number[];
  /** The points of an older build, and then its percentage. */
  earlier?: number[];
  best_block: boolean;
  opt_in_above: number;
}

interface StackPiece {
  topic: string;
  name: string;
  bytes: number;
  estimated: boolean;
  frame: string | null;
  reason: string | null;
}

interface CallNode {
  name: string;
  signature: string;
  depth: number;
  registers: string | null;
  frame: string | null;
  spills: boolean;
  sets_registers: boolean;
  on_register_path: boolean;
  on_stack_path: boolean;
  /** Its callees are drawn elsewhere, or are not known. */
  leaf_only: boolean;
  why: string | null;
  inlined: string | null;
}

interface CallsPart {
  kind: "calls";
  /** Depth first. */
  nodes: CallNode[];
  left_out: number;
}

interface SourcePart {
  kind: "source";
  file: string;
  lines: { number: number; text: string | null; notes: { topic: string; text: string }[] }[];
}

/** Times are in nanoseconds. */
interface TimedVariant {
  edits: string;
  role: "unchanged" | "chosen" | "other" | "barred";
  result: string;
  registers: number;
  time: number;
  fastest: number;
  slowest: number;
}

type Part =
  | { kind: "heading" | "paragraph"; text: Toned }
  | { kind: "fact" | "tiles"; texts: Toned[] }
  | { kind: "facts"; parts: PartId[] }
  | { kind: "card"; title: string | null; parts: PartId[] }
  | { kind: "listing"; lines: Toned[] }
  /** The last value, the percentage and the warps of each step. */
  | { kind: "curve"; steps: number[] }
  | { kind: "stack"; pieces: StackPiece[] }
  | { kind: "variants"; variants: TimedVariant[] }
  | OccupancyPart
  | CallsPart
  | SourcePart
  | TablePart;
